#pragma once

#include "work/work.hpp"

#include <cubind/detail/block.hpp>
#include <cubind/dtype.hpp>

#include <optional>

namespace cubind::detail {

/// Memory that a candidate's work may write.
struct WrittenRange {
    /// Of a surface, `array` has the rows and `memory` only names them.
    Region memory;
    std::optional<Block> array{};
    /// Unknown where no bindings give it.
    std::optional<DType> type{};
    /// For messages: "parameter 'out' of ops::scale".
    std::string label{};
    /// False if the candidate's last use of it only reads it, as with the partial sums of a reduction.
    bool is_output = true;
    /// They keep the memory alive, which may be a variable of the module.
    Ref<Object> owner{};
    Ref<Object> module{};

    [[nodiscard]] bool overlaps(const Region& other) const noexcept;
};

using WrittenRanges = std::vector<WrittenRange>;

/// Adds what this next piece of a candidate's work may write. A bare pointer stands for its whole allocation, and so
/// does one inside a struct, unless the work lists its range. The device's context need not be current.
void add_written(WrittenRanges& ranges, const Work& work);

/// The host's copy of some ranges of device memory. All copies go through one stream, and have finished on return.
class SavedRanges {
public:
    SavedRanges(Context context, const StreamRef& stream) : context_(std::move(context)), stream_(stream) {}

    /// Saves those that it does not have yet.
    void save(const WrittenRanges& ranges);
    void restore() const;

    /// Where the device's memory now differs from what was saved, as the end of a sentence, or nothing. `written` are
    /// the ranges of the candidate that has just run. `before` has those and all of these, as they were before any run.
    [[nodiscard]] std::string difference(const WrittenRanges& written, const SavedRanges& before,
                                         std::optional<double> tolerance) const;

private:
    struct Saved {
        WrittenRange range;
        std::string bytes;
    };

    [[nodiscard]] std::string read(const WrittenRange& range) const;
    [[nodiscard]] const Saved* find(const WrittenRange& range) const;
    /// Two new buffers start with different garbage. This makes them agree on the elements that neither run changed.
    static void take_unwritten(std::string& actual, std::string_view actual_before, const Saved& expected,
                               std::string_view expected_before);

    Context context_;
    StreamRef stream_;
    std::vector<Saved> saved_;
};

} // namespace cubind::detail
