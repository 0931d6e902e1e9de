#pragma once

#include "launch/call.hpp"

#include <deque>

namespace cubind::detail {

/// The bytes from `first` up to, but not including, `end`.
struct ByteSpan {
    std::uintptr_t first = 0;
    std::uintptr_t end = 0;

    [[nodiscard]] bool empty() const noexcept { return first >= end; }
    [[nodiscard]] ByteSpan shared_with(const ByteSpan& other) const noexcept {
        return {std::max(first, other.first), std::min(end, other.end)};
    }
};

/// The range of the pointer at an offset into an argument, or null if it is a raw one.
[[nodiscard]] const Use* known_range(const Work& work, std::size_t argument, std::size_t offset) noexcept;

/// A kernel's names and facts, as the modes of `CUBIND_DEBUG` need them. It has its own copy of everything, since a
/// message may be written after the kernel's module has gone.
class KernelNotes {
public:
    /// Made on first use.
    [[nodiscard]] static const std::shared_ptr<const KernelNotes>& of(Kernel& kernel);
    explicit KernelNotes(Kernel& kernel);
    KernelNotes(const KernelNotes&) = delete;
    KernelNotes& operator=(const KernelNotes&) = delete;
    ~KernelNotes() = default;

    [[nodiscard]] LaunchNumbers numbers_of(const LaunchConfig& config, std::span<const Argument> arguments) const;

    /// Calls `use` with each reach that the launch may make through a pointer that is not null, and with a range that
    /// holds its accesses. That is quick, and the range may be too wide.
    void estimate_reaches(const LaunchNumbers& launch, const std::function<void(const Reach&, ByteSpan)>& use) const;
    /// Only bytes that the launch is sure to access by this reach: all from the first to the last if they seem to have
    /// no gaps, and otherwise those two. It takes a search.
    [[nodiscard]] std::vector<ByteSpan> confirm(const LaunchNumbers& launch, const Reach& reach) const;

    std::string label;
    std::vector<ParameterInfo> parameters;
    /// One for each parameter.
    std::vector<bindings::ParameterFacts> facts;
    /// Those into the memory of arguments.
    std::vector<Reach> reaches;

private:
    [[nodiscard]] std::string_view keep(std::string_view text) { return texts_.emplace_back(text); }
    /// How many different positions the launch's threads and iterations could give the reach.
    [[nodiscard]] double count_positions(const LaunchNumbers& launch, const Reach& reach) const;

    std::deque<std::string> texts_;
    std::deque<std::vector<FieldInfo>> fields_;
    std::optional<DeclaredShape> shape_;
    std::vector<Step> own_steps_;
    Steps steps_;
    RangePass estimates_;
};

} // namespace cubind::detail
