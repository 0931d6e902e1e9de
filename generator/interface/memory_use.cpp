#include "interface/memory_use.hpp"

#include "support/text.hpp"

namespace cubind::generator {
namespace {

using bindings::MemoryAccess;

/// These start with the pointer to their elements.
bool is_standard_view(const Declaration& declaration) {
    return declaration.kind == Declaration::Kind::Included && contains(split("mdspan span", " "), declaration.name) &&
           declaration.template_arguments && !declaration.template_arguments->empty();
}

class FieldFinder {
public:
    explicit FieldFinder(const Declarations& declarations) : declarations_(declarations) {}

    void add(const Type& given, const std::string& path, std::size_t offset, std::size_t size) {
        const Type& type = underlying(given);
        const Declaration* declared = type.kind == Type::Kind::Declared ? &declarations_.at(type.name) : nullptr;
        if (declared != nullptr && is_device_span(*declared)) {
            found.push_back({path, offset, &type});
        } else if (declared != nullptr && declared->template_arguments && is_standard_view(*declared)) {
            found.push_back(pointer_field(path, offset, underlying(declared->template_arguments->front())));
        } else if (type.kind == Type::Kind::Pointer && !path.empty() && pointers_ < most_pointers) {
            ++pointers_;
            found.push_back(pointer_field(path, offset, underlying(type.parts[0])));
        } else if (type.kind == Type::Kind::Array) {
            // An element that adds nothing shows that the later ones would not either.
            for (std::size_t i = 0, before = ~found.size(); i < type.extent && before != found.size(); ++i) {
                before = found.size();
                add(type.parts[0], concat(path, "[", i, "]"), offset + i * (size / type.extent), size / type.extent);
            }
        } else if (declared != nullptr && declared->enum_base.name.empty()) {
            add(declared->record, path, offset);
        } else if (!type.name.empty() && type.name != "float" && type.name != "double" && integers_ < most_integers) {
            ++integers_;
            found.push_back({path, offset});
        }
    }

    void add(const Record& record, const std::string& path, std::size_t offset) {
        for (std::size_t i = 0; i < record.base_offsets.size(); ++i) {
            if (const std::optional<std::size_t> base = record.base_offsets[i]) {
                add(record.bases.at(i), path, offset + *base, 0);
            }
        }
        for (const Field& field : record.is_union ? std::span<const Field>() : record.fields) {
            if (!field.anonymous.empty()) {
                add(field.anonymous.front(), path, offset + field.bit_offset / 8);
            } else if (!field.name.empty() && !field.bit_width) {
                add(field.type, concat(path, ".", field.name), offset + field.bit_offset / 8, field.size);
            }
        }
    }

    std::vector<InnerField> found;

private:
    static constexpr std::size_t most_integers = 48;
    static constexpr std::size_t most_pointers = 256;

    /// The host may have no name for a struct that a private member points to, so its size is given as a number.
    [[nodiscard]] InnerField pointer_field(const std::string& path, std::size_t offset, const Type& element) const {
        InnerField field{.path = path, .offset = offset, .pointee = &element};
        if (element.kind == Type::Kind::Declared) {
            field.element_size = std::to_string(declarations_.at(element.name).record.size);
        } else if (element.kind == Type::Kind::Pointer) {
            field.element_size = "sizeof(void*)";
        } else if (element.kind == Type::Kind::Builtin && element.name != "void") {
            field.element_size = concat("sizeof(", element.name, ")");
        }
        return field;
    }

    const Declarations& declarations_;
    std::size_t integers_ = 0;
    std::size_t pointers_ = 0;
};

} // namespace

std::string_view MemoryUse::access_name() const {
    return access == MemoryAccess::None ? "none" : (access == MemoryAccess::Read ? "read" : "write");
}

const Type* memory_element(const Type& type, const Declarations& declarations) {
    if (type.kind == Type::Kind::Declared) {
        const Declaration& declaration = declarations.at(type.name);
        return is_device_span(declaration) && declaration.template_arguments ? declaration.template_arguments->data()
                                                                             : nullptr;
    }
    return type.kind == Type::Kind::Pointer && type.parts[0].kind != Type::Kind::Function ? type.parts.data() : nullptr;
}

std::optional<MemoryUse> memory_use(const Interface& interface, const std::vector<Image>& images, std::size_t kernel,
                                    std::size_t parameter) {
    const Type* element =
        memory_element(underlying(interface.kernels[kernel].parameters[parameter].type), interface.declarations);
    if (element == nullptr || images.empty()) {
        return std::nullopt;
    }
    while (element->kind == Type::Kind::Array && !element->is_const) {
        element = element->parts.data();
    }
    const MemoryAccess by_type =
        element->is_const || underlying(*element).is_const ? MemoryAccess::Read : MemoryAccess::Write;
    MemoryUse use;
    for (const Image& image : images) {
        if (image.symbols[kernel].empty()) {
            continue;
        }
        const analysis::Facts& facts = image.facts[kernel];
        const MemoryAccess access =
            parameter < facts.parameters.size() ? facts.parameters[parameter].access : MemoryAccess::Unknown;
        use.access = std::max(use.access, access == MemoryAccess::Unknown ? by_type : access);
        use.is_length_checked =
            use.is_length_checked && std::ranges::any_of(facts.reaches, [&](const bindings::Reach& reach) {
                return reach.memory == bindings::Reach::Memory::Argument && reach.parameter == parameter &&
                       reach.field == 0;
            });
    }
    return use;
}

std::vector<InnerField> inner_fields(const Type& type, const Declarations& declarations) {
    FieldFinder finder(declarations);
    finder.add(type, "", 0, 0);
    std::erase_if(finder.found,
                  [](const InnerField& field) { return field.path.empty() && field.element_size == "0"; });
    return std::move(finder.found);
}

bool follows_only_spans(const Kernel& kernel, const Declarations& declarations) {
    const auto has_only_spans = [&](const Parameter& parameter) {
        const auto listed = std::ranges::count_if(inner_fields(parameter.type, declarations),
                                                  [](const InnerField& field) { return field.span != nullptr; });
        return parameter.only_spans != 0 && parameter.only_spans == static_cast<std::size_t>(listed);
    };
    return std::ranges::any_of(kernel.parameters, &Parameter::reaches_further) &&
           std::ranges::all_of(kernel.parameters,
                               [&](const Parameter& each) { return !each.reaches_further || has_only_spans(each); });
}

} // namespace cubind::generator
