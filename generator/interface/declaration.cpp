#include "interface/declaration.hpp"

#include "interface/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <array>
#include <deque>
#include <set>

namespace cubind::generator {
namespace {

/// Whether an instance needs its template arguments complete. Views do not, and a struct may hold a view of itself.
bool needs_complete_arguments(const Declaration& declaration) {
    constexpr std::array views{"DeviceSpan", "span", "mdspan", "atomic_ref", "device_ptr"};
    return declaration.kind == Declaration::Kind::Included && !contains(views, declaration.name);
}

class DependencyOrder {
public:
    explicit DependencyOrder(const Declarations& declarations) : declarations_(declarations) {}

    std::vector<std::string> from(const std::vector<const Type*>& roots) {
        for (const Type* root : roots) {
            visit(*root, true);
            while (!later_.empty()) {
                const Type* next = later_.front();
                later_.pop_front();
                visit(*next, true);
            }
        }
        return std::move(order_);
    }

private:
    void visit(const Type& type, bool needed_now) {
        if (type.kind != Type::Kind::Declared) {
            // An array's element must be complete, even behind a pointer.
            const bool is_indirect = type.kind == Type::Kind::Pointer || type.kind == Type::Kind::Function;
            for (const Type& part : type.parts) {
                visit(part, type.kind == Type::Kind::Array || (needed_now && !is_indirect));
            }
        } else if (!needed_now) {
            later_.push_back(&type);
        } else if (seen_.insert(type.name).second) {
            visit_declaration(declarations_.at(type.name));
            order_.push_back(type.name);
        }
    }

    void visit_declaration(const Declaration& declaration) {
        const std::size_t argument_count = declaration.template_arguments ? declaration.template_arguments->size() : 0;
        const std::vector<const Type*> types = types_in(declaration);
        for (std::size_t i = 0; i < types.size(); ++i) {
            visit(*types[i], i >= argument_count || needs_complete_arguments(declaration));
        }
    }

    const Declarations& declarations_;
    std::set<std::string> seen_;
    std::deque<const Type*> later_;
    std::vector<std::string> order_;
};

void add_field_types(const Record& record, std::vector<const Type*>& types) {
    for (const Field& field : record.fields) {
        types.push_back(field.outline != Type{} ? &field.outline : &field.type);
        for (const Record& inner : field.anonymous) {
            add_field_types(inner, types);
        }
    }
}

} // namespace

// Each needs the other, which crashes Clang if they are defaulted in the header.
bool Field::operator==(const Field&) const = default;
bool Record::operator==(const Record&) const = default;

std::string device_spelling(const Type& type, const Declarations& declarations, const std::string& declarator) {
    const auto name_of = [&](const Type& named) -> std::string {
        if (named.kind == Type::Kind::Alias) {
            // The alias itself may be visible only in `std`. This wraps it so that qualifiers apply to the whole.
            const std::string inner = device_spelling(named.parts[0], declarations);
            return named.parts[0].parts.empty() ? inner : fmt::format("cubind_type<{}>", inner);
        }
        if (named.kind == Type::Kind::Value) {
            return fmt::format("static_cast<{}>({})", device_spelling(named.parts[0], declarations),
                               integer_literal(named.name));
        }
        const std::string& keyword = declarations.at(named.name).keyword;
        return keyword.empty() ? named.name : keyword + " " + named.name;
    };
    return spell(type, name_of, declarator, true);
}

std::vector<std::string> reachable(const std::vector<const Type*>& roots, const Declarations& declarations) {
    return DependencyOrder(declarations).from(roots);
}

std::vector<NamedField> named_fields(const Record& record) {
    std::vector<NamedField> named;
    for (const Field& field : record.fields) {
        if (!field.name.empty()) {
            named.push_back({&field, field.bit_offset});
        }
        for (const Record& inner : field.anonymous) {
            for (const NamedField& member : named_fields(inner)) {
                named.push_back({member.field, field.bit_offset + member.bit_offset});
            }
        }
    }
    return named;
}

bool has_bit_fields(const Record& record) {
    return std::ranges::any_of(named_fields(record),
                               [](const NamedField& named) { return named.field->bit_width.has_value(); });
}

std::vector<const Type*> types_in(const Declaration& declaration) {
    std::vector<const Type*> types;
    if (declaration.template_arguments) {
        for (const Type& argument : *declaration.template_arguments) {
            types.push_back(&argument);
        }
    }
    for (const Type& base : declaration.record.bases) {
        types.push_back(&base);
    }
    add_field_types(declaration.record, types);
    for (const std::vector<Type>* list : {&declaration.reached, &declaration.accessor_types}) {
        for (const Type& type : *list) {
            types.push_back(&type);
        }
    }
    return types;
}

std::size_t source_alignment(const Declaration& declaration) {
    return declaration.typedef_alignment != 0 ? declaration.typedef_alignment : declaration.record.alignment;
}

bool is_from_host_headers(const Declaration& declaration) {
    return declaration.kind == Declaration::Kind::Included && declaration.header.starts_with('"');
}

std::string describe_layout(const Declaration& declaration) {
    std::vector<std::string> parts;
    for (const auto& [field, bit_offset] : named_fields(declaration.record)) {
        parts.push_back(fmt::format("{} at {}", trim(readable(field->type, field->name)), bit_offset / 8));
    }
    for (const Enumerator& enumerator : declaration.enumerators) {
        parts.push_back(enumerator.name + " = " + enumerator.value);
    }
    return fmt::format("{} bytes aligned to {}{}{}", declaration.record.size, declaration.record.alignment,
                       parts.empty() ? "" : ": ", join(parts, ", "));
}

bool is_device_span(const Declaration& declaration) {
    return declaration.kind == Declaration::Kind::Included && declaration.name == "DeviceSpan" &&
           declaration.scope == std::vector<std::string>{"cubind"};
}

} // namespace cubind::generator
