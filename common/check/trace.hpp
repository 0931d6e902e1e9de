#pragma once

// Finds which pointer or variable, called an origin, each address of a function was computed from.
//
// Every instruction that fills a register either passes on an operand's origin, as adding an index does, or gives a
// value that has none. A register gathers the origins of all the instructions that fill it, wherever they stand. nvcc
// gives nearly every value a register of its own, so most end up with one. Where there are several, as after a select
// or in a loop that swaps two buffers, the code has to carry the range along in more registers.
//
// Whatever could move an address from one object into another, such as the difference of two pointers, loses the
// origin. An access is then not checked, which is better than reporting a correct program.

#include "common/check/compared.hpp"
#include "common/check/pointers.hpp"

#include <set>

namespace cubind::checking {

struct Origin {
    /// A pointer in one of the function's parameters, a variable, or a pointer from anywhere else.
    enum class Kind : std::uint8_t { Parameter, Variable, Loaded };

    Kind kind = Kind::Loaded;
    Flows::Word word{};
    const ptx::Variable* variable = nullptr;
    Compared compared = Compared::Never;
};

/// How a called function compares one of its arguments with other pointers.
using Compares = std::function<Compared(std::string_view callee, std::size_t argument)>;

class Trace {
public:
    /// What a register or a symbol may hold.
    struct Value {
        /// Indices into `origins`.
        std::set<std::size_t> origins{};
        /// What sorts of origin those are, and what else it may be. Each is a set of flags.
        unsigned sorts = 0;
        unsigned others = 0;
        /// How many of its low bits are 0. For an address from a parameter, it is of the distance from that.
        unsigned zeros = 0;

        /// Whether it can only be an address of local memory or of a parameter.
        [[nodiscard]] bool is_local() const;
        /// Whether it can only be an address in variables of this space, which is "shared" or "const".
        [[nodiscard]] bool is_only_in(std::string_view space) const;
    };

    /// Where a flow's target gets its origin.
    struct Step {
        /// The values whose origin it takes: none, one, or two. Of two, a select takes that of its choice, and a sum
        /// that of the larger.
        std::vector<std::size_t> passed{};
        /// The flow itself is an origin, whose value is the one that is passed.
        bool is_origin = false;
        /// It subtracts its last operand from an offset. If that is an address, the offset may lead to another object.
        bool is_doubted = false;
    };

    /// `is_held` says which words of the parameters come with a range. Pointers in the others count as loaded.
    Trace(const Flows& code, const std::function<bool(const Flows::Word&)>& is_held, const TakesPointer& takes_pointer,
          const Compares& compares);

    /// The value's origin, if it has the same one whenever it is used.
    [[nodiscard]] const Origin* only_origin(std::size_t value) const;

    /// As those of `Flows`, and then one for each origin that a load gives.
    std::vector<Value> values;
    std::vector<Origin> origins;
    /// One for each flow.
    std::vector<Step> steps;
    /// Some step is doubted. A thread for which the doubt comes true gives up its checks in this function.
    bool has_doubts = false;

private:
    Value add_origin(const Origin& origin, unsigned sort);
    void spread();
    void find_comparisons(const Compares& compares);
    void find_doubts();
    void count_zeros();

    const Flows& code_;
    std::vector<Evidence> evidence_;
};

} // namespace cubind::checking
