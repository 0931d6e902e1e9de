#include "facts.hpp"

#include "core/text.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace cubind::python {
namespace {

using bindings::MemoryAccess;

template <class Row>
std::vector<Row> read_rows(nb::handle described) {
    std::vector<Row> rows;
    for (const nb::handle numbers : described) {
        std::size_t next = 0;
        const auto read = [&]<class T>(T& number) {
            // A folder has none of the members that were added after it was made.
            if (next < nb::len(numbers)) {
                number = static_cast<T>(nb::cast<std::int64_t>(nb::int_(numbers[next++])));
            }
        };
        std::apply([&](auto&... members) { (read(members), ...); }, analysis::numbers_of(rows.emplace_back()));
    }
    return rows;
}

} // namespace

std::string_view element_name_of(const Type& pointer) {
    static const std::vector<std::pair<DlpackType, std::string_view>> names{
        {{DlpackType::Float, 32}, "float"},       {{DlpackType::Float, 64}, "double"},
        {{DlpackType::Float, 16}, "__half"},      {{DlpackType::Bfloat, 16}, "__nv_bfloat16"},
        {{DlpackType::E4m3, 8}, "__nv_fp8_e4m3"}, {{DlpackType::E5m2, 8}, "__nv_fp8_e5m2"},
        {{DlpackType::Int, 64}, "int64_t"},       {{DlpackType::UInt, 64}, "uint64_t"},
        {{DlpackType::Int, 32}, "int"},           {{DlpackType::UInt, 32}, "unsigned"},
        {{DlpackType::Int, 16}, "int16_t"},       {{DlpackType::UInt, 16}, "uint16_t"},
        {{DlpackType::Int, 8}, "int8_t"},         {{DlpackType::Bool, 8}, "bool"}};
    for (const auto& [dtype, name] : names) {
        if (std::ranges::count(pointer.dtypes, dtype) != 0) {
            return name;
        }
    }
    // Bytes are also how an array of structs is given.
    return pointer.element_size == 1 && !pointer.dtypes.empty() ? "uint8_t" : "void";
}

CodeFacts::CodeFacts(const nb::dict& description) {
    for (const auto& [architecture, kernels] : nb::cast<nb::dict>(description.attr("get")("facts", nb::dict()))) {
        std::vector<bindings::KernelFacts>& views = by_architecture_[nb::cast<std::string>(architecture)];
        for (const nb::handle kernel : kernels) {
            analysis::Facts& facts = owned_[nb::cast<std::string>(architecture)].emplace_back(analysis::Facts{
                nb::cast<bool>(kernel["waits"]), nb::cast<bool>(kernel["uses_variables"]),
                read_rows<bindings::ParameterFacts>(kernel["parameters"]), read_rows<bindings::Step>(kernel["steps"]),
                read_rows<bindings::Reach>(kernel["reaches"])});
            for (std::size_t i = 0; i < facts.reaches.size(); ++i) {
                const nb::object row = kernel["reaches"][i];
                facts.reaches[i].array = facts.keep(nb::cast<std::string>(row[nb::len(row) - 1]));
            }
            facts.has_unbounded_stack = nb::cast<bool>(kernel.attr("get")("has_unbounded_stack", false));
            facts.written_words =
                nb::cast<decltype(facts.written_words)>(kernel.attr("get")("written_words", nb::list()));
            views.push_back(facts.view());
        }
        views.resize(nb::len(nb::object(description["kernels"])));
    }
}

const bindings::KernelFacts* CodeFacts::of_image(const std::string& architecture) const {
    const auto found = by_architecture_.find(architecture);
    return found != by_architecture_.end() ? found->second.data() : nullptr;
}

MemoryAccess CodeFacts::access(std::size_t kernel, std::size_t parameter, nb::handle architectures) const {
    bool is_unknown = false;
    MemoryAccess most = MemoryAccess::None;
    for (const nb::handle architecture : architectures) {
        const bindings::KernelFacts* all = of_image(nb::cast<std::string>(architecture));
        const bool is_told = all != nullptr && parameter < all[kernel].parameters.count;
        const MemoryAccess access = is_told ? all[kernel].parameters[parameter].access : MemoryAccess::Unknown;
        is_unknown = is_unknown || access >= MemoryAccess::Unknown;
        most = access < MemoryAccess::Unknown ? std::max(most, access) : most;
    }
    return is_unknown && most != MemoryAccess::Write ? MemoryAccess::Unknown : most;
}

std::optional<std::vector<std::size_t>> CodeFacts::written_words(std::size_t kernel, std::size_t parameter,
                                                                 nb::handle architectures) const {
    std::vector<std::size_t> all;
    for (const nb::handle architecture : architectures) {
        const auto image = owned_.find(nb::cast<std::string>(architecture));
        if (image == owned_.end() || kernel >= image->second.size() ||
            parameter >= image->second[kernel].written_words.size()) {
            return std::nullopt;
        }
        const std::optional<std::vector<std::size_t>>& words = image->second[kernel].written_words[parameter];
        if (!words) {
            return std::nullopt;
        }
        all.insert(all.end(), words->begin(), words->end());
    }
    return all;
}

bool CodeFacts::uses_variables(std::size_t kernel, nb::handle architectures) const {
    for (const nb::handle architecture : architectures) {
        const bindings::KernelFacts* all = of_image(nb::cast<std::string>(architecture));
        if (all == nullptr || all[kernel].uses_variables) {
            return true;
        }
    }
    return false;
}

void CodeFacts::add_fields(const Type& type, const std::string& path, std::size_t offset,
                           std::vector<FieldInfo>& fields) {
    using enum Type::Kind;
    constexpr std::size_t most_elements = 64;
    if (type.kind == Array) {
        for (std::size_t i = 0; i < std::min(type.count, most_elements); ++i) {
            add_fields(*type.element, detail::concat(path, "[", i, "]"), offset + i * type.element->size, fields);
        }
    } else if (type.kind == View) {
        fields.push_back({paths_.emplace_back(path), offset, type.element->element_size, false, type.element->is_const,
                          element_name_of(*type.element)});
        std::size_t next = offset + sizeof(void*);
        const auto add_number = [&](const char* name, std::size_t axis) {
            fields.push_back({paths_.emplace_back(detail::concat(path, name, "(", axis, ")")), next, 0});
            next += type.view.index->size;
        };
        for (std::size_t axis = 0; axis < type.view.extents.size(); ++axis) {
            if (!type.view.extents[axis]) {
                add_number(".extent", axis);
            }
        }
        for (std::size_t axis = 0; type.view.order == ViewLayout::Order::Strided && axis < type.view.extents.size();
             ++axis) {
            add_number(".stride", axis);
        }
    } else if (type.kind == Struct) {
        for (const Member& field : type.fields) {
            if (field.bit_width == 0) {
                add_fields(*field.type, detail::concat(path, ".", field.name), offset + field.bit_offset / 8, fields);
            }
        }
    } else if (!path.empty() && type.kind != Float && type.kind != Bfloat && type.kind != Bytes) {
        // No field counts as a span, since each launch tells the ranges of the arrays that it was given.
        fields.push_back({paths_.emplace_back(path), offset,
                          type.kind == Pointer || type.kind == Span ? type.element_size : 0, false, type.is_const,
                          element_name_of(type)});
    }
}

std::span<const FieldInfo> CodeFacts::fields_of(const Type& type) {
    const auto [entry, is_new] = fields_.try_emplace(&type);
    if (is_new) {
        add_fields(type, "", 0, entry->second);
    }
    return entry->second;
}

} // namespace cubind::python
