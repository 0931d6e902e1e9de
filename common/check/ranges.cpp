#include "common/check/ranges.hpp"

#include "common/check/device_code.hpp"
#include "common/symbols.hpp"

#include <cstddef>

namespace cubind::checking {
namespace {

using common::concat;

std::string suffix_of(std::size_t value) {
    return concat("_v", value);
}

void copy_range(Lines& out, const std::string& from, const std::string& to, const std::string& guard) {
    out.add(guard, "mov.b64 %cubind_start", to, ", %cubind_start", from, "; ", guard, "mov.b64 %cubind_size", to,
            ", %cubind_size", from, "; ", guard, "mov.b32 %cubind_holder", to, ", %cubind_holder", from, ";");
}

} // namespace

const Origin* Ranges::fixed_origin(std::size_t value) const {
    const Origin* origin = trace_.only_origin(value);
    return origin != nullptr && origin->kind != Origin::Kind::Loaded ? origin : nullptr;
}

void Ranges::need(std::size_t value) {
    for (std::vector unvisited{value}; !unvisited.empty();) {
        const std::size_t next = unvisited.back();
        unvisited.pop_back();
        if (is_carried_[next] || trace_.values[next].origins.empty() || fixed_origin(next) != nullptr) {
            continue;
        }
        is_carried_[next] = true;
        for (const std::size_t fill : code_.values[next].fills) {
            if (const Trace::Step& step = trace_.steps[fill]; !step.is_origin) {
                unvisited.insert(unvisited.end(), step.passed.begin(), step.passed.end());
            }
        }
    }
}

std::size_t Ranges::bound_for(const Origin& origin, std::size_t width, bool writes, std::size_t alignment) {
    const Bound bound{width, writes, alignment, origin.word.parameter, origin.word.offset, origin.compared};
    const auto index = static_cast<std::size_t>(std::ranges::find(bounds, bound) - bounds.begin());
    if (index == bounds.size()) {
        bounds.push_back(bound);
    }
    return index;
}

std::string Ranges::limit_at(std::size_t bound, std::size_t member) {
    return concat("[cubind_checks+", sizeof(LaunchHeader) + bound * sizeof(Limits) + member, "]");
}

std::uint32_t Ranges::holder_of(const ptx::Variable& variable) {
    const auto [entry, is_new] = holders_.try_emplace(&variable);
    if (is_new) {
        const auto named = options_.variables.find(variable.name);
        VariableName name =
            named != options_.variables.end() ? named->second : VariableName{common::readable_symbol(variable.name)};
        name.is_shared = variable.space == "shared";
        // A variable inside a function has that function's whole signature before its name.
        name.name.erase(0, name.name.find(')') != std::string::npos ? name.name.rfind(':') + 1 : 0);
        entry->second = plan_.add(name);
    }
    return entry->second;
}

void Ranges::load_variable(Lines& out, const ptx::Variable& variable, const std::string& suffix,
                           const std::string& guard) {
    out.add(guard, "cvta.", variable.space, ".u64 %cubind_start", suffix, ", ", variable.name, ";");
    if (variable.bytes == 0) {
        out.add("mov.u32 %cubind_last32, %dynamic_smem_size; ", guard, "cvt.u64.u32 %cubind_size", suffix,
                ", %cubind_last32;");
    } else {
        out.add(guard, "mov.b64 %cubind_size", suffix, ", ", variable.bytes, ";");
    }
    out.add(guard, "mov.b32 %cubind_holder", suffix, ", ", holder_of(variable), ";");
}

void Ranges::load(Lines& out, std::size_t value, const std::string& suffix, const std::string& guard) {
    const Origin* origin = fixed_origin(value);
    if (is_carried_[value]) {
        copy_range(out, suffix_of(value), suffix, guard);
    } else if (origin == nullptr) {
        out.add(guard, "mov.b64 %cubind_start", suffix, ", 0; ", guard, "mov.b64 %cubind_size", suffix, ", ", any_size,
                "; ", guard, "mov.b32 %cubind_holder", suffix, ", ", Holder::looked_up, ";");
    } else if (origin->variable != nullptr) {
        load_variable(out, *origin->variable, suffix, guard);
    } else if (role_ == Role::Callee) {
        copy_range(out, concat("_p", origin->word.parameter), suffix, guard);
    } else {
        const std::size_t bound = bound_for(*origin, 1, false, 1);
        out.add(guard, "ld.param.u64 %cubind_start", suffix, ", ", limit_at(bound, offsetof(Limits, start)), ";");
        out.add(guard, "ld.param.u64 %cubind_size", suffix, ", ", limit_at(bound, offsetof(Limits, count)), ";");
        out.add("ld.param.u32 %cubind_last32, ", limit_at(bound, offsetof(Limits, flags)), "; ", guard,
                "mad.lo.u32 %cubind_holder", suffix, ", %cubind_last32, ", Holder::read_only, ", ", bound, ";");
    }
}

void Ranges::look_up(Lines& out, std::string_view pointer, const std::string& suffix) {
    uses_table = true;
    out.text += device_code::look_up(pointer, suffix, role_ != Role::Kernel);
}

bool Ranges::looks_up(std::size_t flow) const {
    const Trace::Step& step = trace_.steps[flow];
    return is_carried_[code_.flows[flow].target] && step.is_origin && fixed_origin(step.passed.front()) == nullptr;
}

void Ranges::prepare(Lines& out, std::size_t flow) {
    const Statement& statement = code_.statement_of(code_.flows[flow]);
    if (trace_.steps[flow].is_doubted) {
        out.add(prefix_for(statement.guard), "setp.lt.and.s64 %cubind_trusts, ", statement.operands.back(), ", ",
                above_null, ", %cubind_trusts;");
    }
    if (is_carried_[code_.flows[flow].target] && trace_.steps[flow].passed.size() == 2 && statement.is("add")) {
        // An address is larger than any distance that is added to it.
        out.add("setp.gt.s64 %cubind_skip, ", statement.operands[1], ", ", statement.operands[2], ";");
    }
}

void Ranges::follow(Lines& out, std::size_t flow) {
    const Flows::Flow& filled = code_.flows[flow];
    if (!is_carried_[filled.target]) {
        return;
    }
    const Statement& statement = code_.statement_of(filled);
    const std::vector<std::size_t>& passed = trace_.steps[flow].passed;
    const std::string guard = prefix_for(statement.guard);
    const std::string suffix = suffix_of(filled.target);
    if (looks_up(flow)) {
        look_up(out, statement.results()[filled.lane], "");
        copy_range(out, "", suffix, guard);
    } else if (passed.size() == 2) {
        load(out, passed[1], "");
        load(out, passed[0], "", concat("@", statement.is("selp") ? statement.operands.back() : "%cubind_skip", " "));
        copy_range(out, "", suffix, guard);
    } else if (passed.empty() || passed.front() != filled.target) {
        load(out, passed.empty() ? Flows::constant : passed.front(), suffix, guard);
    }
}

std::string Ranges::declaration(const std::string& suffix, std::string_view separator) {
    return concat(".reg .b64 %cubind_start", suffix, separator, ".reg .b64 %cubind_size", suffix, separator,
                  ".reg .b32 %cubind_holder", suffix);
}

std::string Ranges::declarations() const {
    Lines out;
    for (std::size_t value = 0; value < is_carried_.size(); ++value) {
        if (is_carried_[value]) {
            out.add(declaration(suffix_of(value), "; "), ";");
        }
    }
    return out.text;
}

} // namespace cubind::checking
