#include "debug/footprint.hpp"

#include "debug/allowed_races.hpp"
#include "launch/describe.hpp"
#include "lengths/parameter_names.hpp"
#include "memory/transfers.hpp"

namespace cubind::detail {
namespace {

/// Of a pitched copy, the rows after these are left out.
constexpr std::size_t most_rows = 1024;

bool has_range(const Use& use) {
    return use.start != 0 && use.extent != 0 && use.extent != Use::unbounded;
}

/// An array has no addresses, so its handle stands for all its texels.
ByteSpan range_of(const Use& use) {
    return {use.start, use.start + (use.owner != nullptr && use.owner->array() != nullptr ? 1 : use.extent)};
}

Touch::Kind plain_kind(bool writes) {
    return writes ? Touch::Kind::Write : Touch::Kind::Read;
}

} // namespace

Footprint::Footprint(const Work& work) : calls_host(work.is(Operation::Kind::HostFunction)) {
    if (work.is(Operation::Kind::Kernel)) {
        add_launch(work);
    } else if (work.is(Operation::Kind::EventRecord)) {
        event = work.argument<CUevent>(0);
    } else if (work.is(Operation::Kind::Copy) && is_pitched(work)) {
        add_rows(work);
    } else if (work.has_memory()) {
        for (const Argument& argument : work.arguments) {
            if (has_range(argument)) {
                touches.push_back({range_of(argument), plain_kind(argument.writes)});
            }
        }
    }
    drop_allowed_races(touches);
    if (!kernel_ && !touches.empty()) {
        action_ = work.operation.describe(work);
    }
}

Touch::Kind Footprint::kind_of(std::size_t parameter, bool writes) const {
    return kernel_->facts[parameter].is_only_atomic ? Touch::Kind::Atomic : plain_kind(writes);
}

void Footprint::add_launch(const Work& work) {
    const Call call(work);
    if (call.is_empty()) {
        return;
    }
    kernel_ = KernelNotes::of(call.kernel);
    config_ = call.config;
    const auto given = call.arguments.first(std::min(call.arguments.size(), kernel_->parameters.size()));
    arguments_.assign(given.begin(), given.end());
    std::size_t bytes = 0;
    std::ranges::for_each(given, [&](const Argument& argument) { bytes += argument.size; });
    values_.resize(bytes);
    touches.reserve(given.size());
    std::byte* next = values_.data();
    for (std::uint16_t i = 0; Argument& argument : arguments_) {
        argument.address = std::memcpy(next, argument.address, argument.size);
        next += argument.size;
        if (has_range(argument) && kernel_->facts[i].access != bindings::MemoryAccess::None) {
            touches.push_back({range_of(argument), kind_of(i, argument.writes), i});
        }
        ++i;
    }
    std::ranges::for_each(work.fields, [&](const FieldUse& field) { add_field(field); });
    add_raw_pointers(work);
}

// A field that is not const is often only read, which shows if all its reaches are reads.
void Footprint::add_field(const FieldUse& field) {
    const bindings::MemoryAccess access = kernel_->facts[field.parameter].access;
    if (!has_range(field.use) || access == bindings::MemoryAccess::None) {
        return;
    }
    bool is_read = access == bindings::MemoryAccess::Read;
    bool is_written = false;
    for (const Reach& reach : kernel_->reaches) {
        (reach.writes ? is_written : is_read) |= reach.parameter == field.parameter && reach.field == field.offset;
    }
    // The arrays behind a table of pointers have no offset.
    const std::size_t offset = field.offset < arguments_[field.parameter].size ? field.offset : 0;
    touches.push_back({range_of(field.use), kind_of(field.parameter, is_written || (field.use.writes && !is_read)),
                       static_cast<std::uint16_t>(field.parameter), static_cast<std::uint16_t>(offset)});
}

// A raw pointer has no range, and its allocation would be too much: programs often give each stream a part of one.
void Footprint::add_raw_pointers(const Work& work) {
    const auto is_raw = [&](const Reach& reach) { return known_range(work, reach.parameter, reach.field) == nullptr; };
    if (std::ranges::any_of(kernel_->reaches, is_raw)) {
        kernel_->estimate_reaches(kernel_->numbers_of(config_, arguments_), [&](const Reach& reach, ByteSpan bytes) {
            if (is_raw(reach) && !bytes.empty()) {
                touches.push_back(
                    {bytes, kind_of(reach.parameter, reach.writes), reach.parameter, reach.field, &reach});
            }
        });
    }
    // With no reach to go by, only the byte that it points to counts.
    for (std::uint16_t i = 0; const Argument& argument : arguments_) {
        const bindings::MemoryAccess access = kernel_->facts[i].access;
        if (argument.extent == Use::unbounded && access != bindings::MemoryAccess::None &&
            std::ranges::count(kernel_->reaches, i, &Reach::parameter) == 0 &&
            (access != bindings::MemoryAccess::Unknown || !Call(work).may_be_end(i))) {
            touches.push_back({{argument.start, argument.start + 1}, kind_of(i, argument.writes), i});
        }
        ++i;
    }
}

// Row by row, since two windows that lie side by side share no byte.
void Footprint::add_rows(const Work& copy) {
    const auto rows = copy.argument<RowLayout>(3);
    for (const auto& [argument, end] : {std::pair(copy.arguments[0], rows.to), {copy.arguments[1], rows.from}}) {
        if (!has_range(argument)) {
            continue;
        }
        const Touch::Kind kind = plain_kind(argument.writes);
        if (end.pitch != 0 && argument.extent != rows.row_bytes * rows.height * rows.depth) {
            for (std::size_t row = 0; row < std::min(rows.height * rows.depth, most_rows); ++row) {
                const std::uintptr_t first =
                    argument.start + (row / rows.height * end.slice_rows + row % rows.height) * end.pitch;
                touches.push_back({{first, first + rows.row_bytes}, kind});
            }
        } else if (end.pitch != 0 || (end.x | end.y | end.z) == 0) {
            // Two windows of an array are sure to overlap only if both start at its corner.
            touches.push_back({range_of(argument), kind});
        }
    }
}

std::string Footprint::describe() const {
    return kernel_ ? launch_text(kernel_->label, kernel_->parameters, config_, arguments_) : action_;
}

std::string Footprint::through(const Touch& touch) const {
    return kernel_
               ? concat(" through '", name_at(kernel_->parameters[touch.argument], touch.argument, touch.field), "'")
               : "";
}

std::vector<ByteSpan> Footprint::confirm(const Touch& touch) const {
    if (touch.estimate_of == nullptr) {
        return {touch.bytes};
    }
    std::vector<ByteSpan> parts = kernel_->confirm(kernel_->numbers_of(config_, arguments_), *touch.estimate_of);
    std::ranges::for_each(parts, [&](ByteSpan& part) { part = part.shared_with(touch.bytes); });
    return parts;
}

} // namespace cubind::detail
