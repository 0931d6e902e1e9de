#pragma once

#include "graph/node_signature.hpp"
#include "launch/call.hpp"

#include <vector>

namespace cubind::detail {

/// Work that is to become a graph, with copies of its arguments. Emptying it keeps the storage.
///
/// Logging and comparing are all that a replay adds to patching by hand, so both must be fast. What an update of a node
/// can change is kept as one array of words. A full `NodeSignature` is kept only for work that is not a plain launch.
class WorkLog {
public:
    using Word = std::uint64_t;
    /// An entry's words are these, and then each argument padded to whole words. For a launch they are its geometry.
    static constexpr std::size_t leading_words = 4;

    /// Entries that run under a condition. The entry before them sets it, and so does their last if they repeat.
    struct Body {
        std::size_t first;
        std::size_t end;
        bool repeats;

        friend bool operator==(const Body&, const Body&) = default;
    };

    /// How an entry differs between two logs of one sequence.
    struct Difference {
        bool in_geometry;
        std::size_t argument_words;

        explicit operator bool() const noexcept { return in_geometry || argument_words != 0; }
    };

    explicit WorkLog(Device& device) noexcept : device_(&device) {}

    /// The operation must outlive the log's use, and so must the resource.
    void append(const Work& work);
    /// Makes a body of the entries from `first` on. Inner bodies come before the outer.
    void enclose(std::size_t first, bool repeats) { bodies_.push_back({first, size(), repeats}); }
    /// Drops the entries from `first` on, with their bodies.
    void truncate(std::size_t first) noexcept;

    [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }
    [[nodiscard]] std::span<const Body> bodies() const noexcept { return bodies_; }
    [[nodiscard]] bool is_launch(std::size_t index) const noexcept {
        return entries_[index].operation->kind == Operation::Kind::Kernel;
    }

    /// The work, without its buffers' owners. It is valid until the next use of this log.
    [[nodiscard]] Work work(std::size_t index);

    /// Whether a graph built for one log can be patched to run the other, by changing only arguments and geometry.
    [[nodiscard]] bool has_sequence_of(const WorkLog& other) const noexcept;
    /// The same, if a node may also be given another kernel of its module.
    [[nodiscard]] bool has_shape_of(const WorkLog& other) const;
    [[nodiscard]] NodeSignature signature(std::size_t index) const;

    /// How many entries are the same operation as the other log's entry at that place, with another geometry or, if
    /// they are no launches, another resource.
    [[nodiscard]] std::size_t count_reshaped(const WorkLog& other) const noexcept;

    [[nodiscard]] Difference difference_at(std::size_t index, const WorkLog& other) const noexcept {
        const Word* ours = words_.data() + start_of(index);
        const Word* theirs = other.words_.data() + start_of(index);
        const std::size_t count = entries_[index].end - start_of(index);
        Difference difference{std::memcmp(ours, theirs, leading_words * sizeof(Word)) != 0, 0};
        // Large arguments are mostly unchanged, and the library's comparison is faster than counting.
        constexpr std::size_t many = 20;
        if (count < many || std::memcmp(ours, theirs, count * sizeof(Word)) != 0) {
            for (std::size_t at = leading_words; at < count; ++at) {
                difference.argument_words += ours[at] != theirs[at] ? 1U : 0U;
            }
        }
        return difference;
    }

    [[nodiscard]] std::span<const Word> words() const noexcept { return {words_.data(), start_of(size())}; }
    [[nodiscard]] std::size_t start_of(std::size_t index) const noexcept {
        return index == 0 ? 0 : entries_[index - 1].end;
    }

private:
    struct Entry {
        Operation* operation;
        /// Where its words end, and the next entry's begin.
        std::size_t end;

        friend bool operator==(const Entry&, const Entry&) = default;
    };

    /// Of an entry that has launch options, or is no launch.
    struct Signature {
        std::size_t index;
        NodeSignature signature;

        friend bool operator==(const Signature&, const Signature&) = default;
    };

    /// Of one argument of an entry that is no launch.
    struct ArgumentSize {
        std::size_t index;
        std::size_t size;

        friend bool operator==(const ArgumentSize&, const ArgumentSize&) = default;
    };

    void make_room(std::size_t words) {
        if (words > words_.size()) [[unlikely]] {
            words_.resize(2 * words);
        }
    }

    void append_signature(const Work& work);
    [[nodiscard]] Work launch_at(std::size_t index);

    Device* device_;
    std::vector<Entry> entries_;
    std::vector<Signature> signatures_;
    std::vector<ArgumentSize> sizes_;
    std::vector<Body> bodies_;
    /// Only grows, so that appending does not clear what it is about to overwrite.
    std::vector<Word> words_;

    /// What the result of `work` points to.
    LaunchConfig config_;
    std::vector<Argument> arguments_;
};

} // namespace cubind::detail
