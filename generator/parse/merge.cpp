#include "parse/merge.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

Failure disagreement(const Place& place, const std::string& subject, const std::string& name,
                     const std::vector<std::string>& older, const std::string& was, const std::string& newer,
                     const std::string& is) {
    return {place,
            subject + " differs between architectures, so one binding cannot serve them all",
            {fmt::format("on {} it is {}", join(older, ", "), was), fmt::format("on {} it is {}", newer, is),
             fmt::format("make them agree, bind a module for each, or leave it out with the export '!{}'", name)}};
}

/// The error for the first type that one kernel, constant or variable leads to and that differs. Empty if none does.
std::string layout_error(const Interface& whole, const Interface& part, const std::vector<const Type*>& types,
                         const std::string& user, const std::string& name, const Place& place) {
    for (const std::string& key : reachable(types, part.declarations)) {
        const auto older = whole.declarations.find(key);
        if (older != whole.declarations.end() && older->second != part.declarations.at(key)) {
            return disagreement(place, fmt::format("the type '{}' of {} '{}'", older->second.name, user, name), name,
                                whole.architectures, describe_layout(older->second), part.architectures[0],
                                describe_layout(part.declarations.at(key)))
                .what();
        }
    }
    return {};
}

/// Turns each pointer to one of these types into a pointer to `void`.
void forget_outlined(Declarations& declarations, const std::set<std::string>& keys) {
    for (auto& [key, declaration] : declarations) {
        for (Field& field : declaration.record.fields) {
            if (!keys.contains(innermost(field.outline).name)) {
                continue;
            }
            Type* forgotten = &field.outline;
            for (Type* part = forgotten; !part->parts.empty(); part = part->parts.data()) {
                forgotten = part->kind == Type::Kind::Pointer ? part->parts.data() : forgotten;
            }
            *forgotten = forgotten == &field.outline ? Type{} : Type{.name = "void"};
        }
    }
}

/// A pointee that only the kernels define may differ between architectures, and then has no one layout to assert.
void forget_varying(Interface& whole, Interface& part) {
    std::set<std::string> varying;
    for (const auto& [key, declaration] : part.declarations) {
        const auto older = whole.declarations.find(key);
        if (declaration.may_be_for_device && older != whole.declarations.end() && older->second != declaration) {
            varying.insert(key);
        }
    }
    forget_outlined(whole.declarations, varying);
    forget_outlined(part.declarations, varying);
    // So that it differs from every later architecture's too.
    for (const std::string& key : varying) {
        whole.declarations.at(key).record = {};
    }
}

void merge_declarations(Interface& whole, Interface& part) {
    forget_varying(whole, part);
    const std::vector<std::string> keys = reachable(bound_types(part), part.declarations);
    const bool agree = std::all_of(keys.begin(), keys.end(), [&](const std::string& key) {
        return whole.declarations.emplace(key, part.declarations.at(key)).first->second == part.declarations.at(key);
    });
    if (agree) {
        return;
    }
    // Every user is reported, so that one more attempt can do without them all.
    std::string errors;
    for (const Kernel& kernel : part.kernels) {
        errors += layout_error(whole, part, types_of(kernel), "kernel", kernel.source_name, kernel.place);
    }
    for (const Constant& constant : part.constants) {
        errors += layout_error(whole, part, {&constant.type}, "constant", constant.source_name, constant.place);
    }
    for (const Global& global : part.globals) {
        errors += layout_error(whole, part, {&global.type}, "variable", global.source_name, global.place);
    }
    if (!errors.empty()) {
        throw Failure(errors);
    }
}

void merge_kernels(Interface& whole, Interface& part) {
    const std::string& architecture = part.architectures[0];
    std::map<std::pair<std::string, std::string>, std::size_t> index;
    for (std::size_t i = 0; i < whole.kernels.size(); ++i) {
        index[{whole.kernels[i].name, whole.kernels[i].source_name}] = i;
    }
    for (Kernel& kernel : part.kernels) {
        const auto [entry, is_new] = index.try_emplace({kernel.name, kernel.source_name}, whole.kernels.size());
        if (is_new) {
            kernel.architectures = {architecture};
            whole.kernels.push_back(std::move(kernel));
            continue;
        }
        Kernel& older = whole.kernels[entry->second];
        const auto same_type = [&](const Parameter& left, const Parameter& right) {
            return device_spelling(left.type, whole.declarations) == device_spelling(right.type, whole.declarations);
        };
        if (!std::equal(older.parameters.begin(), older.parameters.end(), kernel.parameters.begin(),
                        kernel.parameters.end(), same_type)) {
            throw disagreement(kernel.place, fmt::format("the signature of kernel '{}'", kernel.source_name),
                               kernel.source_name, older.architectures, readable_signature(older), architecture,
                               readable_signature(kernel));
        }
        for (std::size_t i = 0; i < older.parameters.size(); ++i) {
            if (older.parameters[i].default_value != kernel.parameters[i].default_value) {
                older.parameters[i].default_value.clear();
            }
            older.parameters[i].reaches_further |= kernel.parameters[i].reaches_further;
            if (older.parameters[i].only_spans != kernel.parameters[i].only_spans) {
                older.parameters[i].only_spans = 0;
            }
        }
        auto& instance = older.instance;
        if (const auto& other = kernel.instance; instance && other && instance->arguments == other->arguments) {
            instance->fewest = std::max(instance->fewest, other->fewest);
        } else if (older.instance || kernel.instance) {
            throw Failure(kernel.place,
                          fmt::format("'{}' is not the same instance on every architecture", kernel.source_name),
                          {"give its export an alias"});
        }
        if (older.plain_symbol != kernel.plain_symbol) {
            older.plain_symbol.clear();
        }
        if (!contains(older.architectures, architecture)) {
            older.architectures.push_back(architecture);
        }
    }
}

void merge_globals(Interface& whole, Interface& part) {
    for (Global& global : part.globals) {
        auto older = std::find_if(whole.globals.begin(), whole.globals.end(),
                                  [&](const Global& each) { return each.source_name == global.source_name; });
        if (older == whole.globals.end()) {
            older = whole.globals.insert(older, std::move(global));
        } else if (older->type != global.type) {
            throw disagreement(global.place, fmt::format("the type of variable '{}'", global.source_name),
                               global.source_name, older->architectures, readable(older->type), part.architectures[0],
                               readable(global.type));
        }
        older->architectures.push_back(part.architectures[0]);
    }
}

void merge_constants(Interface& whole, Interface& part) {
    for (Constant& constant : part.constants) {
        auto older = std::ranges::find(whole.constants, constant.source_name, &Constant::source_name);
        if (older == whole.constants.end()) {
            older = whole.constants.insert(older, std::move(constant));
        } else if (older->type != constant.type || older->value != constant.value) {
            throw disagreement(constant.place, fmt::format("the constant '{}'", constant.source_name),
                               constant.source_name, older->architectures, readable(older->type, older->value),
                               part.architectures[0], readable(constant.type, constant.value));
        }
        older->architectures.push_back(part.architectures[0]);
    }
}

} // namespace

void add_notes(Interface& whole, const Interface& part) {
    for (const Template& each : part.templates) {
        if (std::ranges::find(whole.templates, each.key, &Template::key) == whole.templates.end()) {
            whole.templates.push_back(each);
        }
    }
    std::set<std::string> skipped;
    for (const Skipped& entry : whole.skipped) {
        skipped.insert(entry.name);
    }
    std::copy_if(part.skipped.begin(), part.skipped.end(), std::back_inserter(whole.skipped),
                 [&](const Skipped& entry) { return !skipped.contains(entry.name); });
    whole.warnings.insert(whole.warnings.end(), part.warnings.begin(), part.warnings.end());
    whole.seen_kernels.insert(whole.seen_kernels.end(), part.seen_kernels.begin(), part.seen_kernels.end());
    whole.static_members.insert(part.static_members.begin(), part.static_members.end());
    for (std::size_t i = 0; i < part.matched_exports.size(); ++i) {
        whole.matched_exports[i] = whole.matched_exports[i] || part.matched_exports[i];
    }
}

void merge(Interface& whole, Interface part) {
    merge_declarations(whole, part);
    merge_kernels(whole, part);
    merge_globals(whole, part);
    merge_constants(whole, part);
    add_notes(whole, part);
    whole.typedefs.merge(part.typedefs);
    std::ranges::move(part.linked_names, std::back_inserter(whole.linked_names));
    std::ranges::move(part.undefined_variables, std::back_inserter(whole.undefined_variables));
    whole.architectures.push_back(part.architectures[0]);
}

} // namespace cubind::generator
