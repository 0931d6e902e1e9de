#pragma once

#include "facts.hpp"

#include <cubind/bindings/module.hpp>

#include <deque>
#include <map>
#include <optional>

namespace cubind::python {

/// One kernel: a plain one, an overload or an instance.
struct Signature {
    std::size_t index = 0;
    std::string name;
    /// As in "launch ops::scale".
    std::string action;
    /// Their offsets are into the bytes of one call.
    std::vector<Member> parameters{};
    std::size_t bytes = 0;
    bool uses_variables = true;
};

/// What a generated C++ file would have defined, built from `kernels.json`. It is never destroyed: a graph that a
/// framework captured may launch its code at any time, and keeps nothing of ours alive.
class Module {
public:
    /// `cubind/_module.py` has checked the description, and has added the classes and the images' bytes to it.
    explicit Module(const nb::dict& description);
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;
    ~Module() = default;

    [[nodiscard]] const Signature& signature(std::size_t index) const { return signatures_.at(index); }

    [[nodiscard]] bool is_checked() const noexcept { return is_checked_; }

    /// Loads the code onto the device at first use.
    [[nodiscard]] const bindings::Module& on(const Context& context);

    /// These use the current stream, and have finished when they return.
    [[nodiscard]] nb::bytes read(std::size_t variable, std::optional<int> device);
    void write(std::size_t variable, nb::handle value, std::optional<int> device);

private:
    const char* keep(std::string text) { return texts_.emplace_back(std::move(text)).c_str(); }
    [[nodiscard]] Member read_member(nb::handle described) const;
    [[nodiscard]] Type read_type(nb::handle described) const;
    void add_kernel(nb::handle described);

    CodeFacts facts_;
    bool is_checked_ = false;
    std::deque<std::string> texts_;
    std::deque<Type> types_;
    std::vector<Signature> signatures_;
    std::vector<Member> variables_;

    std::deque<std::vector<ParameterInfo>> parameter_infos_;
    std::vector<KernelInfo> kernel_infos_;
    std::vector<bindings::GlobalInfo> global_infos_;
    std::vector<bindings::Image> images_;
    bindings::Interface interface_;
    std::map<int, bindings::Module> loaded_;
};

} // namespace cubind::python
