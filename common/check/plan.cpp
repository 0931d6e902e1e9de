#include "common/check/plan.hpp"

#include "common/sha256.hpp"
#include "common/text.hpp"

#include <sstream>

namespace cubind::checking {
namespace {

using common::concat;

std::string text_of(const Site& site) {
    return concat(site.verb, " ", site.alignment, " ", site.place);
}

std::string text_of(const VariableName& variable) {
    return concat(variable.is_shared, " ", variable.element_size, " ", variable.name);
}

/// It is none of the numbers that `Holder` lists.
std::uint32_t id_of(const std::string& text) {
    return static_cast<std::uint32_t>(std::stoul(common::sha256(text).substr(0, 8), nullptr, 16)) >> 2U | 1U << 30U;
}

} // namespace

std::string rest_of(std::istream& line) {
    std::string rest;
    if (line && line.peek() == ' ') {
        std::getline(line.ignore(), rest);
        line.clear();
    }
    return rest;
}

std::uint32_t Plan::add(const Site& site) {
    return sites.try_emplace(id_of(text_of(site)), site).first->first;
}

std::uint32_t Plan::add(const VariableName& variable) {
    return variables.try_emplace(id_of(text_of(variable)), variable).first->first;
}

std::string Plan::text() const {
    std::string text = "checks 2\n";
    for (const KernelPlan& kernel : kernels) {
        text += concat("kernel ", kernel.symbol, " ", kernel.copy_symbol, " ", kernel.uses_table, "\n");
        for (const Bound& bound : kernel.bounds) {
            text += concat("bound ", bound.width, " ", bound.writes, " ", bound.alignment, " ", bound.parameter, " ",
                           bound.offset, " ", static_cast<unsigned>(bound.compared), "\n");
        }
    }
    for (const auto& [id, site] : sites) {
        text += concat("site ", id, " ", text_of(site), "\n");
    }
    for (const auto& [id, variable] : variables) {
        text += concat("variable ", id, " ", text_of(variable), "\n");
    }
    return text;
}

bool Plan::read_line(const std::string& text) {
    std::istringstream line(text);
    line.imbue(std::locale::classic());
    std::string kind;
    std::uint32_t id = 0;
    line >> kind;
    if (kind == "kernel") {
        KernelPlan& kernel = kernels.emplace_back();
        return !(line >> kernel.symbol >> kernel.copy_symbol >> kernel.uses_table).fail();
    }
    if (kind == "bound" && !kernels.empty()) {
        Bound& bound = kernels.back().bounds.emplace_back();
        line >> bound.width >> bound.writes >> bound.alignment >> bound.parameter >> bound.offset >> bound.compared;
        return !line.fail() && bound.alignment != 0;
    }
    if (Site site; kind == "site" && line >> id >> site.verb >> site.alignment && site.alignment != 0) {
        site.place = rest_of(line);
        sites[id] = site;
        return true;
    }
    if (VariableName variable; kind == "variable" && line >> id >> variable.is_shared >> variable.element_size) {
        variable.name = rest_of(line);
        variables[id] = variable;
        return true;
    }
    return text == "checks 2";
}

} // namespace cubind::checking
