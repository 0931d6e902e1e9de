#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace cubind::checking {

/// Counts of the accesses that code has to global, constant and shared memory.
struct Counts {
    std::size_t traced = 0;
    std::size_t untraced = 0;
    /// Two parts of `untraced`: textures, surfaces and tensor maps, and the called functions whose code is not at hand.
    std::size_t in_hardware = 0;
    std::size_t calls_elsewhere = 0;

    Counts& operator+=(const Counts& other);
};

struct FunctionCounts {
    Counts own{};
    std::set<std::string> callees{};
    bool calls_through_pointers = false;
    bool has_address_taken = false;
};

/// The functions of one source, by symbol.
using CallGraph = std::map<std::string, FunctionCounts, std::less<>>;

/// The counts of these functions of `home`, and of all that they may call there or in the `linked` sources. It leaves
/// out the functions in `counted`, and adds to those.
[[nodiscard]] Counts count_from(const std::vector<std::string>& symbols, const CallGraph& home,
                                std::span<const CallGraph* const> linked = {},
                                std::set<const FunctionCounts*>* counted = nullptr);

/// Whether some function may come to call itself.
[[nodiscard]] bool has_recursion(const CallGraph& graph);

/// Such as "3 of 120 accesses are not checked (2 go through textures or tensor maps)". Empty if all are checked.
[[nodiscard]] std::string untraced_text(const Counts& counts);

} // namespace cubind::checking
