#include "common/check/rewrite.hpp"

#include "common/check/device_code.hpp"
#include "common/check/instrument.hpp"

#include <utility>

namespace cubind::checking {
namespace {

using common::concat;
using common::contains;

/// The most registers that leave room for as many warps in a block as `used` does. Each quarter of a multiprocessor
/// has 512 for a lane, hands them out in eights, and holds at most 8 of a block's warps.
std::size_t register_limit(std::size_t used) {
    const std::size_t warps = std::clamp<std::size_t>(512 / ((used + 7) / 8 * 8), 1, 8);
    return std::min<std::size_t>(512 / warps / 8 * 8, 255);
}

/// How much more than its own parameters a launch of the kernel can pass.
std::size_t spare_bytes(const ptx::Program& program, const Flows& kernel) {
    const std::size_t most = program.tier() >= 70 && program.version >= "8.1" ? 32760 : 4096;
    std::size_t bytes = 0;
    for (const ptx::Variable& parameter : kernel.parameters) {
        bytes = (bytes + parameter.alignment - 1) / parameter.alignment * parameter.alignment + parameter.bytes;
    }
    return most - std::min((bytes + 7) / 8 * 8, most);
}

/// The header of a function's instrumented copy, which has these parameters after its own.
std::string header_of_copy(const Flows& code, const std::string& symbol, const std::string& parameters) {
    const ptx::DefinedFunction& function = code.function;
    const std::string_view list = parameter_list(function);
    std::string_view lead(function.header.begin(), function.symbol.begin());
    // Each source has its own copy of a device function.
    lead.remove_prefix(function.is_kernel ? 0 : lead.find(".func"));
    const bool has_list = list.begin() != function.symbol.end();
    return concat(lead, symbol, "(", common::trim(list), code.parameters.empty() ? "" : ",", "\n\t", parameters, "\n)",
                  std::string_view(list.end() + (has_list ? 1 : 0), function.header.end()));
}

/// The system's functions, such as `vprintf` and `malloc`, and those of the device runtime.
bool is_built_in(std::string_view symbol) {
    return contains(std::array{"vprintf", "malloc", "free"}, symbol) || symbol.starts_with("__") ||
           symbol.starts_with("cuda");
}

class Rewriter {
public:
    Rewriter(std::string_view ptx, const Options& options)
        : ptx_(ptx), options_(options), program_(ptx),
          places_(program_, options.is_library ? options.is_library : [](const std::string&) { return false; }) {}

    Rewritten write() {
        read_device_functions();
        choose_callees();
        std::vector<std::string> roots;
        for (const ptx::DefinedFunction& function : program_.functions) {
            const std::optional<std::size_t> registers =
                options_.registers && function.is_kernel ? options_.registers(function.symbol) : 0;
            if (function.is_kernel && registers) {
                add_kernel(Flows(program_, function), *registers);
                roots.emplace_back(function.symbol);
            }
        }
        for (const auto& [symbol, code] : device_functions_) {
            if (in_place_.contains(symbol)) {
                in_place_[symbol] = instrumented(code, Role::InPlace, [](const Flows::Word&) { return false; }).body;
                roots.emplace_back(symbol);
            }
        }
        while (!unwritten_.empty()) {
            const std::string_view symbol = unwritten_.back();
            unwritten_.pop_back();
            add_callee(device_functions_.at(symbol));
        }
        for (KernelPlan& kernel : plan_.kernels) {
            for (const std::string_view callee : called_by(kernel.symbol)) {
                kernel.uses_table = kernel.uses_table || table_users_.contains(callee);
            }
        }
        for (const std::string& root : roots) {
            if (!in_place_.contains(root)) {
                result_.kernels[root] = count_from({root}, result_.functions);
            }
        }
        result_.total = count_from(roots, result_.functions);
        result_.plan = plan_.text();
        join_text();
        return std::move(result_);
    }

private:
    void note_calls(const Flows& code) {
        FunctionCounts& function = result_.functions[std::string(code.function.symbol)];
        for (const Flows::Call& call : code.calls) {
            if (call.callee.empty()) {
                function.calls_through_pointers = true;
            } else if (program_.find_function(call.callee) != nullptr || !is_built_in(call.callee)) {
                function.callees.emplace(call.callee);
            }
        }
    }

    void note_addresses(std::string_view text) {
        for (const std::string_view word : ptx::words_of(text)) {
            if (device_functions_.contains(word)) {
                result_.functions[std::string(word)].has_address_taken = true;
            }
        }
    }

    void read_device_functions() {
        for (const ptx::DefinedFunction& function : program_.functions) {
            if (!function.is_kernel) {
                note_calls(device_functions_.try_emplace(function.symbol, program_, function).first->second);
            }
        }
        for (const auto& [name, variable] : program_.variables) {
            note_addresses(variable.initializer);
        }
        for (const ptx::DefinedFunction& function : program_.functions) {
            if (!device_functions_.empty()) {
                for (const Statement& statement : ptx::Body(function).statements) {
                    note_addresses(statement.is("mov") ? statement.text : "");
                }
            }
        }
    }

    /// The functions that this one calls by name, and theirs in turn, whether this source has them or not.
    [[nodiscard]] std::set<std::string_view> called_by(std::string_view caller) const {
        std::set<std::string_view> found{caller};
        for (std::vector unvisited{caller}; !unvisited.empty();) {
            const auto function = result_.functions.find(unvisited.back());
            unvisited.pop_back();
            if (function != result_.functions.end()) {
                std::ranges::copy_if(function->second.callees, std::back_inserter(unvisited),
                                     [&](const std::string& callee) { return found.insert(callee).second; });
            }
        }
        return found;
    }

    template <class IsHeld>
    [[nodiscard]] Trace trace(const Flows& code, const IsHeld& is_held) const {
        const auto takes_pointer = [&](std::string_view callee, std::size_t argument) {
            const auto found = callees_.find(callee);
            return found != callees_.end() && found->second.contains(argument);
        };
        const auto compares = [&](std::string_view callee, std::size_t argument) {
            const auto found = compared_.find({callee, argument});
            return found != compared_.end() ? found->second : Compared::Never;
        };
        return {code, is_held, takes_pointer, compares};
    }

    /// Which functions have something to check, and which of their parameters are pointers. Each round carries that
    /// from functions to their callers.
    void choose_callees() {
        std::set<std::string_view> accessing;
        for (const auto& [symbol, code] : device_functions_) {
            if (std::ranges::any_of(code.body.statements, [&body = code.body](const Statement& each) {
                    return !accesses_of(each, body).empty();
                })) {
                accessing.insert(symbol);
            }
        }
        for (const auto& [symbol, code] : device_functions_) {
            if (std::ranges::none_of(called_by(symbol),
                                     [&](std::string_view each) { return accessing.contains(each); })) {
                continue;
            }
            // A copy would have shared arrays of its own.
            const bool can_copy = std::ranges::none_of(
                code.body.statements, [](const Statement& each) { return each.text.starts_with(".shared"); });
            const std::string_view header = code.function.header;
            if (!can_copy || result_.functions.at(std::string(symbol)).has_address_taken ||
                (options_.is_relocatable && (header.starts_with(".visible") || header.starts_with(".weak")))) {
                in_place_[symbol];
            }
            if (can_copy) {
                callees_[symbol];
            }
        }
        constexpr int most_rounds = 12;
        bool has_grown = true;
        for (int round = 0; round < most_rounds && std::exchange(has_grown, false); ++round) {
            for (auto& [symbol, held] : callees_) {
                const Flows& code = device_functions_.at(symbol);
                if (round == 0 || !code.calls.empty()) {
                    const auto is_whole = [&](const Flows::Word& word) {
                        return code.parameters[word.parameter].bytes == 8;
                    };
                    for (const Origin& origin : trace(code, is_whole).origins) {
                        if (origin.kind == Origin::Kind::Parameter) {
                            has_grown |= held.insert(origin.word.parameter).second;
                            Compared& compared = compared_[{symbol, origin.word.parameter}];
                            has_grown |= origin.compared > compared;
                            compared = std::max(compared, origin.compared);
                        }
                    }
                }
            }
        }
    }

    template <class IsHeld>
    Instrumented instrumented(const Flows& code, Role role, const IsHeld& is_held, bool fills_slot = false) {
        Instrumented made =
            instrument({code, trace(code, is_held), role, callees_, fills_slot}, options_, places_, plan_);
        result_.functions[std::string(code.function.symbol)].own = made.counts;
        for (const Flows::Call& call : code.calls) {
            if (callees_.contains(call.callee) && copies_.try_emplace(call.callee).second) {
                unwritten_.push_back(call.callee);
            }
        }
        return made;
    }

    void add_callee(const Flows& code) {
        const std::string_view symbol = code.function.symbol;
        const std::set<std::size_t>& held = callees_.at(symbol);
        const Instrumented made =
            instrumented(code, Role::Callee, [&](const Flows::Word& word) { return held.contains(word.parameter); });
        std::string parameters = ".reg .b64 %cubind_callers_note";
        for (const std::size_t parameter : held) {
            parameters += concat(", ", Ranges::declaration(concat("_p", parameter), ", "));
        }
        const std::string header = header_of_copy(code, concat(instrumented_prefix, symbol), parameters);
        prototypes_ += header + ";\n";
        copies_[symbol] = concat("\n", header, "\n", made.body);
        if (made.uses_table) {
            table_users_.insert(symbol);
        }
    }

    void add_kernel(const Flows& code, std::size_t registers) {
        const ptx::DefinedFunction& kernel = code.function;
        note_calls(code);
        const bool fills_slot = std::ranges::any_of(called_by(kernel.symbol), [&](std::string_view each) {
            const auto known = result_.functions.find(each);
            return known == result_.functions.end() || known->second.calls_through_pointers ||
                   (in_place_.contains(each) && !callees_.contains(each));
        });
        const std::size_t room = spare_bytes(program_, code);
        const auto size_of = [](const Instrumented& made) {
            return sizeof(LaunchHeader) + made.bounds.size() * sizeof(Limits);
        };
        Instrumented made = instrumented(code, Role::Kernel, [](const Flows::Word&) { return true; }, fills_slot);
        if (size_of(made) > room || made.bounds.size() > Holder::most_bounds) {
            made = instrumented(code, Role::Kernel, [](const Flows::Word&) { return false; }, fills_slot);
        }
        FunctionCounts& counted = result_.functions[std::string(kernel.symbol)];
        if (size_of(made) > room) {
            counted.own.untraced += std::exchange(counted.own.traced, 0);
            return;
        }
        const auto has_copy = [&](const Flows::Call& call) { return callees_.contains(call.callee); };
        if (made.counts.traced == 0 && !fills_slot && std::ranges::none_of(code.calls, has_copy)) {
            return;
        }
        const std::string symbol = concat(instrumented_prefix, options_.tag, kernel.symbol);
        std::string header =
            header_of_copy(code, symbol, concat(".param .align 8 .b8 cubind_checks[", size_of(made), "]"));
        const ptx::Words words = ptx::words_of(kernel.header);
        // Without a limit ptxas ignores `setmaxnreg`. With one it would obey, and the kernel could wait for ever.
        if (registers != 0 && kernel.body.find("setmaxnreg") == std::string_view::npos &&
            !contains(words, ".maxntid") && !contains(words, ".reqntid") && !contains(words, ".maxnreg")) {
            // Look-ups wait for memory, so a small kernel loses less by spilling than by running fewer threads.
            constexpr std::size_t full_occupancy = 32;
            const bool stays_small = made.uses_table && registers <= full_occupancy && code.calls.empty();
            header += concat("\n.maxnreg ", stays_small ? full_occupancy : register_limit(registers));
        }
        copies_[kernel.symbol] = concat("\n", header, "\n", made.body);
        has_slots_ = has_slots_ || fills_slot;
        plan_.kernels.push_back(
            {std::string(kernel.symbol), symbol, made.uses_table || fills_slot, std::move(made.bounds)});
    }

    /// A copy follows its function, since that follows all that it names.
    void join_text() {
        std::string& text = result_.ptx;
        std::size_t copied = 0;
        if (!copies_.empty() || !in_place_.empty()) {
            text = ptx_.substr(0, copied = program_.offset_of(program_.functions.front().header));
            text += device_code::variables(options_.is_relocatable, has_slots_ || !in_place_.empty()) + prototypes_;
        }
        for (const ptx::DefinedFunction& function : program_.functions) {
            const std::size_t start = program_.offset_of(function.body);
            const auto replaced = in_place_.find(function.symbol);
            const auto copy = copies_.find(function.symbol);
            text += ptx_.substr(copied, start - copied);
            text += replaced != in_place_.end() ? replaced->second : ptx_.substr(start, function.body.size());
            text += copy != copies_.end() ? copy->second : "";
            copied = start + function.body.size();
        }
        text += ptx_.substr(copied);
    }

    std::string_view ptx_;
    const Options& options_;
    const ptx::Program program_;
    const Places places_;
    std::map<std::string_view, Flows> device_functions_;
    Callees callees_;
    /// By such a function and one of those parameters.
    std::map<std::pair<std::string_view, std::size_t>, Compared> compared_;
    /// The bodies that take the place of functions' own, and the copies that follow functions.
    std::map<std::string_view, std::string> in_place_;
    std::map<std::string_view, std::string> copies_;
    /// Copies that are called and have yet to be written.
    std::vector<std::string_view> unwritten_;
    std::set<std::string_view> table_users_;
    std::string prototypes_;
    bool has_slots_ = false;
    Plan plan_;
    Rewritten result_;
};

} // namespace

Rewritten add_instrumented_kernels(std::string_view ptx, const Options& options) {
    return Rewriter(ptx, options).write();
}

} // namespace cubind::checking
