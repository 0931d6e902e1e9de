#include "common/check/device_code.hpp"

#include "common/check/layout.hpp"
#include "common/text.hpp"

namespace cubind::checking::device_code {
namespace {

using common::concat;
using common::replace_all;

static_assert(Holder::looked_up == 1024 && Holder::block_memory == 1025, "the PTX below spells these out");

/// There are 16 slots, chosen by the grid's id, and the table's address follows them. A slot has the report's address,
/// the stamp and the id. Two grids that share a slot cost each other checks, and never a false report.
constexpr std::string_view find_slot = R"(
	.reg .pred %p;
	.reg .b32 %id, %stamp, %x;
	.reg .b64 %slot, %a, %b;
	mov.u64 %a, %gridid; cvt.u32.u64 %id, %a; and.b32 %x, %id, 15;
	mov.u64 %slot, cubind_checked_launches; mad.wide.u32 %slot, %x, 16, %slot;
	ld.global.v2.u64 {%a, %b}, [%slot];
)";

/// It tries both shortcuts at once, then shared memory, and then searches the rows.
constexpr std::string_view search = R"(	{
	.reg .pred %p, %q;
	.reg .b32 %half, %cell_shift, %hash_shift, %launched, %mask, %since, %x, %y;
	.reg .b64 %row, %at, %first, %next, %a, %b;
	mov.b32 %cubind_holder{suffix}, 1024;
	{guard}
	ld.global.nc.v4.u32 {%half, %cell_shift, %hash_shift, %x}, [%cubind_table];
	and.b32 %launched, %cubind_stamp, 0x7fffffff; not.b32 %mask, %cubind_stamp; or.b32 %mask, %mask, 0x7fffffff;
	shr.u64 %a, %cubind_pointer, %cell_shift; cvt.u32.u64 %x, %a; and.b32 %x, %x, {cell mask};
	mad.wide.u32 %at, %x, 32, %cubind_table;
	cvt.u32.u64 %x, %cubind_pointer; mul.lo.u32 %x, %x, {factor}; shr.u32 %x, %x, %hash_shift;
	add.u32 %x, %x, {starts}; mad.wide.u32 %row, %x, 32, %cubind_table;
	ld.global.nc.v2.u64 {%first, %a}, [%at+{cells}]; mov.b64 {%x, %since}, %a;
	ld.global.nc.v2.u64 {%next, %b}, [%row+{cells}];
	sub.s64 %first, %cubind_pointer, %first; cvt.u64.u32 %a, %x;
	setp.eq.u64 %q, %next, %cubind_pointer;
	setp.lt.or.u64 %p, %first, %a, %q;
	mov.b64 {%x, %y}, %b; selp.b32 %since, %y, %since, %q; selp.b64 %at, %row, %at, %q;
	ld.global.nc.v2.u64 {%cubind_start{suffix}, %cubind_size{suffix}}, [%at+{cells}+16];
	and.b32 %since, %since, %mask; setp.le.and.u32 %p, %since, %launched, %p;
	@%p bra $cubind_found;
	isspacep.shared %p, %cubind_pointer;
	@!%p bra $cubind_search;
	cvta.to.shared.u64 %a, %cubind_pointer; and.b64 %a, %a, 0xffffff; sub.s64 %cubind_start{suffix}, %cubind_pointer, %a;
	mov.u32 %x, %total_smem_size; add.u32 %x, %x, 1024; cvt.u64.u32 %cubind_size{suffix}, %x;
	mov.b32 %cubind_holder{suffix}, 1025;
	bra $cubind_found;
$cubind_search:
	mov.b64 %row, %cubind_table;
$cubind_halve:
	.pragma "nounroll";
	mad.wide.u32 %at, %half, 1, %row;
	ld.global.nc.u64 %first, [%at+32];
	setp.le.u64 %p, %first, %cubind_pointer;
	selp.b64 %row, %at, %row, %p;
	shr.u32 %half, %half, 1;
	setp.ge.u32 %p, %half, 32;
	@%p bra $cubind_halve;
	ld.global.nc.v2.u64 {%first, %a}, [%row+32]; mov.b64 {%y, %since}, %a;
	ld.global.nc.v2.u64 {%next, %a}, [%row+64]; cvt.u32.u64 %x, %a;
	setp.eq.u32 %p, %x, %y;
	setp.le.and.u64 %p, %first, %cubind_pointer, %p;
	setp.gt.and.u64 %p, %next, %cubind_pointer, %p;
	and.b32 %since, %since, %mask; setp.le.and.u32 %p, %since, %launched, %p;
	ld.global.nc.v2.u64 {%cubind_start{suffix}, %cubind_size{suffix}}, [%row+48];
	@%p bra $cubind_found;
$cubind_unknown:
	mov.b64 %cubind_start{suffix}, 0; mov.b64 %cubind_size{suffix}, 0x7fffffffffffffff;
$cubind_found:
	}
)";

// Of all the threads with a bad access, the report keeps the one with the lowest rank: the smallest offset, and then
// the first thread. It is the same from run to run, and for an overrun it is the first element past the end. The lock
// is taken and given back within one turn of the loop, which is safe where a warp's threads run in step. The version
// is odd while the report is being written, since the host may be reading it.
constexpr std::string_view report = R"($cubind_exit:
	{
	.reg .pred %p;
	.reg .b32 %x, %y, %z, %n, %who;
	.reg .b64 %rank, %a, %b;
	setp.eq.or.u64 %p, %cubind_report, 0, %cubind_clean;
	@%p {leave};
	mov.u32 %who, %ctaid.z; mov.u32 %n, %nctaid.y; mov.u32 %x, %ctaid.y; mad.lo.u32 %who, %who, %n, %x;
	mov.u32 %n, %nctaid.x; mov.u32 %x, %ctaid.x; mad.lo.u32 %who, %who, %n, %x;
	mov.u32 %n, %ntid.z; mov.u32 %x, %tid.z; mad.lo.u32 %who, %who, %n, %x;
	mov.u32 %n, %ntid.y; mov.u32 %x, %tid.y; mad.lo.u32 %who, %who, %n, %x;
	mov.u32 %n, %ntid.x; mov.u32 %x, %tid.x; mad.lo.u32 %who, %who, %n, %x;
	ld.local.u64 %a, [%cubind_note+8];
	abs.s64 %a, %a; min.u64 %a, %a, 0xfffffffe; cvt.u32.u64 %x, %a;
	mov.b64 %rank, {%who, %x};
$cubind_try:
	ld.volatile.global.u64 %a, [%cubind_report+8];
	setp.ge.u64 %p, %rank, %a;
	@%p {leave};
	atom.global.exch.b32 %x, [cubind_checked_lock], 1;
	setp.ne.u32 %p, %x, 0;
	@%p bra $cubind_again;
	ld.volatile.global.u64 %a, [%cubind_report+8];
	setp.ge.u64 %p, %rank, %a;
	@%p bra $cubind_unlock;
	ld.volatile.global.u32 %n, [%cubind_report];
	add.u32 %n, %n, 1;
	st.volatile.global.u32 [%cubind_report], %n;
	membar.sys;
	setp.eq.s64 %p, %a, -1;
	mov.u64 %a, %globaltimer;
	@%p st.volatile.global.u64 [%cubind_report+16], %a;
	st.volatile.global.u64 [%cubind_report+8], %rank;
	ld.local.u64 %a, [%cubind_note+8]; st.volatile.global.u64 [%cubind_report+24], %a;
	ld.local.u64 %a, [%cubind_note+16]; st.volatile.global.u64 [%cubind_report+80], %a;
	ld.local.u64 %a, [%cubind_note+24]; st.volatile.global.u64 [%cubind_report+32], %a;
	ld.local.v2.u32 {%x, %who}, [%cubind_note]; st.volatile.global.u32 [%cubind_report+4], %x;
	and.b32 %who, %who, 0x7fffffff; st.volatile.global.u32 [%cubind_report+72], %who;
{copy limits}	mov.u32 %x, %ctaid.x; mov.u32 %y, %ctaid.y; st.volatile.global.v2.u32 [%cubind_report+48], {%x, %y};
	mov.u32 %z, %ctaid.z; mov.u32 %x, %tid.x; st.volatile.global.v2.u32 [%cubind_report+56], {%z, %x};
	mov.u32 %y, %tid.y; mov.u32 %z, %tid.z; st.volatile.global.v2.u32 [%cubind_report+64], {%y, %z};
	membar.sys;
	add.u32 %n, %n, 1;
	st.volatile.global.u32 [%cubind_report], %n;
	membar.sys;
$cubind_unlock:
	atom.global.exch.b32 %x, [cubind_checked_lock], 0;
$cubind_again:
	bra $cubind_try;
	}
)";

constexpr std::string_view copy_limits = R"(	setp.ge.u32 %p, %who, 1024;
	@%p bra $cubind_copied;
	mov.b64 %a, cubind_checks; mad.wide.u32 %a, %who, 40, %a;
	ld.param.u64 %b, [%a+24]; st.volatile.global.u64 [%cubind_report+80], %b;
	ld.param.u64 %b, [%a+40]; st.volatile.global.u64 [%cubind_report+32], %b;
	ld.param.u64 %b, [%a+48]; st.volatile.global.u64 [%cubind_report+40], %b;
	ld.param.u64 %b, [%a+56]; st.volatile.global.u64 [%cubind_report+88], %b;
$cubind_copied:
)";

} // namespace

std::string registers(std::size_t waiting) {
    return replace_all(
        R"(	.reg .pred %cubind_clean, %cubind_is, %cubind_bad, %cubind_skip, %cubind_trusts, %cubind_bad_<N>;
	.reg .b32 %cubind_stamp, %cubind_site, %cubind_holder, %cubind_holder_<N>;
	.reg .b32 %cubind_at32, %cubind_start32, %cubind_limit32, %cubind_last32, %cubind_offset32_<N>;
	.reg .b64 %cubind_at64, %cubind_start64, %cubind_limit64, %cubind_last64, %cubind_offset64_<N>;
	.reg .b64 %cubind_report, %cubind_table, %cubind_note, %cubind_pointer;
	.reg .b64 %cubind_offset, %cubind_start, %cubind_size, %cubind_start_<N>, %cubind_size_<N>;
)",
        "<N>", concat("<", waiting, ">"));
}

std::string variables(bool is_relocatable, bool has_launch_slots) {
    const std::string_view linkage = is_relocatable ? ".weak " : "";
    return concat(linkage, ".global .align 4 .u32 cubind_checked_lock;\n",
                  has_launch_slots ? concat(linkage, ".global .align 16 .b8 cubind_checked_launches[264];\n") : "");
}

constexpr std::string_view kernel_start = R"(	.local .align 16 .b8 cubind_note[48];
	mov.u64 %cubind_note, cubind_note; setp.eq.u32 %cubind_clean, 0, 0;
	ld.param.u64 %cubind_report, [cubind_checks];
	ld.param.u64 %cubind_table, [cubind_checks+8];
	ld.param.u32 %cubind_stamp, [cubind_checks+16];
)";

constexpr std::string_view share_note = R"(	st.local.u32 [%cubind_note], 0;
	st.local.u64 [%cubind_note+32], %cubind_table; st.local.u32 [%cubind_note+40], %cubind_stamp;
)";

constexpr std::string_view start_from_note = R"(	mov.b64 %cubind_note, %cubind_callers_note;
	ld.local.u64 %cubind_table, [%cubind_note+32]; ld.local.u32 %cubind_stamp, [%cubind_note+40];
)";

constexpr std::string_view read_note =
    "\tld.local.u32 %cubind_site, [%cubind_note]; setp.eq.u32 %cubind_clean, %cubind_site, 0;\n";

constexpr std::string_view write_note =
    R"(	@%cubind_clean st.local.v2.u32 [%cubind_note], {%cubind_site, %cubind_holder};
	@%cubind_clean st.local.u64 [%cubind_note+8], %cubind_offset;
	@%cubind_clean st.local.v2.u64 [%cubind_note+16], {%cubind_start, %cubind_size};
	setp.ne.u32 %cubind_clean, 0, 0;
)";

// Most threads find the slot filled, and write nothing.
std::string fill_slot() {
    return concat("\t{", find_slot, R"(	setp.ne.u64 %p, %a, %cubind_report;
	mov.b64 %a, {%cubind_stamp, %id};
	setp.ne.or.u64 %p, %a, %b, %p;
	@%p st.global.v2.u64 [%slot], {%cubind_report, %a};
	ld.global.u64 %a, [cubind_checked_launches+256];
	setp.ne.u64 %p, %a, %cubind_table;
	@%p st.global.u64 [cubind_checked_launches+256], %cubind_table;
	}
)");
}

std::string start_from_slot() {
    return concat(R"(	.local .align 16 .b8 cubind_note[48];
	mov.u64 %cubind_note, cubind_note; setp.eq.u32 %cubind_clean, 0, 0;
	{)",
                  find_slot, R"(	mov.b64 {%cubind_stamp, %x}, %b;
	setp.eq.u32 %p, %x, %id;
	selp.b64 %cubind_report, %a, 0, %p;
	ld.global.u64 %a, [cubind_checked_launches+256];
	selp.b64 %cubind_table, %a, 0, %p;
	}
)");
}

std::string look_up(std::string_view pointer, std::string_view suffix, bool may_lack_table) {
    std::string text = replace_all(std::string(search), "{cell mask}", concat(TableHeader::most_cells - 1));
    text = replace_all(std::move(text), "{cells}", concat(TableHeader::cells_at));
    text = replace_all(std::move(text), "{starts}", concat(TableHeader::most_cells));
    text = replace_all(std::move(text), "{factor}", concat(TableHeader::hash_factor));
    const std::string_view guard = may_lack_table ? "setp.eq.u64 %p, %cubind_table, 0; @%p bra $cubind_unknown;" : "";
    return concat("\tmov.b64 %cubind_pointer, ", pointer, ";\n",
                  replace_all(replace_all(std::move(text), "{suffix}", suffix), "{guard}", guard));
}

std::string ending(bool is_kernel) {
    return replace_all(replace_all(std::string(report), "{leave}", is_kernel ? "exit" : "ret"), "{copy limits}",
                       is_kernel ? copy_limits : "");
}

} // namespace cubind::checking::device_code
