#include "record/data_order.hpp"

#include "graph/apart_graph.hpp"
#include "record/user_call.hpp"

#include <algorithm>

namespace cubind::detail {
namespace {

/// The table of ancestors grows with the square of a stretch, so a longer one is cut by a join.
constexpr std::uint32_t longest_stretch = 4096;
constexpr std::size_t word_bits = 64;

/// A piece costs a step for each cell and each conflict that it meets. What pieces cost beyond the usual is added up,
/// and a join comes once that passes the limit. The limit leaves room for one piece that follows a whole stretch.
constexpr std::size_t usual_steps = 32;
constexpr std::size_t most_extra_steps = 4 * std::size_t{longest_stretch};

bool declares_its_memory(const Work& work) {
    if (work.is(Operation::Kind::Kernel) && !work.fields.empty()) {
        const Kernel& kernel = Call(work).kernel;
        return kernel.unseen == Unseen::Nothing || (kernel.info().follows_only_spans && !kernel.uses_variables);
    }
    if (work.is(Operation::Kind::Kernel) || work.is(Operation::Kind::Foreign)) {
        return work.operation.unseen == Unseen::Nothing;
    }
    return work.is(Operation::Kind::Copy) || work.is(Operation::Kind::Fill);
}

template <class T>
bool have_same_bytes(const std::vector<T>& left, const std::vector<T>& right) {
    static_assert(std::has_unique_object_representations_v<T>);
    return left.size() == right.size() &&
           (left.empty() || std::memcmp(left.data(), right.data(), left.size() * sizeof(T)) == 0);
}

} // namespace

void DataOrder::add(const Work& work, const Use& workspace) {
    const std::size_t start = accesses_.size();
    std::uint32_t unbounded = none;
    const auto add_use = [&](const Use& use, std::size_t parameter) {
        if (use.extent == Use::unbounded) {
            unbounded = std::min(unbounded, static_cast<std::uint32_t>(parameter));
        } else if (use.extent != 0) {
            // Field by field, since copying a struct that was just written that way stalls the processor.
            Access& access = accesses_.emplace_back();
            access.start = use.start;
            access.end = use.start + use.extent;
            access.writes = use.writes ? 1 : 0;
        }
    };
    for (std::size_t parameter = 0; const Argument& use : work.arguments) {
        add_use(use, parameter++);
    }
    for (const FieldUse& field : work.fields) {
        add_use(field.use, field.parameter);
    }
    if (workspace.extent != 0) {
        accesses_.push_back({workspace.start, workspace.start + workspace.extent, 1});
    }
    const bool is_barrier = unbounded != none || !declares_its_memory(work);
    Piece& piece = pieces_.emplace_back();
    piece.stretch = is_barrier ? Edges::barrier : stretch_;
    piece.unbounded = unbounded;
    if (is_barrier) {
        accesses_.resize(start);
        end_stretch();
    }
    piece.end = static_cast<std::uint32_t>(accesses_.size());
}

void DataOrder::go_back(const Position& position) noexcept {
    pieces_.resize(position.size);
    accesses_.resize(pieces_.empty() ? 0 : pieces_.back().end);
    stretch_ = position.stretch;
}

const Edges& DataOrder::edges() {
    if (have_same_bytes(pieces_, known_pieces_) && have_same_bytes(accesses_, known_accesses_)) {
        return edges_;
    }
    known_pieces_.clear();
    edges_.list.clear();
    for (std::uint32_t first = 0, end = 0; first < size(); first = end) {
        for (end = first; end < size() && pieces_[end].stretch == first;) {
            ++end;
        }
        if (end == first) {
            edges_.list.push_back(Edges::barrier);
            ++end;
            continue;
        }
        while ((first = order_until_join(first, end)) != end) {
            edges_.list.push_back(Edges::join);
        }
    }
    known_accesses_ = accesses_;
    known_pieces_ = pieces_;
    return edges_;
}

std::uint32_t DataOrder::order_until_join(std::uint32_t first, std::uint32_t end) {
    end = std::min(end, first + longest_stretch);
    cells_.assign(1, {});
    readers_.clear();
    ancestors_.clear();
    // The join goes where the extra steps began, so that it parts the writers from all their readers, say.
    std::size_t extra_steps = 0;
    std::uint32_t join_at = first;
    std::size_t edges_before_join = 0;
    for (std::uint32_t piece = first; piece < end; ++piece) {
        if (extra_steps == 0) {
            join_at = piece;
            edges_before_join = edges_.list.size();
        }
        const std::size_t steps = find_conflicts(piece);
        extra_steps = piece == first ? 0 : std::max(extra_steps + steps, usual_steps) - usual_steps;
        if (extra_steps > most_extra_steps) {
            edges_.list.resize(edges_before_join);
            return join_at;
        }
        add_edges(first, piece, (end - first + word_bits - 1) / word_bits);
    }
    return end;
}

/// Leaves them in `conflicts_`, with repeats, and perhaps with the piece itself if its arguments overlap. Returns the
/// steps that it took, and stops early once those are sure to cause a join.
std::size_t DataOrder::find_conflicts(std::uint32_t piece) {
    conflicts_.clear();
    std::size_t cells_met = 0;
    for (std::uint32_t index = piece == 0 ? 0 : pieces_[piece - 1].end; index < pieces_[piece].end; ++index) {
        const Access& access = accesses_[index];
        const std::size_t from = split_cell(access.start);
        const std::size_t to = split_cell(access.end);
        cells_met += to - from;
        for (std::size_t at = from; at < to && conflicts_.size() <= most_extra_steps + usual_steps; ++at) {
            Cell& cell = cells_[at];
            if (cell.writer != none) {
                conflicts_.push_back(cell.writer);
            }
            if (access.writes != 0) {
                for (std::uint32_t reader = cell.reader; reader != none; reader = readers_[reader].next) {
                    conflicts_.push_back(readers_[reader].piece);
                }
            } else {
                readers_.push_back({piece, cell.reader});
                cell.reader = static_cast<std::uint32_t>(readers_.size() - 1);
            }
        }
        if (access.writes != 0) {
            cells_[from] = {.start = access.start, .writer = piece};
            cells_.erase(cells_.begin() + static_cast<std::ptrdiff_t>(from + 1),
                         cells_.begin() + static_cast<std::ptrdiff_t>(to));
        }
    }
    return cells_met + conflicts_.size();
}

std::size_t DataOrder::split_cell(std::uintptr_t address) {
    auto cell = std::ranges::upper_bound(cells_, address, {}, &Cell::start) - 1;
    if (cell->start != address) {
        cell = cells_.insert(cell + 1, {address, cell->writer, cell->reader});
    }
    return static_cast<std::size_t>(cell - cells_.begin());
}

/// Adds an edge for each of `conflicts_` that the others do not imply.
void DataOrder::add_edges(std::uint32_t first, std::uint32_t piece, std::size_t row_words) {
    // The latest comes first, since only a later piece can imply an earlier one.
    std::ranges::sort(conflicts_, std::greater());
    ancestors_.resize(ancestors_.size() + row_words);
    std::uint64_t* ours = &ancestors_[(piece - first) * row_words];
    const std::size_t count = edges_.list.size();
    edges_.list.push_back(0);
    for (const std::uint32_t earlier : conflicts_) {
        const std::size_t place = earlier - first;
        const std::uint64_t bit = std::uint64_t{1} << (place % word_bits);
        if (earlier != piece && (ours[place / word_bits] & bit) == 0) {
            ours[place / word_bits] |= bit;
            std::transform(ours, ours + row_words, &ancestors_[place * row_words], ours, std::bit_or());
            edges_.list.push_back(earlier);
            ++edges_.list[count];
        }
    }
}

std::string DataOrder::describe_barriers(WorkLog& log) const {
    const auto first = std::ranges::find(known_pieces_, Edges::barrier, &Piece::stretch);
    if (first == known_pieces_.end() || known_pieces_.size() != log.size()) {
        return {};
    }
    const Work work = log.work(static_cast<std::size_t>(first - known_pieces_.begin()));
    std::string reason = "cubind cannot see all the memory that it touches";
    if (first->unbounded != none && work.is(Operation::Kind::Kernel)) {
        reason = Call(work).kernel.parameter_label(first->unbounded) + " is a raw pointer. Pass a buffer or a span";
    } else if (work.is(Operation::Kind::Kernel)) {
        reason = "it may reach memory through a struct, a stored pointer or a variable of its module";
    } else if (runs_apart(work)) {
        reason = "it allocates or has a condition, and so is launched between two parts of the graph";
    } else if (work.is(Operation::Kind::ChildGraph)) {
        reason += ". Give foreign() its reads and writes";
    }
    return concat(std::ranges::count(known_pieces_, Edges::barrier, &Piece::stretch), " of ", log.size(),
                  " pieces of work are ordered against everything. The first is to ", user_call(work), ": ", reason,
                  ".");
}

} // namespace cubind::detail
