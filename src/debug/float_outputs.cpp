#include "debug/float_outputs.hpp"

#include "debug/float_format.hpp"
#include "debug/kernel_notes.hpp"
#include "driver/pointers.hpp"
#include "lengths/parameter_names.hpp"

#include <set>

namespace cubind::detail {
namespace {

constexpr std::size_t ranges_per_scan = std::tuple_size_v<decltype(Scan::ranges)>;

/// What the code shows, for a pointer whose type does not say: a `void*`, or a field.
std::optional<DType> stored_floats(const bindings::ParameterFacts& facts) {
    if (facts.stored_float_bits == 0) {
        return std::nullopt;
    }
    return facts.stored_float_bits == 32 ? DType::F32 : DType::F64;
}

/// Where a launch may write through a raw pointer: its reaches, or else the rest of the allocation up to the next
/// pointer that may be written through, in an argument or in a struct.
ByteSpan written_through_raw(const Call& call, std::size_t parameter, std::size_t field, std::uintptr_t pointer) {
    const auto [start, bytes] = allocation_around(pointer);
    const KernelNotes& notes = *KernelNotes::of(call.kernel);
    ByteSpan reached{UINTPTR_MAX, 0};
    notes.estimate_reaches(notes.numbers_of(call.config, call.arguments), [&](const Reach& reach, ByteSpan range) {
        if (reach.writes && reach.parameter == parameter && reach.field == field) {
            reached = {std::min(reached.first, range.first), std::max(reached.end, range.end)};
        }
    });
    if (reached.empty()) {
        reached = {pointer, UINTPTR_MAX};
        const auto end_at = [&](std::uintptr_t other) {
            reached.end = other > pointer ? std::min(reached.end, other) : reached.end;
        };
        for (std::size_t i = 0; i < notes.parameters.size(); ++i) {
            const Argument& other = call.arguments[i];
            end_at(other.writes ? other.start : 0);
            for (const FieldInfo& each : notes.parameters[i].fields) {
                end_at(each.element_size != 0 && !each.is_const ? word_at(other, each.offset) : 0);
            }
        }
    }
    return reached.shared_with({start, start + bytes});
}

} // namespace

std::shared_ptr<const FloatOutputs> FloatOutputs::of(const Work& work) {
    const auto make = [&] {
        auto made = std::make_shared<const FloatOutputs>(work);
        return made->scanner ? made : nullptr;
    };
    if (!work.is(Operation::Kind::Kernel)) {
        return work.operation.result_type ? make() : nullptr;
    }
    Kernel::Debugging& kept = Call(work).kernel.debugging;
    std::call_once(kept.has_float_outputs, [&] { kept.float_outputs = make(); });
    return kept.float_outputs;
}

FloatOutputs::FloatOutputs(const Work& work) {
    if (work.is(Operation::Kind::Kernel)) {
        for (std::size_t i = 0; i < Call(work).kernel.original->info().parameters.size(); ++i) {
            if (!add_shipped_result(work, i)) {
                add_parameter(work, i);
            }
        }
        return;
    }
    for (std::size_t i = 0; i < work.arguments.size(); ++i) {
        if (const std::optional<DType> type = work.operation.result_type; type && work.arguments[i].writes) {
            add(work, {i}, *type, {concat("the call to ", work.action()), "result", 0, false});
        }
    }
}

// A product of `cubind::kernels` takes its result as bytes. They are of the kernel's first template argument, or else
// floats if the launch says that they are wide.
bool FloatOutputs::add_shipped_result(const Work& work, std::size_t index) {
    const KernelNotes& kernel = *KernelNotes::of(Call(work).kernel);
    const auto product = std::ranges::find(kernel.parameters, "product", &ParameterInfo::name);
    if (!kernel.label.starts_with("cubind_") || kernel.parameters[index].name != "out" ||
        product == kernel.parameters.end()) {
        return false;
    }
    const auto* wide = std::ranges::find(product->fields, ".out.wide", &FieldInfo::path);
    const std::size_t first = kernel.label.find('<') + 1;
    const std::optional<DType> floats = floats_of(kernel.label.substr(first, kernel.label.find_first_of(",>") - first));
    if (!floats || wide == product->fields.end()) {
        return false;
    }
    for (const bool is_wide : {false, true}) {
        const Flag flag{static_cast<std::size_t>(product - kernel.parameters.begin()), wide->offset, is_wide};
        add(work, {index, 0, flag}, is_wide && *floats != DType::F64 ? DType::F32 : *floats,
            {kernel.label, "out", 0, false});
    }
    return true;
}

void FloatOutputs::add_parameter(const Work& work, std::size_t index) {
    const KernelNotes& kernel = *KernelNotes::of(Call(work).kernel);
    const ParameterInfo& parameter = kernel.parameters[index];
    const bindings::ParameterFacts& facts = kernel.facts[index];
    using enum bindings::MemoryAccess;
    if (facts.access == None || facts.access == Read || (facts.access == Unknown && parameter.id.is_const)) {
        return;
    }
    const auto add_pointer = [&](std::size_t field, std::string_view element, std::size_t element_size) {
        const std::optional<DType> named = floats_of(element);
        if (const std::optional<DType> floats = named ? named : stored_floats(facts)) {
            add(work, {index, field}, *floats,
                {kernel.label, name_at(parameter, index, field), named ? element_size : 0, false});
        }
    };
    if (parameter.id.is_pointer || parameter.element_size != 0) {
        add_pointer(0, parameter.id.name, parameter.element_size);
        return;
    }
    std::set<std::size_t> fields;
    for (const FieldInfo& field : parameter.fields) {
        if (!field.is_const && floats_of(field.element)) {
            fields.insert(field.offset);
            add_pointer(field.offset, field.element, field.element_size);
        }
    }
    for (const Reach& reach : kernel.reaches) {
        if (reach.writes && reach.parameter == index && fields.insert(reach.field).second) {
            add_pointer(reach.field, {}, 0);
        }
    }
}

void FloatOutputs::add(const Work& work, Output output, DType floats, Scanner::Label label) {
    label.element_size = label.element_size != 0 ? label.element_size : size_of(floats);
    for (const Sought sought : {Sought::Nan, Sought::Infinity}) {
        std::optional<ScanRange> range = scan_for(sought, floats);
        if (range && is_observed(sought == Sought::Nan ? Watch::Nan : Watch::Inf)) {
            scanner = scanner ? scanner : Scanner::of(work.device);
            label.is_infinity = sought == Sought::Infinity;
            range->label = scanner->number_of(label);
            output.float_size = size_of(floats);
            output.sought = *range;
            outputs_.push_back(output);
        }
    }
}

std::size_t FloatOutputs::scan_count() const noexcept {
    return (outputs_.size() + ranges_per_scan - 1) / ranges_per_scan;
}

std::vector<Scan> FloatOutputs::scans_of(const Work& work, std::size_t& marks_bytes) const {
    std::vector<Scan> scans(scan_count());
    marks_bytes = 0;
    const bool is_launch = work.is(Operation::Kind::Kernel);
    if (is_launch && Call(work).is_empty()) {
        return scans;
    }
    for (std::size_t next = 0; const Output& output : outputs_) {
        const auto read = [&](std::size_t index, std::size_t offset, unsigned bits) {
            return number_at(static_cast<const char*>(work.arguments[index].address) + offset, bits);
        };
        if (const std::optional<Flag>& flag = output.only_if;
            flag && (read(flag->argument, flag->offset, 8) != 0) != flag->is_set) {
            continue;
        }
        const auto pointer = static_cast<std::uintptr_t>(read(output.argument, output.field, 64));
        ByteSpan bytes;
        if (const Use* known = known_range(work, output.argument, output.field)) {
            bytes = {known->start, known->start + known->extent};
        } else if (is_launch && pointer != 0) {
            bytes = written_through_raw(Call(work), output.argument, output.field, pointer);
        }
        if (bytes.empty() || pointer % output.float_size != 0) {
            continue;
        }
        ScanRange& range = scans[next / ranges_per_scan].ranges.at(next % ranges_per_scan) = output.sought;
        range.start = bytes.first;
        range.bytes = bytes.end - bytes.first;
        range.pointer = pointer;
        range.marks = marks_bytes;
        marks_bytes += (range.bytes / 16 + 2) * 2;
        ++next;
    }
    return scans;
}

} // namespace cubind::detail
