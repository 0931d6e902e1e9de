#include "lengths/length_check.hpp"

#include "common/analysis/facts.hpp"
#include "lengths/allowed_range.hpp"

#include <map>

namespace cubind::detail {
namespace {

using analysis::exact::Wide;

/// How many steps the searches for one launch may compute, which takes a few tenths of a millisecond.
constexpr std::size_t search_budget = 50'000;

std::vector<Step> inputs_of(const Steps& steps, std::span<const std::uint16_t> results, bool through_loops) {
    std::vector<Step> inputs;
    for (const std::uint16_t index : steps.needed_for(results, through_loops)) {
        if (steps.all[index].op == Op::Parameter) {
            inputs.push_back(steps.all[index]);
        }
    }
    std::ranges::sort(inputs, {}, [](const Step& step) { return std::pair(step.a, step.value); });
    return inputs;
}

bool fit(const bindings::KernelFacts& facts, std::span<const ParameterInfo> parameters) {
    std::vector<std::size_t> sizes(parameters.size());
    std::ranges::transform(parameters, sizes.begin(), &ParameterInfo::size);
    return analysis::are_sound(facts, sizes);
}

std::size_t span_element_size(const ParameterInfo& parameter, std::size_t offset) {
    const auto field = std::ranges::find(parameter.fields, offset, &FieldInfo::offset);
    return field != parameter.fields.end() && field->is_span && offset + sizeof(DeviceSpan<char>) <= parameter.size
               ? field->element_size
               : 0;
}

/// False for a launch that runs nothing, or that is refused for its shape.
bool can_run(const LaunchNumbers& launch) noexcept {
    const auto [x, y, z] = launch.block;
    return std::max(x - 1, y - 1) < 1024 && z - 1 < 64 && x * y * z <= 1024 && launch.grid[0] - 1 < 0x7fffffff &&
           std::max(launch.grid[1] - 1, launch.grid[2] - 1) < 0xffff;
}

} // namespace

/// The searches of one launch. Accesses often share one, as `in[i]` and `out[i]` do.
class LengthCheck::Searches {
public:
    explicit Searches(const LaunchNumbers& its_launch) noexcept : launch(its_launch) {}

    std::optional<Positions> of(const SearchPlan& plan, bool upwards) noexcept {
        for (const Done& done : std::span(done_).first(std::min(count_, done_.size()))) {
            if (done.plan == &plan && done.upwards == upwards) {
                return done.is_found ? std::optional(done.positions) : std::nullopt;
            }
        }
        const std::optional<Positions> found = plan.search(launch, upwards, budget_);
        done_[count_++ % done_.size()] = {&plan, upwards, found.has_value(), found.value_or(Positions{})};
        return found;
    }

    const LaunchNumbers& launch;
    Verdict verdict;

private:
    struct Done {
        const SearchPlan* plan;
        bool upwards;
        bool is_found;
        Positions positions;
    };

    std::array<Done, 16> done_; // Most launches search nothing, and should not pay for clearing it.
    std::size_t count_ = 0;
    std::size_t budget_ = search_budget;
};

LengthCheck::LengthCheck(const bindings::KernelFacts& facts, std::span<const ParameterInfo> parameters)
    : steps_(fit(facts, parameters) ? facts.steps : bindings::List<Step>{}) {
    std::map<std::pair<std::uint16_t, std::uint16_t>, std::size_t> plan_index;
    const auto plan_for = [&](std::uint16_t condition, std::uint16_t position) {
        const auto [entry, is_new] = plan_index.try_emplace({condition, position}, plans_.size());
        if (is_new) {
            plans_.emplace_back(steps_, condition, position);
        }
        return entry->second;
    };
    std::vector<std::uint16_t> positions;
    std::vector<std::uint16_t> conditions;
    std::vector<std::uint16_t> used;
    for (const Reach& reach : steps_.all.empty() ? bindings::List<Reach>{} : facts.reaches) {
        const bool is_argument = reach.memory == Reach::Memory::Argument;
        const std::size_t element_size = is_argument ? span_element_size(parameters[reach.parameter], reach.field) : 0;
        if (element_size != 0) {
            inputs_.push_back({reach.parameter, reach.field, 64, widest_access - 1});
            inputs_.push_back({reach.parameter, reach.field + sizeof(void*), 64, ~std::uint64_t{0}});
        }
        const std::array results{reach.condition, reach.position, reach.shift};
        const bool uses_grid = std::ranges::any_of(steps_.needed_for(results), [&](std::uint16_t index) {
            return steps_.all[index].op == Op::GridSize || steps_.all[index].op == Op::BlockIndex;
        });
        accesses_.push_back(
            {reach, element_size, plan_for(reach.condition, reach.position), plan_for(reach.shift, reach.shift),
             inputs_of(steps_, std::span(results).subspan(1), false), inputs_of(steps_, results, true), uses_grid});
        positions.insert(positions.end(), {reach.estimated_position, reach.shift});
        conditions.push_back(reach.estimated_condition);
        used.insert(used.end(), results.begin(), results.end());
    }
    for (const Step& step : inputs_of(steps_, used, true)) {
        inputs_.push_back({step.a, static_cast<std::size_t>(step.value), step.bits, ~std::uint64_t{0}});
    }
    const auto members = [](const Input& input) {
        return std::tie(input.parameter, input.offset, input.bits, input.mask);
    };
    std::ranges::sort(inputs_, {}, members);
    const auto same = [&](const Input& left, const Input& right) { return members(left) == members(right); };
    inputs_.erase(std::unique(inputs_.begin(), inputs_.end(), same), inputs_.end());
    positions_ = RangePass(steps_, positions);
    conditions_ = RangePass(steps_, conditions, positions);
}

[[gnu::always_inline]] inline Use LengthCheck::range_of(const Access& access, const LaunchNumbers& launch,
                                                        std::span<const FieldUse> fields) noexcept {
    const Reach& reach = access.reach;
    if (reach.memory != Reach::Memory::Argument) {
        return {nullptr, 0, reach.memory == Reach::Memory::SharedArray ? reach.array_bytes : launch.shared_bytes};
    }
    // A null pointer is a raw one, and a number or a struct has no range of its own.
    if (const Argument& own = launch.arguments[reach.parameter];
        reach.field == 0 && (own.start != 0 || own.owner != nullptr)) [[likely]] {
        return {nullptr, own.start, own.extent};
    }
    if (access.element_size != 0) {
        const auto word = [&](std::size_t at) {
            return static_cast<std::size_t>(launch.read(reach.parameter, reach.field + at, 64));
        };
        return {nullptr, word(0), word(sizeof(void*)) * access.element_size};
    }
    const auto field = std::ranges::find_if(
        fields, [&](const FieldUse& each) { return each.parameter == reach.parameter && each.offset == reach.field; });
    return field != fields.end() ? Use{nullptr, field->use.start, field->use.extent} : Use{nullptr, 0, Use::unbounded};
}

std::optional<LengthCheck::Overrun> LengthCheck::search(const Access& access, const Use& range, bool upwards,
                                                        Searches& searches) const noexcept {
    const Reach& reach = access.reach;
    const std::optional<Positions> positions = searches.of(plans_[access.position_plan], upwards);
    const std::optional<std::int64_t> shift =
        positions ? plans_[access.shift_plan].fixed_value(searches.launch) : std::nullopt;
    if (!positions || !shift) {
        return std::nullopt;
    }
    // Addresses wrap.
    const auto lowest = static_cast<std::int64_t>(Wide{positions->lowest} + *shift);
    const auto highest = static_cast<std::int64_t>(Wide{positions->highest} + *shift);
    if (lowest < 0 || highest < 0) {
        return Overrun{&reach, std::min(lowest, highest), range.extent, false};
    }
    if (Wide{highest} + reach.bytes > range.extent) {
        return Overrun{&reach, static_cast<std::int64_t>(Wide{highest} + reach.bytes - 1), range.extent, false};
    }
    if (((range.start + static_cast<std::uint64_t>(lowest)) | positions->differing_bits) % reach.alignment != 0) {
        return Overrun{&reach, lowest, range.extent, true};
    }
    return std::nullopt;
}

bool LengthCheck::may_leave_on_purpose(const Access& access, const Use& range, const LaunchNumbers& launch) noexcept {
    const auto is_own = [&](const Step& input) {
        return input.a == access.reach.parameter && input.value == access.reach.field;
    };
    const auto is_pointer = [&](const Step& input) {
        return is_own(input) || (input.value == 0 && launch.arguments[input.a].start != 0);
    };
    using enum checking::Compared;
    const auto is_other = [&](const Step& input) { return is_pointer(input) && !is_own(input); };
    const checking::Compared compared = std::ranges::none_of(access.inputs, is_own)     ? Never
                                        : std::ranges::none_of(access.inputs, is_other) ? Somehow
                                                                                        : ForEquality;
    return access.reach.memory == Reach::Memory::Argument &&
           (std::ranges::any_of(access.offset_inputs, is_pointer) ||
            allowed_range(range, launch.arguments, compared).extent != range.extent);
}

[[gnu::noinline]] void LengthCheck::look_for_thread(const Access& access, const Use& range, Doubt doubt,
                                                    Searches& searches) const noexcept {
    const auto memory_of = [](const Reach& reach) {
        return std::tie(reach.memory, reach.parameter, reach.field, reach.array);
    };
    std::optional<Overrun>& worst = searches.verdict.overrun;
    // The numbers that changed are often not those of this access.
    const LaunchNumbers& launch = searches.launch;
    CheckKey key;
    key.add(static_cast<std::uint64_t>(&access - accesses_.data()) * widest_access + range.start % widest_access);
    key.add(range.extent);
    for (std::size_t axis = 0; axis < 3; ++axis) {
        key.add(std::uint64_t{launch.block[axis]} << 32U | (access.uses_grid ? launch.grid[axis] : 0));
    }
    std::ranges::for_each(access.inputs,
                          [&](const Step& input) { key.add(static_cast<std::uint64_t>(launch.read(input))); });
    if (passed_.has(key) || (worst && memory_of(*worst->reach) != memory_of(access.reach))) {
        return;
    }
    std::optional<Overrun> found = doubt.above ? search(access, range, true, searches) : std::nullopt;
    found = !found && doubt.below ? search(access, range, false, searches) : found;
    if (!found) {
        passed_.add(key);
    } else if (!found->is_misaligned && may_leave_on_purpose(access, range, launch)) {
        searches.verdict.depends_on_addresses = true;
    } else if (!worst || (!found->is_misaligned &&
                          (worst->is_misaligned || (worst->offset >= 0 && found->offset > worst->offset)))) {
        worst = found;
    }
}

LengthCheck::Verdict LengthCheck::check(const LaunchNumbers& launch, std::span<const FieldUse> fields) const noexcept {
    if (accesses_.empty() || !can_run(launch)) {
        return {};
    }
    std::array<ValueRange, analysis::most_steps> ranges; // Each is computed before it is read.
    positions_.run(launch, ranges.data());
    std::optional<Searches> searches;
    for (const Access& access : accesses_) {
        const Reach& reach = access.reach;
        const Use range = range_of(access, launch, fields);
        const ValueRange& position = ranges[reach.estimated_position];
        const auto shift = static_cast<std::uint64_t>(ranges[reach.shift].low);
        const auto first = static_cast<std::int64_t>(static_cast<std::uint64_t>(position.low) + shift);
        const std::uint64_t last = static_cast<std::uint64_t>(position.high) + shift;
        const bool may_be_misaligned = ((position.low_bits | (range.start + shift)) & (reach.alignment - 1U)) != 0;
        // From 2 GiB on, an index of 32 bits may have wrapped, which the estimate does not show.
        const Doubt doubt{last >> 31U != 0 || last + reach.bytes > range.extent || may_be_misaligned, first < 0};
        if ((doubt.above || doubt.below) && range.extent != Use::unbounded) [[unlikely]] {
            if (!searches) {
                searches.emplace(launch);
                conditions_.run(launch, ranges.data());
            }
            if (ranges[reach.estimated_condition].low == 0) {
                look_for_thread(access, range, doubt, *searches);
            }
        }
    }
    return searches ? searches->verdict : Verdict{};
}

std::vector<Step> LengthCheck::numbers_behind(const Reach& reach) const {
    return std::ranges::find(accesses_, &reach, [](const Access& access) { return &access.reach; })->inputs;
}

} // namespace cubind::detail
