#include "tune/written_memory.hpp"

#include "debug/float_format.hpp"
#include "memory/copy.hpp"
#include "module/module_state.hpp"
#include "tune/compare.hpp"

#include <cubind/pitched.hpp>

#include <algorithm>
#include <set>

namespace cubind::detail {
namespace {

/// All of the allocation that an address is in. It is empty if the driver does not know the address.
Region allocation_at(std::uintptr_t address, Ref<Object>& owner) {
    if (const Ref<Allocation> found = allocation_in({address, address})) {
        owner = Ref<Object>(found.get());
        return {found->range.first, found->range.last - found->range.first + 1, 1, found.get()};
    }
    const auto [start, bytes] = allocation_around(address);
    return {start, bytes};
}

void add_use(WrittenRanges& ranges, const Use& use, WrittenRange range) {
    range.owner = Ref<Object>(use.owner);
    range.memory = use.extent == Use::unbounded ? allocation_at(use.start, range.owner)
                                                : Region{use.start, use.extent, 1, use.owner};
    if (const Block* array = use.owner != nullptr ? use.owner->array() : nullptr) {
        range.array = *array;
    }
    for (WrittenRange& earlier : ranges) {
        earlier.is_output = earlier.overlaps(range.memory) ? use.writes : earlier.is_output;
    }
    const auto same = std::ranges::find_if(ranges, [&](const WrittenRange& earlier) {
        return earlier.memory.address == range.memory.address && earlier.memory.count == range.memory.count;
    });
    if (same == ranges.end() && use.writes && range.memory.count != 0) {
        ranges.push_back(std::move(range));
    } else if (same != ranges.end() && use.writes && (range.type || !same->type)) {
        *same = std::move(range);
    }
}

/// The memory behind one argument. `kernel` is null for other work.
std::vector<Use> uses_of(const Work& work, std::size_t index, const Kernel* kernel) {
    const Argument& argument = work.arguments[index];
    std::vector<Use> uses;
    std::set<std::size_t> known_offsets;
    for (const FieldUse& field : work.fields) {
        if (field.parameter == index) {
            uses.push_back(field.use);
            known_offsets.insert(field.offset);
        }
    }
    if (argument.extent != 0) {
        uses.push_back(argument);
        return uses;
    }
    // Any other word of a struct may be a pointer. Those that are no address of the driver's give an empty range.
    const std::size_t words =
        kernel != nullptr && kernel->info().may_follow_pointers ? argument.size / sizeof(void*) : 0;
    for (std::size_t i = 0; i < words; ++i) {
        const Use use{.start = word_at(argument, i * sizeof(void*)), .extent = Use::unbounded, .writes = true};
        if (use.start != 0 && !known_offsets.contains(i * sizeof(void*))) {
            uses.push_back(use);
        }
    }
    return uses;
}

/// Of the elements at `start`, if the parameter or one of its fields points there.
std::optional<DType> type_at(const ParameterInfo& parameter, const Argument& argument, std::uintptr_t start) {
    const auto type_named = [](std::string_view name) {
        const std::optional<DType> type = element_type(name);
        return type ? type : floats_of(name);
    };
    if (argument.extent != 0) {
        return start == argument.start ? type_named(parameter.id.name) : std::nullopt;
    }
    for (const FieldInfo& field : parameter.fields) {
        if (field.element_size != 0 && word_at(argument, field.offset) == start) {
            return type_named(field.element);
        }
    }
    return std::nullopt;
}

/// They are put back but not compared, since a kernel may keep a counter or a ticket in one.
void add_variables(WrittenRanges& ranges, ModuleState& module) {
    for (const DeviceSpan<std::byte>& variable : module.writable_variables()) {
        const Region memory{reinterpret_cast<std::uintptr_t>(variable.data()), variable.size()};
        if (std::ranges::none_of(ranges, [&](const WrittenRange& range) {
                return range.memory.address == memory.address && range.memory.count == memory.count;
            })) {
            ranges.push_back({.memory = memory, .is_output = false, .module = Ref<Object>(&module)});
        }
    }
}

Region host_region(const std::string& bytes, std::size_t element_size) {
    return {reinterpret_cast<std::uintptr_t>(bytes.data()), bytes.size() / element_size, element_size, nullptr, true};
}

} // namespace

bool WrittenRange::overlaps(const Region& other) const noexcept {
    return memory.address < other.address + other.count && other.address < memory.address + memory.count;
}

void add_written(WrittenRanges& ranges, const Work& work) {
    if (!work.has_memory()) {
        return;
    }
    auto* kernel = work.is(Operation::Kind::Kernel) ? static_cast<Kernel*>(&work.operation) : nullptr;
    if (kernel != nullptr && kernel->unseen != Unseen::Nothing) {
        add_variables(ranges, kernel->module());
    }
    // Reads come first, so that memory which is updated in place ends up as an output.
    for (const bool writes : {false, true}) {
        for (std::size_t i = 0; i < work.arguments.size(); ++i) {
            WrittenRange range{.memory = {}, .module = Ref<Object>(work.resource)};
            if (kernel == nullptr) {
                range.label = concat("the memory written by '", work.action(), "'");
            } else if (i < kernel->info().parameters.size()) {
                range.label = concat(kernel->parameter_label(i), " of ", kernel->label());
            } else {
                continue; // What a checked module adds.
            }
            for (const Use& use : uses_of(work, i, kernel)) {
                if (use.writes == writes) {
                    range.type = kernel != nullptr ? type_at(kernel->info().parameters[i], work.arguments[i], use.start)
                                                   : std::nullopt;
                    add_use(ranges, use, range);
                }
            }
        }
    }
}

std::string SavedRanges::read(const WrittenRange& range) const {
    if (range.array) {
        std::string bytes(range.array->extent.count() * range.array->memory.element_size, '\0');
        download(bytes.data(), *range.array, &stream_);
        return bytes;
    }
    std::string bytes(range.memory.count, '\0');
    copy_on(context_, host_region(bytes, 1), range.memory, stream_);
    return bytes;
}

auto SavedRanges::find(const WrittenRange& range) const -> const Saved* {
    const auto found = std::ranges::find_if(saved_, [&](const Saved& saved) {
        return saved.range.memory.address == range.memory.address && saved.range.memory.count == range.memory.count;
    });
    return found != saved_.end() ? &*found : nullptr;
}

void SavedRanges::save(const WrittenRanges& ranges) {
    for (const WrittenRange& range : ranges) {
        if (find(range) == nullptr) {
            saved_.push_back({range, read(range)});
        }
    }
}

void SavedRanges::restore() const {
    const Queue queue = stream_;
    for (const auto& [range, bytes] : saved_) {
        if (range.array) {
            const Region rows = host_region(bytes, range.array->memory.element_size);
            copy(*range.array, Block::packed(rows, range.array->extent), &queue);
        } else {
            copy_on(context_, range.memory, host_region(bytes, 1), queue);
        }
    }
    stream_.synchronize();
}

std::string SavedRanges::difference(const WrittenRanges& written, const SavedRanges& before,
                                    std::optional<double> tolerance) const {
    // A candidate may have buffers of its own in place of the first one's, which it then rightly leaves alone.
    std::vector<const WrittenRange*> own_outputs;
    for (const WrittenRange& range : written) {
        if (range.is_output &&
            std::ranges::none_of(saved_, [&](const Saved& saved) { return range.overlaps(saved.range.memory); })) {
            own_outputs.push_back(&range);
        }
    }
    const auto is_shared = [&](const Saved& saved) {
        return saved.range.is_output && std::ranges::any_of(written, [&](const WrittenRange& range) {
                   return range.overlaps(saved.range.memory);
               });
    };
    // If it shares no output, each of its own is held against the first one's next output of that size.
    const bool pairs_outputs = !own_outputs.empty() && std::ranges::none_of(saved_, is_shared);
    const bool is_all_shared = own_outputs.empty();
    for (const Saved& saved : saved_) {
        const auto own = std::ranges::find(own_outputs, saved.range.memory.count,
                                           [](const WrittenRange* range) { return range->memory.count; });
        std::string actual = saved.bytes;
        if (saved.range.is_output && (is_all_shared || is_shared(saved))) {
            actual = read(saved.range);
        } else if (saved.range.is_output && pairs_outputs && own != own_outputs.end()) {
            actual = read(**own);
            take_unwritten(actual, before.find(**own)->bytes, saved, before.find(saved.range)->bytes);
            own_outputs.erase(own);
        }
        if (const std::string found = first_difference(saved.bytes, actual, saved.range.type, tolerance);
            !found.empty()) {
            return concat("in ", saved.range.label, ", ", found);
        }
    }
    return {};
}

void SavedRanges::take_unwritten(std::string& actual, std::string_view actual_before, const Saved& expected,
                                 std::string_view expected_before) {
    const std::size_t size = expected.range.type ? size_of(*expected.range.type) : 1;
    for (std::size_t at = 0; at < std::min(actual.size(), expected.bytes.size()); at += size) {
        if (actual.compare(at, size, actual_before.substr(at, size)) == 0 &&
            expected.bytes.compare(at, size, expected_before.substr(at, size)) == 0) {
            actual.replace(at, size, expected.bytes, at, size);
        }
    }
}

} // namespace cubind::detail
