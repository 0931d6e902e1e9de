#include "common/check/instrument.hpp"

#include "common/check/comparisons.hpp"
#include "common/check/device_code.hpp"

namespace cubind::checking {
namespace {

using common::concat;

bool is_exit(const Statement& statement) {
    return statement.is_one_of({"ret", "exit"});
}

/// Whether the statement before it may run without it, or it without the one after.
bool ends_run(const Statement& statement) {
    return statement.kind == Statement::Kind::Label || statement.is_one_of({"bra", "brx", "call", "trap"}) ||
           is_exit(statement) || (statement.is("st") && statement.has("param"));
}

/// Accesses to shared memory that share one comparison, and are all skipped if it fails.
struct Group {
    std::size_t first = 0;
    std::size_t members = 0;
    std::int64_t lowest = 0;
    std::int64_t highest = 0;
};

class Instrumenter {
public:
    Instrumenter(const Task& task, const Options& options, Plan& plan)
        : task_(task), code_(task.code), statements_(code_.body.statements),
          ranges_(code_, task.trace, task.role, options, plan),
          comparisons_(code_, task.trace, ranges_, task.role, plan) {}

    Instrumented write(Places& places) {
        find_comparisons(places);
        find_groups();
        find_exit_labels();
        for (const Flows::Call& call : code_.calls) {
            for (const std::size_t parameter : held_parameters(call)) {
                ranges_.need(code_.find(statements_[call.statement], argument_of(call, parameter)));
            }
            shares_note_ = shares_note_ || task_.callees.contains(call.callee);
        }
        write_statements();
        std::string body = concat("{\n", device_code::registers(Comparisons::most_waiting + 1), ranges_.declarations(),
                                  declarations_.text, out_.text);
        if (task_.role != Role::Callee) {
            body += device_code::ending(task_.role == Role::Kernel);
        }
        if (task_.role != Role::InPlace) {
            // Debug information names these labels, and means those of the function itself.
            body = common::replace_all(common::replace_all(std::move(body), "$L__tmp", "$cubind_tmp"), "$L__func_",
                                       "$cubind_func_");
        }
        return {body + "}\n", std::move(ranges_.bounds), ranges_.uses_table, counts_};
    }

private:
    void find_comparisons(Places& places) {
        for (std::size_t index = 0; index < statements_.size(); ++index) {
            const Statement& statement = statements_[index];
            places.read(statement);
            for (const Access& access : accesses_of(statement, code_.body)) {
                const std::size_t value = code_.find(statement, access.address.base);
                const Trace::Value& address = task_.trace.values[value];
                if (can_check(statement, access, address)) {
                    ++counts_.traced;
                    checked_[index].push_back({access, value, places.current(), 0, std::string(access.address.offset)});
                    ranges_.need(access.is_shared && !address.is_only_in("shared") ? Flows::constant : value);
                } else if (!address.is_local()) {
                    counts_ += {.untraced = 1, .in_hardware = access.is_in_hardware ? 1U : 0U};
                }
            }
        }
    }

    void find_groups() {
        using Key = std::tuple<std::size_t, Access::Kind, std::size_t, std::size_t, std::string>;
        std::map<Key, std::size_t> open;
        auto flow = code_.flows.begin();
        for (std::size_t index = 0; index < statements_.size(); ++index) {
            const Statement& statement = statements_[index];
            const auto found = checked_.find(index);
            if (ends_run(statement)) {
                open.clear();
            } else if (found != checked_.end() && statement.guard.empty() && !statement.is_one_of({"cp", "wmma"})) {
                const auto& [access, value, place, last_member, text] = found->second.front();
                const auto offset = static_cast<std::int64_t>(ptx::number_in(text).value_or(1));
                if (access.is_shared && ptx::number_in(text) && std::abs(offset >> 24U) <= 1 &&
                    offset % static_cast<std::int64_t>(access.alignment) == 0) {
                    const auto [entry, is_new] =
                        open.try_emplace({value, access.kind, access.width, access.lanes, place}, groups_.size());
                    Group& group =
                        is_new ? groups_.emplace_back(Group{index, 0, offset, offset}) : groups_[entry->second];
                    group = {group.first, group.members + 1, std::min(group.lowest, offset),
                             std::max(group.highest, offset)};
                    group_of_[index] = entry->second;
                }
            }
            for (; flow != code_.flows.end() && flow->statement == index; ++flow) {
                std::erase_if(open, [&](const auto& entry) { return std::get<0>(entry.first) == flow->target; });
            }
        }
    }

    void find_exit_labels() {
        std::set<std::string_view> labels;
        for (const Statement& statement : statements_) {
            if (statement.kind == Statement::Kind::Label && statement.scope == 0) {
                labels.insert(statement.operands.front());
            } else if (statement.kind == Statement::Kind::Instruction) {
                if (is_exit(statement) && statement.guard.empty() && task_.role == Role::Kernel) {
                    exit_labels_.merge(labels);
                }
                labels.clear();
            }
        }
    }

    void write_start() {
        out_.add("setp.eq.u32 %cubind_trusts, 0, 0;");
        if (task_.role == Role::Callee) {
            out_.text += device_code::start_from_note;
            return;
        }
        out_.text +=
            task_.role == Role::Kernel ? std::string(device_code::kernel_start) : device_code::start_from_slot();
        out_.text += task_.fills_slot ? device_code::fill_slot() : "";
        out_.text += shares_note_ ? device_code::share_note : "";
    }

    /// The index of the first statement after the declarations, and after the prologue in which a kernel waits for the
    /// one ahead of it. That is instructions, or braces, that control dependent launch and do no more.
    [[nodiscard]] std::size_t find_start() const {
        std::size_t start = 0;
        bool has_control = false;
        for (std::size_t index = 0; index < statements_.size(); ++index) {
            const Statement& each = statements_[index];
            has_control = has_control || each.is("griddepcontrol");
            if (each.scope == 0 && each.text != "{") {
                if (!each.text.starts_with('.') && !each.is("griddepcontrol")) {
                    break;
                }
            } else if (each.text != "}") {
                if (checked_.contains(index) || is_exit(each) || each.is_one_of({"ld", "st", "call"})) {
                    break;
                }
                continue;
            } else if (!has_control || code_.body.scopes[each.scope].parent != 0) {
                break;
            }
            start = index + 1;
            has_control = false;
        }
        return start;
    }

    void write_statements() {
        const std::size_t start = find_start();
        auto call = code_.calls.begin();
        std::size_t flow = 0;
        for (std::size_t index = 0; index < statements_.size(); ++index) {
            const Statement& statement = statements_[index];
            if (index == start) {
                write_start();
            }
            const bool is_in_call = call != code_.calls.end() && index >= std::max(call->first, start);
            if (ends_run(statement) || is_in_call || comparisons_.is_full()) {
                note_first_bad_access();
            }
            if (is_in_call && index == std::max(call->first, start)) {
                load_arguments(*call);
            }
            if (flow < code_.flows.size() && code_.flows[flow].statement == index) {
                ranges_.prepare(out_, flow);
            }
            if (is_in_call && index == call->statement) {
                write_call(*call);
            } else {
                write_statement(index);
            }
            if (is_in_call && index < call->last) {
                continue;
            }
            call += is_in_call ? 1 : 0;
            for (; flow < code_.flows.size() && code_.flows[flow].statement <= index; ++flow) {
                // A look-up needs the registers that waiting accesses hold.
                if (ranges_.looks_up(flow)) {
                    note_first_bad_access();
                }
                ranges_.follow(out_, flow);
            }
        }
        if (start == statements_.size()) {
            write_start();
        }
        note_first_bad_access();
        write_exit("");
    }

    void note_first_bad_access() {
        comparisons_.note_first_bad_access(out_, shares_note_ || task_.role == Role::Callee);
    }

    void write_exit(const std::string& guard) {
        if (task_.role == Role::Callee) {
            out_.add(prefix_for(guard), "ret;");
            return;
        }
        out_.text += shares_note_ ? device_code::read_note : "";
        // A thread that returns early has to be gone at once, since the others may be about to meet at a barrier.
        out_.add("and.pred %cubind_is, %cubind_clean, ", guard.empty() ? "%cubind_clean" : guard, ";");
        out_.add("@%cubind_is ", task_.role == Role::Kernel ? "exit;" : "ret;");
        out_.add(prefix_for(guard), "bra $cubind_exit;");
    }

    void write_statement(std::size_t index) {
        const Statement& statement = statements_[index];
        const bool jumps_to_exit = statement.is("bra") && statement.scope == 0 && statement.operands.size() == 1 &&
                                   exit_labels_.contains(statement.operands.front());
        if (statement.is("ret") || (statement.is("exit") && task_.role == Role::Kernel) || jumps_to_exit) {
            write_exit(statement.guard);
        } else if (const auto group = group_of_.find(index); group != group_of_.end()) {
            write_member(index, group->second);
        } else if (const auto found = checked_.find(index); found != checked_.end()) {
            for (const Comparison& comparison : found->second) {
                comparisons_.write(out_, statement, comparison);
                out_.add("or.pred %cubind_skip, %cubind_bad, ",
                         &comparison == found->second.data() ? "%cubind_bad;" : "%cubind_skip;");
            }
            skip_together(statement, found->second.front().access, "%cubind_skip");
            write_unless(statement, found->second.front().access, "%cubind_skip");
        } else {
            out_.add(prefix_for(statement.guard), statement.text);
        }
    }

    void skip_together(const Statement& statement, const Access& access, const std::string& skip) {
        if (access.lanes != 0) {
            out_.add(prefix_for(statement.guard), "vote.sync.any.pred ", skip, ", ", skip, ", -1;");
        }
    }

    void write_member(std::size_t index, std::size_t number) {
        const Statement& statement = statements_[index];
        const Group& group = groups_[number];
        const Comparison& own = checked_.at(index).front();
        const Origin* origin = ranges_.fixed_origin(own.value);
        const auto span = static_cast<std::size_t>(group.highest - group.lowest);
        // ptxas joins neighbouring loads into wide ones, but not under a predicate. So a long row of bad loads reads
        // the start of its array instead.
        const ptx::Variable* array = origin != nullptr ? origin->variable : nullptr;
        const bool is_moved = statement.is("ld") && group.members >= 4 && array != nullptr &&
                              array->space == "shared" && span + own.access.width <= array->bytes &&
                              array->alignment >= own.access.alignment;
        const std::string skip = concat("%cubind_skip_g", number);
        const std::string base = concat("%cubind_base_g", number);
        if (index == group.first) {
            Comparison all = own;
            all.access.width += span;
            all.last_member = span;
            all.offset = concat(group.lowest);
            comparisons_.write(out_, statement, all);
            declarations_.add(".reg .pred ", skip, "; .reg .b32 ", base, ";");
            out_.add("mov.pred ", skip, ", %cubind_bad;");
            skip_together(statement, own.access, skip);
            if (is_moved) {
                out_.add("add.s32 ", base, ", %cubind_at32, ", group.lowest, ";");
                out_.add("selp.b32 ", base, ", %cubind_start32, ", base, ", ", skip, ";");
            }
        }
        if (is_moved) {
            const std::string_view address = statement.operands[1];
            const auto offset = static_cast<std::int64_t>(ptx::number_in(own.offset).value_or(0));
            out_.add(std::string_view(statement.text.begin(), address.begin()), "[", base, "+", offset - group.lowest,
                     "]", std::string_view(address.end(), statement.text.end()));
        } else {
            write_unless(statement, own.access, skip);
        }
    }

    /// An access that is skipped gives zeros.
    void write_unless(const Statement& statement, const Access& access, const std::string& skip) {
        const ptx::Words words = ptx::words_of(statement.text);
        for (const std::string_view result : statement.results()) {
            // After a guarded write, ptxas takes the old value to be needed, and holds it from the kernel's start.
            const bool is_free = statement.guard.empty() && std::ranges::count(words, result) == 1;
            const std::string guard = is_free ? "" : prefix_for(skip);
            const std::size_t bits = code_.body.find_register(statement.scope, result).bits;
            if (bits == 128) {
                out_.add("mov.b64 %cubind_last64, 0; ", guard, "mov.b128 ", result,
                         ", {%cubind_last64, %cubind_last64};");
            } else if (bits >= 16) {
                out_.add(guard, "mov.b", bits, " ", result, ", 0;");
            }
        }
        if (!access.if_skipped.empty()) {
            out_.add("@", skip, " ", access.if_skipped);
        }
        if (statement.guard.empty()) {
            out_.add("@!", skip, " ", statement.text);
        } else {
            out_.add("and.pred %cubind_is, ", statement.guard, ", !", skip, ";");
            out_.add("@%cubind_is ", statement.text);
        }
    }

    [[nodiscard]] std::set<std::size_t> held_parameters(const Flows::Call& call) const {
        const auto callee = task_.callees.find(call.callee);
        return callee != task_.callees.end() ? callee->second : std::set<std::size_t>();
    }

    static std::string_view argument_of(const Flows::Call& call, std::size_t parameter) {
        return parameter < call.arguments.size() ? call.arguments[parameter] : "";
    }

    static std::string argument_suffix(const Flows::Call& call, std::size_t parameter) {
        return concat("_c", call.statement, "p", parameter, "a");
    }

    void load_arguments(const Flows::Call& call) {
        for (const std::size_t parameter : held_parameters(call)) {
            const std::string suffix = argument_suffix(call, parameter);
            const std::string_view argument = argument_of(call, parameter);
            const std::size_t value = code_.find(statements_[call.statement], argument);
            const Trace::Value& address = task_.trace.values[value];
            declarations_.add(Ranges::declaration(suffix, "; "), ";");
            if (address.origins.empty() && !address.is_local() && code_.values[value].bits == 64) {
                ranges_.look_up(out_, argument, suffix);
            } else {
                ranges_.load(out_, value, suffix);
                ranges_.load(out_, Flows::constant, suffix, "@!%cubind_trusts ");
            }
        }
    }

    void write_call(const Flows::Call& call) {
        const Statement& statement = statements_[call.statement];
        if (!task_.callees.contains(call.callee)) {
            out_.add(prefix_for(statement.guard), statement.text);
            return;
        }
        const auto callee = std::ranges::find(statement.operands, call.callee);
        std::string arguments;
        for (const std::string_view word : ptx::words_of(statement.operands.end() - callee > 1 ? callee[1] : "")) {
            arguments += concat(word, ", ");
        }
        arguments += "%cubind_note";
        for (const std::size_t parameter : held_parameters(call)) {
            const std::string suffix = argument_suffix(call, parameter);
            arguments += concat(", %cubind_start", suffix, ", %cubind_size", suffix, ", %cubind_holder", suffix);
        }
        out_.add(prefix_for(statement.guard), std::string_view(statement.text.begin(), callee->begin()),
                 instrumented_prefix, call.callee, ", (", arguments, ");");
    }

    const Task& task_;
    const Flows& code_;
    const std::vector<Statement>& statements_;
    Ranges ranges_;
    Comparisons comparisons_;
    /// These two are by the index of a statement.
    std::map<std::size_t, std::vector<Comparison>> checked_;
    std::map<std::size_t, std::size_t> group_of_;
    std::vector<Group> groups_;
    std::set<std::string_view> exit_labels_;
    /// It calls an instrumented copy, which writes its note too.
    bool shares_note_ = false;
    Lines declarations_;
    Lines out_;
    Counts counts_;
};

} // namespace

Instrumented instrument(const Task& task, const Options& options, Places places, Plan& plan) {
    return Instrumenter(task, options, plan).write(places);
}

} // namespace cubind::checking
