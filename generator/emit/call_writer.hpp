#pragma once

#include "emit/host_names.hpp"

namespace cubind::generator {

/// Who includes the header that is being written.
enum class Reader : std::uint8_t {
    Anyone,
    /// The source of a `HOST_CODE` module, which may pass its own types in place of their mirrors.
    OwnSource,
    /// The same, while only its device code is wanted. It is not yet known which instances are bound, so a call of
    /// any instance compiles.
    OwnSourceDraft,
};

/// What every method of `Kernels` is written in.
struct CallContext {
    const Interface& interface;
    const HostNames& names;
    /// The names in the class, which hide types of the same name.
    std::set<std::string> members;
    Reader reader = Reader::Anyone;
};

/// Writes one method of `Kernels`. Each parameter starts as the checked type for the kernel's, and can then be changed.
class CallWriter {
public:
    CallWriter(const CallContext& context, const Kernel& kernel);
    CallWriter(const CallWriter&) = delete;
    CallWriter& operator=(const CallWriter&) = delete;

    /// A name for a template parameter, which gives way to the kernel's own.
    [[nodiscard]] std::string claim(const std::string& name);
    [[nodiscard]] const HostNames::Hides& hides() const noexcept { return hides_; }

    /// For a type that differs between the instances of a template.
    void take_from_tag(std::size_t parameter, const std::string& tag);
    /// Declares the parameter as `type`, and converts it in the body.
    void take_as_given(std::size_t parameter, const std::string& type);
    /// Takes only an argument that needs no conversion in C++.
    void take_exactly(std::size_t parameter);
    void drop_default(std::size_t parameter);
    /// The method exists only where this condition on its template parameters holds.
    void require(std::string condition) { conditions_.push_back(std::move(condition)); }

    /// Whether one argument could convert both to this parameter and to the different one that an overload has there.
    [[nodiscard]] bool has_rival(std::size_t parameter, const Kernel& overload) const;

    /// `index` is an expression for the kernel's place in the module.
    [[nodiscard]] std::string write(const std::string& index) const;

private:
    struct Choice {
        std::string tag{};
        std::string given_as{};
    };

    /// Empty if the parameter is declared as the kernel has it.
    [[nodiscard]] std::string checked_type(std::size_t parameter) const;
    [[nodiscard]] std::string checked_type_for_anyone(std::size_t parameter) const;

    const CallContext& context_;
    const Kernel& kernel_;
    std::vector<std::string> parameters_;
    std::vector<Choice> choices_;
    /// Those that `take_exactly` has added.
    std::vector<std::string> template_parameters_;
    std::vector<std::string> conditions_;
    std::size_t first_default_;
    std::set<std::string> taken_;
    HostNames::Hides hides_;
    std::string queue_;
    std::string config_;
};

} // namespace cubind::generator
