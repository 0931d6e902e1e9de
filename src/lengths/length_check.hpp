#pragma once

#include "lengths/check_key.hpp"
#include "lengths/ranges.hpp"
#include "lengths/search.hpp"
#include "work/field_use.hpp"

#include <cubind/kernel_info.hpp>

namespace cubind::detail {

/// Finds the launches of one kernel that are certain to reach outside an argument or their shared memory, or to make a
/// misaligned access. One pass over ranges shows for most accesses that no thread can be outside. For the others, a
/// search looks for a thread that is. Any thread may check a launch, which takes no lock and allocates nothing.
class LengthCheck {
public:
    /// A bad access that some thread is sure to make.
    struct Overrun {
        const Reach* reach;
        /// In bytes: the first that is misaligned or the farthest that is outside, and how many there are to access.
        std::int64_t offset;
        std::size_t extent;
        bool is_misaligned;
    };

    /// No access needs more alignment than this.
    static constexpr std::size_t widest_access = 32;

    struct Verdict {
        /// The first that was found, or a farther one in the same memory.
        std::optional<Overrun> overrun;
        /// One was let pass for where the arguments lie, which `inputs` do not tell.
        bool depends_on_addresses = false;
    };

    /// Some bits of a number in a parameter.
    struct Input {
        std::size_t parameter;
        std::size_t offset;
        unsigned bits;
        std::uint64_t mask;
    };

    /// It borrows both. Steps that do not fit the parameters are not used.
    LengthCheck(const bindings::KernelFacts& facts, std::span<const ParameterInfo> parameters);

    [[nodiscard]] Verdict check(const LaunchNumbers& launch, std::span<const FieldUse> fields) const noexcept;

    /// With the configuration and the arguments' ranges, these decide the verdict.
    [[nodiscard]] const std::vector<Input>& inputs() const noexcept { return inputs_; }

    /// The `Parameter` steps that decide whether and where an access is made, in the order of the parameters.
    [[nodiscard]] std::vector<Step> numbers_behind(const Reach& reach) const;

private:
    struct Access {
        const Reach& reach;
        /// Set if it starts from a span inside a struct.
        std::size_t element_size;
        /// Indices into `plans_`.
        std::size_t position_plan;
        std::size_t shift_plan;
        /// The parameters that its offset reads, and those that anything of it reads.
        std::vector<Step> offset_inputs;
        std::vector<Step> inputs;
        bool uses_grid;
    };
    /// The ends of a range that the estimates could not clear.
    struct Doubt {
        bool above;
        bool below;
    };
    class Searches;

    [[nodiscard]] static Use range_of(const Access& access, const LaunchNumbers& launch,
                                      std::span<const FieldUse> fields) noexcept;
    [[nodiscard]] std::optional<Overrun> search(const Access& access, const Use& range, bool upwards,
                                                Searches& searches) const noexcept;
    void look_for_thread(const Access& access, const Use& range, Doubt doubt, Searches& searches) const noexcept;
    /// True if its offset is computed from addresses, or `allowed_range` is wider.
    [[nodiscard]] static bool may_leave_on_purpose(const Access& access, const Use& range,
                                                   const LaunchNumbers& launch) noexcept;

    Steps steps_;
    std::vector<Input> inputs_;
    std::vector<Access> accesses_;
    std::vector<SearchPlan> plans_;
    /// The second is run only if a position is in doubt.
    RangePass positions_;
    RangePass conditions_;
    /// Accesses that were searched.
    mutable PassedKeys passed_;
};

} // namespace cubind::detail
