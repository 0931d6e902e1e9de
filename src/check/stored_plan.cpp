#include "check/stored_plan.hpp"

#include "common/check/layout.hpp"
#include "core/text.hpp"

#include <sstream>

namespace cubind::detail {
namespace {

bool read_first_format(const std::string& text, StoredPlan& plan) {
    std::istringstream line(text);
    line.imbue(std::locale::classic());
    std::string kind;
    std::string word;
    line >> kind;
    if (kind == "kernel" && line >> word >> word && word.starts_with(checking::instrumented_prefix)) {
        plan.kernels.push_back({word.substr(checking::instrumented_prefix.size()), word});
        plan.first_format.emplace_back();
        return true;
    }
    if (kind == "site" && !plan.kernels.empty() && line >> word) {
        plan.first_format.back().sites.push_back({word, 1, checking::rest_of(line)});
        return true;
    }
    if (kind != "bound" || plan.kernels.empty()) {
        return false;
    }
    std::vector<checking::Bound>& bounds = plan.kernels.back().bounds;
    checking::Bound& bound = bounds.emplace_back();
    FirstFormat::Variable variable;
    line >> bound.width >> bound.writes >> variable.name.element_size >> word;
    if (word == "variable") {
        line >> variable.bytes;
        variable.name.name = checking::rest_of(line);
        plan.first_format.back().variables[bounds.size() - 1] = variable;
    } else {
        line >> bound.parameter >> bound.compared;
    }
    return !line.fail();
}

} // namespace

void refuse_plan(std::string_view module, std::string_view line) {
    fail(ErrorCode::LoadFailed, "cannot load ", module, ": this release cannot read its checks, at '", line,
         "'; generate the module again");
}

StoredPlan read_plan(std::string_view text, std::string_view module) {
    std::istringstream lines{std::string(text)};
    std::string line;
    StoredPlan plan;
    const bool is_first_format = std::getline(lines, line) && line == "checks 1";
    bool is_sound = is_first_format || line == "checks 2";
    while (is_sound && std::getline(lines, line)) {
        is_sound = is_first_format ? read_first_format(line, plan) : plan.read_line(line);
    }
    if (!is_sound) {
        refuse_plan(module, line);
    }
    return plan;
}

} // namespace cubind::detail
