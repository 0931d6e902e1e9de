#pragma once

// Finds which pieces of work must wait for which, from the memory that they use.
//
// Work that may touch more than it declares is a barrier, and cuts the log into stretches. Within a stretch, the ends
// of all ranges cut memory into cells. Each cell remembers its last writer and the readers since, which are what the
// next use must wait for. An edge that other edges imply is left out, so that a chain stays a chain.
//
// When many pieces each use what many others used, the edges would grow with the square of their count. The stretch is
// then cut by a join, so time and memory stay in step with the count.

#include "record/work_log.hpp"

#include <vector>

namespace cubind::detail {

/// For each piece of work in turn: `barrier`, or the number of its dependencies and then their indices. With none at
/// all, every piece is a barrier.
struct Edges {
    /// Waits for all before it, and all after it wait for it.
    static constexpr std::uint32_t barrier = ~0U;
    /// Comes between two pieces, and is no piece itself. All after it wait for all before it.
    static constexpr std::uint32_t join = barrier - 1;

    std::vector<std::uint32_t> list;

    friend bool operator==(const Edges&, const Edges&) = default;
};

class DataOrder {
public:
    /// Call it for each entry of the log. For a child graph, give the foreign work that it was captured from.
    void add(const Work& work, const Use& workspace = {});
    /// The next piece is in another graph than the last, and so gets no edge from it.
    void end_stretch() noexcept { stretch_ = size(); }

    /// A point to go back to. The default one is the start.
    struct Position {
        std::uint32_t size = 0;
        std::uint32_t stretch = 0;
    };
    [[nodiscard]] Position position() const noexcept { return {size(), stretch_}; }
    void go_back(const Position& position) noexcept;

    /// It is worked out only if some range differs from the last call's, and allocates nothing once warm.
    [[nodiscard]] const Edges& edges();

    /// The first piece of work that is a barrier and why, and how many are. Empty if none is.
    [[nodiscard]] std::string describe_barriers(WorkLog& log) const;

private:
    static constexpr std::uint32_t none = ~0U;

    struct Piece {
        /// The first piece of its stretch, or `Edges::barrier`.
        std::uint32_t stretch;
        /// Where its accesses end. A barrier has none.
        std::uint32_t end;
        /// The first argument that has no bounds, or `none`.
        std::uint32_t unbounded;
    };

    struct Access {
        std::uintptr_t start;
        std::uintptr_t end;
        /// A whole word, so that there is no padding.
        std::uintptr_t writes;
    };

    /// It ends where the next one starts.
    struct Cell {
        std::uintptr_t start = 0;
        std::uint32_t writer = none;
        /// The head of a list in `readers_`.
        std::uint32_t reader = none;
    };

    struct Reader {
        std::uint32_t piece;
        std::uint32_t next;
    };

    [[nodiscard]] std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(pieces_.size()); }
    /// Adds the edges of the pieces from `first` on. Returns `end`, or else the piece that needs a join before it.
    [[nodiscard]] std::uint32_t order_until_join(std::uint32_t first, std::uint32_t end);
    [[nodiscard]] std::size_t find_conflicts(std::uint32_t piece);
    /// Makes a cell start at the address, and returns its index.
    std::size_t split_cell(std::uintptr_t address);
    void add_edges(std::uint32_t first, std::uint32_t piece, std::size_t row_words);

    std::vector<Piece> pieces_;
    std::vector<Access> accesses_;
    std::uint32_t stretch_ = 0;

    /// What `edges_` was worked out from.
    std::vector<Piece> known_pieces_;
    std::vector<Access> known_accesses_;
    Edges edges_;

    // Scratch space.
    std::vector<Cell> cells_;
    std::vector<Reader> readers_;
    std::vector<std::uint32_t> conflicts_;
    /// For each piece of the stretch, a bit for every piece that it waits for, directly or not.
    std::vector<std::uint64_t> ancestors_;
};

} // namespace cubind::detail
