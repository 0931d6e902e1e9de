#include "common/check/trace.hpp"

#include "common/text.hpp"

#include <bit>

namespace cubind::checking {
namespace {

using Value = Trace::Value;

// What a value may be, if it has no origin.

/// Certainly no address: a constant, a product, or something of 32 bits that no address went into.
constexpr unsigned number = 1;
/// 64 bits from memory or from a parameter, from which no access takes its address.
constexpr unsigned opaque = 2;
/// An address may have been subtracted in it, or its low bits taken. Once scaled, it is an index.
constexpr unsigned difference = 4;
/// It may lead from any object into any other.
constexpr unsigned lost = 8;
/// The address of local memory or of a parameter.
constexpr unsigned local = 16;
/// Something opaque was subtracted in it. It is an offset, unless that turns out to be an address as the code runs.
constexpr unsigned doubtful = 32;

// The sorts of origin.

constexpr unsigned global = 1;
/// It may be a number.
constexpr unsigned guessed = 2;
constexpr unsigned in_shared = 4;
constexpr unsigned in_const = 8;

/// No access needs more low bits to be 0.
constexpr unsigned most_zeros = 5;

/// Either the operands whose origin an instruction passes on, by position, or what else it gives.
struct Rule {
    std::vector<std::size_t> passed{};
    unsigned others = 0;
};

Rule gives(unsigned others) {
    return {{}, others};
}

bool is_offset(const Value& value) {
    return (value.sorts & ~guessed) == 0 && (value.others & ~(number | opaque | doubtful)) == 0;
}

bool is_number(const Value& value) {
    return value.origins.empty() && value.others == number;
}

bool is_ours(const Value& value) {
    return (value.sorts & ~guessed) != 0 || (value.others & lost) != 0;
}

bool share_origin(const Value& left, const Value& right) {
    return left.origins.size() == 1 && (left.others | right.others) == 0 && left.origins == right.origins;
}

/// For an operation that no origin survives.
Rule mixture(const Value& left, const Value& right) {
    const unsigned others = ((left.others | right.others) & ~number) | ((left.sorts | right.sorts) != 0 ? opaque : 0);
    return gives(is_ours(left) || is_ours(right) ? lost : (others != 0 ? others : number));
}

Rule sum(const Value& left, const Value& right, std::size_t right_place) {
    const bool may_be_left = !left.origins.empty() && is_offset(right);
    const bool may_be_right = !right.origins.empty() && is_offset(left);
    if (may_be_left && may_be_right) {
        return {{0, right_place}};
    }
    return may_be_left || may_be_right ? Rule{{may_be_left ? 0 : right_place}} : mixture(left, right);
}

/// What is certainly used as an address is no distance between two.
Rule subtraction(const Value& left, const Value& right, bool is_address) {
    if (is_number(right) || (is_address && !left.origins.empty() && is_offset(right))) {
        return {{0}};
    }
    if (share_origin(left, right)) {
        return gives(number);
    }
    if (is_offset(left) && is_offset(right)) {
        return gives(doubtful);
    }
    return gives(is_ours(right) || (left.others & lost) != 0 ? lost : difference);
}

unsigned product(const Value& left, const Value& right) {
    return is_ours(left) || is_ours(right) ? lost : number;
}

Rule conversion(const Statement& statement, const Value& from) {
    if (statement.has("local") || statement.has("param")) {
        return gives(local);
    }
    if (statement.has("global") || from.is_only_in(statement.has("const") ? "const" : "shared")) {
        return {{0}};
    }
    return gives(statement.has("to") || statement.has("const") ? lost : opaque);
}

/// Whether it may give a pointer that came from nothing that is traced.
bool loads(const Statement& statement) {
    return statement.is_one_of({"ld", "ldu", "atom"}) ||
           (statement.is("mov") && statement.text.find('{') != std::string::npos);
}

using Operands = std::array<const Value*, 3>;

/// Code aligns and swizzles the addresses of shared memory, which keeps them in their array.
std::optional<Rule> shared_bits(const Statement& statement, const Operands& in) {
    const std::size_t place = in[0]->is_only_in("shared") ? 0 : 1;
    const auto mask = static_cast<std::int32_t>(ptx::number_in(statement.operands.back()).value_or(0));
    const bool keeps = statement.is_one_of({"or", "xor"}) || (statement.is("and") && mask < 0 && mask >= -4096);
    return keeps && in[place]->is_only_in("shared") && is_number(*in[1 - place]) ? std::optional(Rule{{place}})
                                                                                 : std::nullopt;
}

Rule rule_for(const Statement& statement, const Operands& in, std::size_t bits, bool is_address) {
    const std::string_view name = statement.opcode.front();
    if (name == "mad" && statement.has("wide")) {
        return is_ours(*in[0]) || is_ours(*in[1]) ? gives(lost) : Rule{{2}};
    }
    if (statement.has("f64") && !statement.is_one_of({"mov", "selp"}) && !loads(statement)) {
        return gives(number);
    }
    // The distance between two objects fits into fewer bits, but not into a small mask.
    const bool is_small_mask = name == "and" && ptx::number_in(statement.operands.back()).value_or(~0U) < 10000;
    Rule narrow = gives(
        !is_small_mask && std::ranges::any_of(in, [](const Value* each) { return is_ours(*each); }) ? lost : number);
    const bool has_shared = std::ranges::any_of(in, [](const Value* each) { return each->sorts == in_shared; });
    if ((std::min(bits, statement.bits()) < 64 && !has_shared) || (has_shared && is_small_mask)) {
        return narrow;
    }
    if (loads(statement)) {
        return gives(bits == 64 ? opaque : lost);
    }
    if (name == "cvta") {
        return conversion(statement, *in[0]);
    }
    if (name == "cvt") {
        const auto is_whole = [](std::string_view part) { return part == "u64" || part == "s64"; };
        return std::ranges::count_if(statement.opcode, is_whole) == 2 || (has_shared && bits >= 32) ? Rule{{0}}
                                                                                                    : narrow;
    }
    if (name == "mov" || name == "selp") {
        return name == "mov" ? Rule{{0}} : Rule{{0, 1}};
    }
    if (name == "add") {
        return sum(*in[0], *in[1], 1);
    }
    if (name == "mad") {
        return sum({.others = product(*in[0], *in[1])}, *in[2], 2);
    }
    if (name == "sub") {
        return subtraction(*in[0], *in[1], is_address);
    }
    if (statement.is_one_of({"neg", "not"})) {
        return is_number(*in[0]) ? gives(number) : subtraction({.others = number}, *in[0], false);
    }
    if (statement.is_one_of({"mul", "shl", "shr", "div", "rem", "bfe", "bfi"})) {
        return gives(product(*in[0], *in[1]));
    }
    if (statement.is_one_of({"min", "max"}) && share_origin(*in[0], *in[1])) {
        return {{0}};
    }
    // How far an address is from being aligned.
    if (is_small_mask && !in[0]->origins.empty()) {
        return gives(difference);
    }
    if (statement.is_one_of({"and", "or", "xor", "min", "max", "abs"})) {
        return shared_bits(statement, in).value_or(mixture(*in[0], *in[1]));
    }
    return gives(statement.is_one_of({"popc", "clz", "bfind"}) ? number : lost);
}

unsigned zeros_of(std::uint64_t bits) {
    return std::min(most_zeros, static_cast<unsigned>(std::countr_zero(bits)));
}

/// The zeros of an instruction's result, from those of its operands.
unsigned zeros_after(const Statement& statement, const std::array<unsigned, 3>& in) {
    if (statement.has("hi") || statement.has("sat") || statement.has("f32") || statement.has("f64") ||
        loads(statement)) {
        return 0;
    }
    if (statement.is_one_of({"mov", "cvt", "cvta", "neg"})) {
        return in[0];
    }
    if (statement.is_one_of({"add", "sub", "selp", "or", "xor", "min", "max"})) {
        return std::min(in[0], in[1]);
    }
    if (statement.is_one_of({"mul", "mad"})) {
        return std::min(in[0] + in[1], statement.is("mad") ? in[2] : most_zeros);
    }
    if (statement.is("shl")) {
        return in[0] + static_cast<unsigned>(ptx::number_in(statement.operands.back()).value_or(0) % 64);
    }
    return statement.is("and") ? std::max(in[0], in[1]) : 0;
}

} // namespace

bool Trace::Value::is_local() const {
    return (sorts & ~guessed) == 0 && (others & local) != 0 && (others & ~(local | number)) == 0;
}

bool Trace::Value::is_only_in(std::string_view space) const {
    return others == 0 && sorts == (space == "shared" ? in_shared : in_const);
}

Trace::Trace(const Flows& code, const std::function<bool(const Flows::Word&)>& is_held,
             const TakesPointer& takes_pointer, const Compares& compares)
    : steps(code.flows.size()), code_(code), evidence_(code.values.size()) {
    for (const auto& [bits, variable, fills, is_in_braces] : code.values) {
        Value value{.others = values.empty() || (bits != 0 && fills.empty()) ? number : (bits == 0 ? lost : 0)};
        const std::string_view space = variable != nullptr ? variable->space : "";
        if (space == "local" || space == "param") {
            value.others = local;
        } else if (variable != nullptr && !is_in_braces &&
                   (space == "shared" || (!variable->is_extern && variable->bytes != 0))) {
            value = add_origin({.kind = Origin::Kind::Variable, .variable = variable},
                               space == "global" ? global : (space == "shared" ? in_shared : in_const));
        }
        values.push_back(value);
    }
    // The first round shows which values are numbers, and so which of the loads give pointers.
    const std::vector<Value> symbols = values;
    spread();
    std::vector<bool> numbers(values.size());
    std::transform(values.begin(), values.end(), numbers.begin(), is_number);
    evidence_ = find_pointers(code, numbers, takes_pointer);

    values = symbols;
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> words;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const Flows::Flow& flow = code.flows[i];
        const Statement& statement = code.statement_of(flow);
        const bool is_unknown_shared =
            statement.is("cvta") && statement.has("shared") && steps[i].passed.empty() && !statement.has("to");
        steps[i] = {};
        if (evidence_[flow.target] == Evidence::None || code.values[flow.target].bits != 64 ||
            !((loads(statement) && statement.bits() >= 64) || is_unknown_shared)) {
            continue;
        }
        Origin origin;
        std::size_t value = values.size();
        if (const std::optional<Flows::Word> word = code.word_read_by(flow); word && is_held(*word)) {
            origin = {Origin::Kind::Parameter, *word};
            value = words.try_emplace({word->parameter, word->offset}, value).first->second;
        }
        if (value == values.size()) {
            values.push_back(add_origin(origin, guessed));
        }
        values[value].sorts = evidence_[flow.target] == Evidence::Certain ? global : values[value].sorts;
        steps[i] = {{value}, true};
    }
    // Code may load one parameter many times, and use it as an address only once.
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const std::optional<Flows::Word> word = code.word_read_by(code.flows[i]);
        if (const auto known = word ? words.find({word->parameter, word->offset}) : words.end(); known != words.end()) {
            steps[i] = {{known->second}, true};
        }
    }
    spread();
    find_comparisons(compares);
    find_doubts();
    count_zeros();
}

Value Trace::add_origin(const Origin& origin, unsigned sort) {
    origins.push_back(origin);
    Value value{.origins = {origins.size() - 1}, .sorts = sort};
    if (origin.kind == Origin::Kind::Parameter) {
        value.zeros = most_zeros;
    } else if (origin.variable != nullptr) {
        value.zeros = zeros_of(origin.variable->alignment);
    }
    return value;
}

const Origin* Trace::only_origin(std::size_t value) const {
    const Value& held = values[value];
    return held.origins.size() == 1 && held.others == 0 ? &origins[*held.origins.begin()] : nullptr;
}

void Trace::spread() {
    const auto settle = [&](const auto& choose) {
        for (bool has_grown = true; has_grown;) {
            has_grown = false;
            for (std::size_t i = 0; i < steps.size(); ++i) {
                Value& target = values[code_.flows[i].target];
                const std::pair before(target.origins.size(), target.others);
                choose(code_.flows[i], steps[i]);
                for (const std::size_t source : steps[i].passed) {
                    if (const Value& passed = values[source]; &passed != &target) {
                        target.origins.insert(passed.origins.begin(), passed.origins.end());
                        target.sorts |= passed.sorts;
                        target.others |= passed.others;
                    }
                }
                has_grown = has_grown || before != std::pair(target.origins.size(), target.others);
            }
        }
    };
    settle([&](const Flows::Flow& flow, Step& step) {
        const Statement& statement = code_.statement_of(flow);
        const Operands in{&values[flow.sources[0]], &values[flow.sources[1]], &values[flow.sources[2]]};
        const auto is_known = [](const Value* each) { return (each->sorts | each->others) != 0; };
        // Judged too early, a sum would pass for a number.
        if (!step.is_origin && (statement.is("selp") ? std::ranges::any_of(in.begin(), in.begin() + 2, is_known)
                                                     : std::ranges::all_of(in, is_known))) {
            const Rule rule =
                rule_for(statement, in, code_.values[flow.target].bits, evidence_[flow.target] == Evidence::Certain);
            values[flow.target].others |= rule.others;
            step.passed.clear();
            for (const std::size_t place : rule.passed) {
                step.passed.push_back(flow.sources[place]);
            }
        }
    });
    // An instruction may have passed an origin on before more was known of its operands.
    for (const Flows::Flow& flow : code_.flows) {
        values[flow.target].origins.clear();
        values[flow.target].sorts = 0;
    }
    settle([](const Flows::Flow& /*flow*/, Step& /*step*/) {});
}

void Trace::find_comparisons(const Compares& compares) {
    const auto note = [&](const Value& value, Compared how) {
        for (const std::size_t origin : value.origins) {
            origins[origin].compared = std::max(origins[origin].compared, how);
        }
    };
    for (const Flows::Call& call : code_.calls) {
        for (std::size_t i = 0; i < call.arguments.size(); ++i) {
            note(values[code_.find(code_.body.statements[call.statement], call.arguments[i])],
                 compares(call.callee, i));
        }
    }
    for (const Statement& statement : code_.body.statements) {
        if (!statement.is_one_of({"setp", "sub"}) || statement.operands.size() < 3) {
            continue;
        }
        const Value& left = values[code_.find(statement, statement.operands[1])];
        const Value& right = values[code_.find(statement, statement.operands[2])];
        const bool are_apart = left.origins != right.origins;
        if (!is_number(left) && !is_number(right) && (are_apart || left.origins.size() > 1)) {
            const bool is_equality = are_apart && (statement.has("eq") || statement.has("ne"));
            for (const Value* side : {&left, &right}) {
                note(*side, is_equality ? Compared::ForEquality : Compared::Somehow);
            }
        }
    }
}

void Trace::find_doubts() {
    std::vector<std::size_t> unvisited;
    std::set<std::size_t> seen;
    const auto visit_sources = [&](const Flows::Flow& flow) {
        std::ranges::copy_if(flow.sources, std::back_inserter(unvisited), [&](std::size_t source) {
            return (values[source].others & doubtful) != 0 && seen.insert(source).second;
        });
    };
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (!steps[i].passed.empty() && !values[steps[i].passed.front()].origins.empty()) {
            visit_sources(code_.flows[i]);
        }
    }
    while (!unvisited.empty()) {
        const std::size_t value = unvisited.back();
        unvisited.pop_back();
        for (const std::size_t fill : code_.values[value].fills) {
            const Statement& statement = code_.statement_of(code_.flows[fill]);
            steps[fill].is_doubted = statement.is_one_of({"sub", "neg", "not"}) && statement.bits() == 64;
            has_doubts = has_doubts || steps[fill].is_doubted;
            visit_sources(code_.flows[fill]);
        }
    }
}

void Trace::count_zeros() {
    const auto is_parameter = [&](std::size_t origin) { return origins[origin].kind == Origin::Kind::Parameter; };
    for (const Flows::Flow& flow : code_.flows) {
        values[flow.target].zeros = most_zeros;
    }
    for (bool has_fallen = true; has_fallen;) {
        has_fallen = false;
        for (std::size_t i = 0; i < steps.size(); ++i) {
            const Flows::Flow& flow = code_.flows[i];
            const Statement& statement = code_.statement_of(flow);
            std::array<unsigned, 3> in{};
            for (std::size_t place = 0; place < in.size() && place + 1 < statement.operands.size(); ++place) {
                const std::size_t source = flow.sources[place];
                const ptx::Address operand = ptx::address_in(statement.operands[place + 1]);
                const std::string_view literal = source == Flows::constant ? operand.base : operand.offset;
                in[place] = std::min(source == Flows::constant ? most_zeros : values[source].zeros,
                                     zeros_of(ptx::number_in(literal).value_or(1)));
                // A parameter's zeros count from the pointer, and say nothing of a number that is made from its bits.
                if (!common::contains(steps[i].passed, source) &&
                    std::ranges::any_of(values[source].origins, is_parameter)) {
                    in[place] = 0;
                }
            }
            unsigned zeros = zeros_after(statement, in);
            if (steps[i].is_origin) {
                const Value& origin = values[steps[i].passed.front()];
                zeros = origin.sorts == guessed ? 0 : origin.zeros;
            }
            has_fallen = has_fallen || zeros < values[flow.target].zeros;
            values[flow.target].zeros = std::min(zeros, values[flow.target].zeros);
        }
    }
}

} // namespace cubind::checking
