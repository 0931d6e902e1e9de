#pragma once

// The fixed pieces of PTX that instrumented functions are made of. `layout.hpp` describes the memory that they use.
//
// A thread keeps its first bad access in a note, in local memory, and reports that as it ends. The note also has the
// table's address and the launch's stamp, so a function's instrumented copy needs only the note's address.

#include <string>
#include <string_view>

namespace cubind::checking::device_code {

/// The registers that every instrumented function has. `waiting` is how many accesses may wait to be noted.
[[nodiscard]] std::string registers(std::size_t waiting);

/// The variables of a program. Those of linked programs become one.
[[nodiscard]] std::string variables(bool is_relocatable, bool has_launch_slots);

/// Starts a kernel: it fills `%cubind_table` and `%cubind_stamp` from the last parameter.
extern const std::string_view kernel_start;
/// Leaves the launch's header in a slot, for the functions that are called through a pointer or from another source.
[[nodiscard]] std::string fill_slot();
/// Starts such a function: it reads the slot. `%cubind_report` and `%cubind_table` are 0 if the kernel did not fill it.
[[nodiscard]] std::string start_from_slot();
/// Follows either start, in a function that calls an instrumented copy.
extern const std::string_view share_note;
/// Starts the instrumented copy of a function.
extern const std::string_view start_from_note;
/// Sets `%cubind_clean` from the note, which another function may have written.
extern const std::string_view read_note;
extern const std::string_view write_note;

/// Fills the three registers whose names end in `suffix` with the range of a pointer.
[[nodiscard]] std::string look_up(std::string_view pointer, std::string_view suffix, bool may_lack_table);

/// The label `$cubind_exit`, where a thread reports its note and ends or returns.
[[nodiscard]] std::string ending(bool is_kernel);

} // namespace cubind::checking::device_code
