#include "common/check/pointers.hpp"

namespace cubind::checking {
namespace {

class PointerSearch {
public:
    PointerSearch(const Flows& code, const std::vector<bool>& is_number)
        : code_(code), is_number_(is_number), evidence_(code.values.size()), is_address_(code.values.size()),
          is_scaled_(code.values.size()) {
        for (std::size_t value = 1; value < code.values.size(); ++value) {
            is_address_[value] = code.values[value].bits == 0;
        }
        for (const Flows::Flow& flow : code.flows) {
            const Statement& statement = code.statement_of(flow);
            if (statement.is_one_of({"mul", "mad", "shl", "div"})) {
                is_scaled_[flow.sources[0]] = true;
                is_scaled_[flow.sources[1]] = true;
            } else if (statement.is("cvta")) {
                is_address_[flow.target] = true;
                is_address_[flow.sources[0]] = true;
            }
        }
    }

    void add(std::size_t value, Evidence evidence) {
        if (!is_number_[value] && evidence_[value] < evidence) {
            evidence_[value] = evidence;
            is_address_[value] = is_address_[value] || evidence == Evidence::Certain;
            unvisited_.push_back(value);
        }
    }

    std::vector<Evidence> finish() {
        // Each round may settle sums for the next, and a guess is the last resort.
        while (!unvisited_.empty()) {
            visit_all();
            spread_addresses();
            std::erase_if(open_sums_, [&](const Flows::Flow* sum) { return settle(*sum); });
            if (unvisited_.empty()) {
                for (const Flows::Flow* sum : open_sums_) {
                    add(sum->sources[0], Evidence::Guess);
                    add(sum->sources[1], Evidence::Guess);
                }
                open_sums_.clear();
            }
        }
        return std::move(evidence_);
    }

private:
    /// Returns whether it could tell which term is the address.
    bool settle(const Flows::Flow& sum) {
        const auto weight = [&](std::size_t term) {
            return is_number_[term] ? 0 : (is_address_[term] ? 3 : (is_scaled_[term] ? 1 : 2));
        };
        const int left = weight(sum.sources[0]);
        const int right = weight(sum.sources[1]);
        if (left != right) {
            add(sum.sources[left > right ? 0 : 1], evidence_[sum.target]);
        }
        return left != right;
    }

    void visit_all() {
        while (!unvisited_.empty()) {
            const std::size_t value = unvisited_.back();
            unvisited_.pop_back();
            for (const std::size_t fill : code_.values[value].fills) {
                const Flows::Flow& flow = code_.flows[fill];
                const Statement& statement = code_.statement_of(flow);
                if (statement.is_one_of({"mov", "cvt", "cvta", "sub", "selp", "min", "max"})) {
                    add(flow.sources[0], evidence_[value]);
                }
                if (statement.is_one_of({"selp", "mad"})) {
                    add(flow.sources[statement.is("mad") ? 2 : 1], evidence_[value]);
                } else if (statement.is("add") && !settle(flow)) {
                    open_sums_.push_back(&flow);
                }
            }
        }
    }

    /// An address that is copied or has a number added is one too.
    void spread_addresses() {
        for (bool has_grown = !open_sums_.empty(); has_grown;) {
            has_grown = false;
            for (const Flows::Flow& flow : code_.flows) {
                const Statement& statement = code_.statement_of(flow);
                const auto [first, second, third] = flow.sources;
                if (!is_address_[flow.target] && (is_address_[first] || is_address_[second] || is_address_[third]) &&
                    (statement.is_one_of({"mov", "selp", "add"}) || (statement.is("mad") && is_address_[third]) ||
                     (statement.is("sub") && is_number_[second]))) {
                    is_address_[flow.target] = true;
                    has_grown = true;
                }
            }
        }
    }

    const Flows& code_;
    const std::vector<bool>& is_number_;
    std::vector<Evidence> evidence_;
    std::vector<bool> is_address_;
    std::vector<bool> is_scaled_;
    std::vector<std::size_t> unvisited_;
    /// Sums that give an address, and either of whose terms could be one.
    std::vector<const Flows::Flow*> open_sums_;
};

} // namespace

std::vector<Evidence> find_pointers(const Flows& code, const std::vector<bool>& is_number,
                                    const TakesPointer& takes_pointer) {
    PointerSearch search(code, is_number);
    for (const Statement& statement : code.body.statements) {
        if (statement.is("cvta") && statement.has("global") && statement.operands.size() == 2) {
            search.add(code.find(statement, statement.operands[1]), Evidence::Certain);
        }
        for (const Access& access : accesses_of(statement, code.body)) {
            search.add(code.find(statement, access.address.base),
                       access.is_shared ? Evidence::None : Evidence::Certain);
        }
    }
    for (const Flows::Call& call : code.calls) {
        for (std::size_t i = 0; const std::string_view argument : call.arguments) {
            if (takes_pointer(call.callee, i++)) {
                search.add(code.find(code.body.statements[call.statement], argument), Evidence::Guess);
            }
        }
    }
    return search.finish();
}

} // namespace cubind::checking
