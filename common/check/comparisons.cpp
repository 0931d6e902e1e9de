#include "common/check/comparisons.hpp"

#include "common/check/device_code.hpp"

#include <bit>
#include <cstddef>
#include <utility>

namespace cubind::checking {

using common::concat;

bool can_check(const Statement& statement, const Access& access, const Trace::Value& address) {
    if (access.address.base.empty()) {
        return false;
    }
    if (access.is_shared) {
        return address.is_only_in("shared") || !statement.has("shared::cluster");
    }
    return statement.has("const") ? address.is_only_in("const") : !address.origins.empty() && !address.is_local();
}

/// Writes one comparison. Shared memory has addresses of 32 bits, so each register's name ends in its width.
class Comparisons::Writer {
public:
    Writer(Comparisons& owner, Lines& out, const Statement& statement, const Comparison& comparison)
        : owner_(owner), out_(out), statement_(statement), comparison_(comparison), access_(comparison.access),
          address_(owner.trace_.values[comparison.value]), origin_(owner.ranges_.fixed_origin(comparison.value)),
          bits_(access_.is_shared ? "32" : "64"), slot_(concat("_", owner.waiting_.size())),
          offset_(concat("%cubind_offset", bits_, slot_)), if_bad_(concat("@%cubind_bad", slot_, " ")) {}

    /// Returns the code for the note.
    std::string write() {
        const bool is_wide = owner_.code_.values[comparison_.value].bits == 64;
        const bool is_narrow = owner_.code_.values[comparison_.value].bits == 32;
        line(access_.is_shared ? (is_wide ? "cvt.u32.u64" : "mov.u32") : (is_narrow ? "cvt.u64.u32" : "mov.u64"),
             " %cubind_at#, ", access_.address.base, ";");
        if (access_.is_shared && !address_.is_only_in("shared")) {
            hold_to_block();
        } else if (origin_ != nullptr && origin_->variable != nullptr) {
            hold_to_variable(*origin_->variable);
        } else if (origin_ != nullptr && owner_.role_ == Role::Kernel) {
            hold_to_bound();
        } else {
            hold_to_registers();
        }
        compare();
        line("mov.pred %cubind_bad", slot_, ", %cubind_bad;");

        constexpr std::array verbs{"read", "wrote", "updated"};
        const Site site{verbs.at(static_cast<std::size_t>(access_.kind)), access_.alignment, comparison_.place};
        note_.add(if_bad_, "mov.b32 %cubind_site, ", owner_.plan_.add(site), ";");
        note_.add(if_bad_, access_.is_shared ? "cvt.s64.s32" : "mov.b64", " %cubind_offset, ", offset_, ";");
        if (comparison_.last_member != 0) {
            note_.add("setp.ge.and.s64 %cubind_is, %cubind_offset, 0, %cubind_bad", slot_, ";");
            note_.add("@%cubind_is add.s64 %cubind_offset, %cubind_offset, ", comparison_.last_member, ";");
        }
        return std::move(note_.text);
    }

private:
    /// "#" stands for the width.
    template <class... Parts>
    void line(const Parts&... parts) {
        out_.add(common::replace_all(concat(parts...), "#", bits_));
    }

    [[nodiscard]] bool writes() const { return access_.kind != Access::Kind::Read; }
    [[nodiscard]] bool has_fixed_width() const { return access_.size.empty() && access_.stride.empty(); }
    [[nodiscard]] std::size_t width() const { return has_fixed_width() ? access_.width : 1; }

    /// Whether the address is aligned, for a parameter's if the pointer itself is.
    [[nodiscard]] bool is_in_step() const {
        return static_cast<unsigned>(std::countr_zero(access_.alignment)) <= address_.zeros &&
               ptx::number_in(comparison_.offset).value_or(1) % access_.alignment == 0;
    }

    /// Turns the size in `%cubind_limit` into the count of places at which the access may start.
    void leave_room() {
        line("sub.s# %cubind_limit#, %cubind_limit#, ", width() - 1, "; max.s# %cubind_limit#, %cubind_limit#, 0;");
    }

    /// The high bits of an address tell the block's place in its cluster, and the system keeps up to 1 KiB for itself.
    void hold_to_block() {
        line("add.s32 %cubind_at32, %cubind_at32, (", std::exchange(distance_, "0"), ");");
        line("and.b32 %cubind_at32, %cubind_at32, 0xffffff; mov.b32 %cubind_start32, 0;");
        line("mov.u32 %cubind_limit32, %total_smem_size; add.u32 %cubind_limit32, %cubind_limit32, 1024;");
        note_.add(if_bad_, "mov.b32 %cubind_holder, ", Holder::block_memory, "; ", if_bad_,
                  "mov.b64 %cubind_start, 0;");
        leave_room();
    }

    void hold_to_variable(const ptx::Variable& variable) {
        const bool is_generic = !access_.is_shared && !statement_.has(variable.space);
        line(is_generic ? concat("cvta.", variable.space) : "mov", ".u# %cubind_start#, ", variable.name, ";");
        if (variable.bytes == 0) {
            line("mov.u32 %cubind_last32, %dynamic_smem_size; cvt.u#.u32 %cubind_limit#, %cubind_last32;");
        } else {
            line("mov.b# %cubind_limit#, ", variable.bytes, ";");
        }
        leave_room();
        owner_.ranges_.load(note_, comparison_.value, "", if_bad_);
        is_aligned_ = is_in_step();
    }

    /// The host has allowed for the width and the direction, and has checked the pointer's own alignment.
    void hold_to_bound() {
        is_aligned_ = is_in_step();
        const std::size_t bound =
            owner_.ranges_.bound_for(*origin_, width(), writes(), is_aligned_ ? access_.alignment : 1);
        line("ld.param.u64 %cubind_start64, ", Ranges::limit_at(bound, offsetof(Limits, start)), ";");
        line("ld.param.u64 %cubind_limit64, ", Ranges::limit_at(bound, offsetof(Limits, count)), ";");
        note_.add(if_bad_, "mov.b32 %cubind_holder, ", bound, ";");
    }

    void hold_to_registers() {
        owner_.ranges_.load(out_, comparison_.value, slot_);
        if (access_.is_shared || statement_.has("const")) {
            line("cvta.to.", access_.is_shared ? "shared" : "const", ".u64 %cubind_last64, %cubind_start", slot_, ";");
        } else {
            line("mov.b64 %cubind_last64, %cubind_start", slot_, ";");
        }
        line("cvt.u#.u64 %cubind_start#, %cubind_last64; cvt.u#.u64 %cubind_limit#, %cubind_size", slot_, ";");
        // This is quicker, and as exact unless the range starts out of step with the access.
        if (width() == access_.alignment) {
            line("and.b# %cubind_limit#, %cubind_limit#, -", width(), ";");
        } else {
            leave_room();
        }
        const auto is_parameter = [&](std::size_t origin) {
            return owner_.trace_.origins[origin].kind == Origin::Kind::Parameter;
        };
        if (writes() && std::ranges::any_of(address_.origins, is_parameter)) {
            line("setp.lt.s32 %cubind_is, %cubind_holder", slot_, ", 0; selp.b# %cubind_limit#, 0, %cubind_limit#, ",
                 "%cubind_is;");
        }
        note_.add(if_bad_, "mov.b32 %cubind_holder, %cubind_holder", slot_, "; ", if_bad_,
                  "mov.b64 %cubind_start, %cubind_start", slot_, "; ", if_bad_, "mov.b64 %cubind_size, %cubind_size",
                  slot_, ";");
    }

    void compare() {
        // The start and the distance are the same for all threads, so they are put together first.
        line("sub.s# %cubind_last#, %cubind_start#, (", distance_, "); sub.s# ", offset_,
             ", %cubind_at#, %cubind_last#;");
        if (!access_.size.empty()) {
            line("mov.b32 %cubind_last32, ", access_.size, ";");
        } else if (!access_.stride.empty()) {
            line("mad.lo.u32 %cubind_last32, ", access_.stride, ", ", access_.rows_before * access_.element_bytes, ", ",
                 access_.width, ";");
        }
        if (has_fixed_width()) {
            line("setp.ge.u# %cubind_bad, ", offset_, ", %cubind_limit#;");
        } else {
            line("cvt.u#.u32 %cubind_last#, %cubind_last32; add.s# %cubind_last#, %cubind_last#, ", offset_, ";");
            line("sub.s# %cubind_last#, %cubind_last#, 1; max.u# %cubind_last#, %cubind_last#, ", offset_, ";");
            line("setp.ge.u# %cubind_bad, %cubind_last#, %cubind_limit#;");
        }
        if (!is_aligned_ && access_.alignment > 1) {
            const bool is_even = ptx::number_in(distance_).value_or(1) % access_.alignment == 0;
            line("cvt.u32.u# %cubind_last32, %cubind_at#; add.s32 %cubind_last32, %cubind_last32, (",
                 is_even ? "0" : distance_, ");");
            line("and.b32 %cubind_last32, %cubind_last32, ", access_.alignment - 1,
                 "; setp.ne.or.u32 %cubind_bad, %cubind_last32, 0, %cubind_bad;");
        }
        if (!access_.size.empty()) {
            line("setp.ne.and.u32 %cubind_bad, ", access_.size, ", 0, %cubind_bad;");
        }
        if (access_.lanes != 0 && access_.lanes < 32) {
            line("mov.u32 %cubind_last32, %laneid; setp.lt.and.u32 %cubind_bad, %cubind_last32, ", access_.lanes,
                 ", %cubind_bad;");
        }
        if (owner_.trace_.has_doubts && !access_.is_shared) {
            line("and.pred %cubind_bad, %cubind_bad, %cubind_trusts;");
        }
        if (!statement_.guard.empty()) {
            line("and.pred %cubind_bad, %cubind_bad, ", statement_.guard, ";");
        }
        if (const std::string_view unless = access_.unless; !unless.empty()) {
            line("and.pred %cubind_bad, %cubind_bad, ", unless.starts_with('!') ? "" : "!",
                 unless.substr(unless.starts_with('!') ? 1 : 0), ";");
        }
    }

    Comparisons& owner_;
    Lines& out_;
    const Statement& statement_;
    const Comparison& comparison_;
    const Access& access_;
    const Trace::Value& address_;
    const Origin* origin_;
    std::string_view bits_;
    std::string slot_;
    std::string offset_;
    std::string if_bad_;
    /// What the address is more than `%cubind_at`.
    std::string distance_ = comparison_.offset;
    bool is_aligned_ = false;
    Lines note_;
};

void Comparisons::write(Lines& out, const Statement& statement, const Comparison& comparison) {
    std::string note = Writer(*this, out, statement, comparison).write();
    waiting_.push_back(std::move(note));
}

void Comparisons::note_first_bad_access(Lines& out, bool shares_note) {
    if (waiting_.empty()) {
        return;
    }
    out.add("mov.pred %cubind_is, %cubind_bad_0;");
    for (std::size_t i = 1; i < waiting_.size(); ++i) {
        out.add("or.pred %cubind_is, %cubind_is, %cubind_bad_", i, ";");
    }
    out.add("@!%cubind_is bra $cubind_fine_", ++runs_, ";");
    out.text += shares_note ? device_code::read_note : "";
    out.add("mov.b32 %cubind_site, 0; mov.b32 %cubind_holder, 0; mov.b64 %cubind_offset, 0;");
    out.add("mov.b64 %cubind_start, 0; mov.b64 %cubind_size, 0;");
    for (; !waiting_.empty(); waiting_.pop_back()) {
        out.text += waiting_.back();
    }
    out.text += concat(device_code::write_note, "$cubind_fine_", runs_, ":\n");
}

} // namespace cubind::checking
