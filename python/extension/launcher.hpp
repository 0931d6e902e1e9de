#pragma once

#include "encoder.hpp"
#include "module.hpp"

#include <tuple>

namespace cubind::python {

/// The kernels that one name stands for. A call launches the one that fits its arguments best.
class Launcher {
public:
    Launcher(Module& module, std::string label, const std::vector<std::size_t>& kernels);

    // In each of these, `arguments` is a tuple that starts with the config, and `keywords` is a dict or null.

    /// A call from the user. It launches, or hands a call that has outputs or is being traced to `_calls.py`.
    [[nodiscard]] nb::object call(nb::handle self, nb::handle arguments, nb::handle keywords) const;

    /// Returns false, and launches nothing, if the call needs `_calls.py`. With `has_new_arrays`, even a named stream
    /// waits for the stream that the arrays were allocated on.
    [[nodiscard]] bool launch(nb::handle arguments, nb::handle keywords, bool has_new_arrays) const;

    /// Checks a call whose arrays are `Buffer`s with no memory, and marks those that it would write. The result says
    /// which candidate would run, whether it is checked, and whether it may use memory besides those arrays.
    [[nodiscard]] std::tuple<std::size_t, bool, bool> rehearse(nb::handle arguments, nb::handle keywords) const;

    /// A launcher for one of the candidates.
    [[nodiscard]] Launcher only(std::size_t candidate) const;

private:
    class Call;

    Module* module_;
    std::string label_;
    std::vector<const Signature*> candidates_;
};

} // namespace cubind::python
