#include "debug/kernel_notes.hpp"

#include <bit>
#include <cmath>

namespace cubind::detail {
namespace {

/// None if they do not fit the parameters.
std::vector<Step> sound_steps(Kernel& kernel) {
    std::vector<std::size_t> sizes(kernel.info().parameters.size());
    std::ranges::transform(kernel.info().parameters, sizes.begin(), &ParameterInfo::size);
    const bindings::KernelFacts& facts = kernel.facts();
    return analysis::are_sound(facts, sizes) ? std::vector(facts.steps.begin(), facts.steps.end())
                                             : std::vector<Step>();
}

std::uintptr_t pointer_of(const LaunchNumbers& launch, const Reach& reach) {
    return static_cast<std::uintptr_t>(launch.read(reach.parameter, reach.field, 64));
}

/// From the first byte of the access at one position to the end of that at another.
ByteSpan between(std::uintptr_t origin, std::int64_t lowest, std::int64_t highest, const Reach& reach) {
    return {origin + static_cast<std::uintptr_t>(lowest), origin + static_cast<std::uintptr_t>(highest) + reach.bytes};
}

} // namespace

const Use* known_range(const Work& work, std::size_t argument, std::size_t offset) noexcept {
    const Use* use = &work.arguments[argument];
    if (offset != 0 || (use->start == 0 && use->owner == nullptr)) {
        const auto field = std::ranges::find_if(
            work.fields, [&](const FieldUse& each) { return each.parameter == argument && each.offset == offset; });
        use = field != work.fields.end() ? &field->use : nullptr;
    }
    return use != nullptr && use->extent != Use::unbounded ? use : nullptr;
}

const std::shared_ptr<const KernelNotes>& KernelNotes::of(Kernel& kernel) {
    std::call_once(kernel.debugging.has_notes,
                   [&] { kernel.debugging.notes = std::make_shared<const KernelNotes>(*kernel.original); });
    return kernel.debugging.notes;
}

KernelNotes::KernelNotes(Kernel& kernel)
    : label(kernel.label()), facts(kernel.facts().parameters.begin(), kernel.facts().parameters.end()),
      shape_(kernel.launched->declared_shape()), own_steps_(sound_steps(kernel)),
      steps_({own_steps_.data(), own_steps_.size()}) {
    for (ParameterInfo parameter : kernel.info().parameters) {
        parameter.name = keep(parameter.name);
        parameter.type = keep(parameter.type);
        parameter.id.name = keep(parameter.id.name);
        for (FieldInfo& field : fields_.emplace_back(parameter.fields.begin(), parameter.fields.end())) {
            field.path = keep(field.path);
            field.element = keep(field.element);
        }
        parameter.fields = fields_.back();
        parameters.push_back(parameter);
    }
    facts.resize(parameters.size());

    std::vector<std::uint16_t> estimated;
    for (const Reach& reach : own_steps_.empty() ? bindings::List<Reach>{} : kernel.facts().reaches) {
        if (reach.memory == Reach::Memory::Argument) {
            reaches.push_back(reach);
            estimated.insert(estimated.end(), {reach.estimated_condition, reach.estimated_position, reach.shift});
        }
    }
    estimates_ = RangePass(steps_, estimated);
}

LaunchNumbers KernelNotes::numbers_of(const LaunchConfig& config, std::span<const Argument> arguments) const {
    return launch_numbers(config, shape_, arguments);
}

void KernelNotes::estimate_reaches(const LaunchNumbers& launch,
                                   const std::function<void(const Reach&, ByteSpan)>& use) const {
    std::array<ValueRange, analysis::most_steps> ranges; // Each is computed before it is read.
    estimates_.run(launch, ranges.data());
    for (const Reach& reach : reaches) {
        const std::uintptr_t pointer = pointer_of(launch, reach);
        if (pointer != 0 && ranges[reach.estimated_condition].low == 0) {
            const ValueRange& position = ranges[reach.estimated_position];
            const std::uintptr_t origin = pointer + static_cast<std::uintptr_t>(ranges[reach.shift].low);
            // An estimate with no lower limit would wrap round.
            const std::int64_t lowest = std::max(position.low, -static_cast<std::int64_t>(origin >> 1U));
            use(reach, between(origin, lowest, position.high, reach));
        }
    }
}

// A step has no more values than its range holds, nor than there are combinations of its operands' values.
double KernelNotes::count_positions(const LaunchNumbers& launch, const Reach& reach) const {
    std::vector<ValueRange> ranges(analysis::most_steps);
    estimates_.run(launch, ranges.data());
    std::vector<double> counts(steps_.all.size(), 1);
    for (const std::uint16_t index : steps_.needed_for(std::array{reach.estimated_position})) {
        const Step& step = steps_.all[index];
        const auto [low, high, low_bits] = ranges[index];
        const double spacing = low_bits != 0 ? std::exp2(std::countr_zero(low_bits)) : 1;
        counts[index] = std::floor((static_cast<double>(high) - static_cast<double>(low)) / spacing) + 1;
        if (const std::size_t count = analysis::operand_count(step.op); count != 0 && step.op != Op::Iteration) {
            const double combinations =
                counts[step.a] * (count > 1 ? counts[step.b] : 1) * (count > 2 ? counts[step.c] : 1);
            counts[index] = std::min(counts[index], combinations);
        }
    }
    return counts[reach.estimated_position];
}

std::vector<ByteSpan> KernelNotes::confirm(const LaunchNumbers& launch, const Reach& reach) const {
    std::size_t budget = 50'000;
    const SearchPlan plan(steps_, reach.condition, reach.position);
    const std::optional<Positions> upper = plan.search(launch, true, budget);
    const std::optional<Positions> lower = plan.search(launch, false, budget);
    const std::optional<std::int64_t> shift = SearchPlan(steps_, reach.shift, reach.shift).fixed_value(launch);
    if (!upper || !lower || !shift) {
        return {};
    }
    const std::uintptr_t origin = pointer_of(launch, reach) + static_cast<std::uintptr_t>(*shift);
    const ByteSpan whole = between(origin, lower->lowest, upper->highest, reach);
    if (count_positions(launch, reach) * reach.bytes >= static_cast<double>(whole.end - whole.first)) {
        return {whole};
    }
    return {{whole.first, whole.first + reach.alignment}, {whole.end - reach.alignment, whole.end}};
}

} // namespace cubind::detail
