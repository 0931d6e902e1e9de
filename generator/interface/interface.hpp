#pragma once

#include "interface/declaration.hpp"
#include "manifest/forms.hpp"

#include <array>
#include <set>

namespace cubind::generator {

struct Parameter {
    /// Empty if the source gives none.
    std::string name{};
    Type type{};
    std::size_t size = 0;
    std::size_t alignment = 1;
    /// A number or "nullptr", if the source has a default argument that is one.
    std::string default_value{};
    /// It may lead the kernel to memory that a launch does not declare, as a `float**` or a texture's handle does.
    bool reaches_further = true;
    /// Of what a pointer or a `DeviceSpan` refers to, or 0 if that has none.
    std::size_t element_size = 0;
    /// Not 0 if it is a struct that reaches further through this many spans, and in no other way.
    std::size_t only_spans = 0;
};

/// What a kernel's attributes demand of its launches; zeros where it has none.
struct LaunchBounds {
    std::size_t max_threads = 0;
    std::size_t min_blocks = 0;
    std::array<std::size_t, 3> cluster{};
    /// From `__block_size__`, which also makes the grid count clusters.
    std::array<std::size_t, 3> block{};

    friend bool operator==(const LaunchBounds&, const LaunchBounds&) = default;
};

struct TemplateParameter {
    /// Empty if the source gives none.
    std::string name{};
    /// An integer, a `bool` or an enumerator. The host gives a type for any other parameter.
    bool is_value = false;
    bool is_pack = false;
};

/// A `__global__` template.
struct Template {
    /// The name of its member template in `Kernels`.
    std::string name{};
    /// Its qualified name, and the same with the inline namespaces that its symbols also spell.
    std::string origin{};
    std::string symbol_name{};
    /// Tells it from every other template, even one of the same name.
    std::string key{};
    std::vector<TemplateParameter> parameters{};
    /// Whether the instances that the source itself launches or instantiates are to be bound.
    bool is_wanted = false;
};

/// Where a call can take a template argument from: the type of one parameter, or what that points to.
struct Deduction {
    std::size_t parameter = 0;
    bool is_pointee = false;

    friend bool operator==(const Deduction&, const Deduction&) = default;
};

/// What makes a kernel callable as an instance of its template.
struct Instance {
    std::string template_key{};
    /// With a pack's elements written out. It stops at a default argument that the host cannot spell.
    std::vector<Type> arguments{};
    /// One element for each of `arguments`.
    std::vector<std::optional<Deduction>> deductions{};
    /// For each of `arguments`, whether it is a type that some parameter's type is made from.
    std::vector<bool> shows_in_parameters{};
    /// A call may give as few arguments as this, since the rest are the template's defaults.
    std::size_t fewest = 0;
    /// An expression for the address that `arguments` lead to, which has to be the kernel's.
    std::string address{};
};

/// An instance that the source launches or instantiates, as its symbol spells it.
struct FoundInstance {
    std::string origin{};
    /// With their brackets.
    std::string template_arguments{};
    std::string parameters{};
    /// Why it cannot be bound, if its symbol already shows that.
    std::string obstacle{};
};

/// In a module of several sources: the one whose code has a kernel or a variable, and its place in that one's symbols.
struct Home {
    std::size_t unit = 0;
    std::size_t symbol = 0;
};

struct Kernel {
    /// The name of its methods.
    std::string name{};
    /// Its qualified name, which its overloads and the other instances of its template share.
    std::string origin{};
    /// As an export spells it, such as "image::pick<float, 4>".
    std::string source_name{};
    /// An expression for its address, and the namespace to evaluate that in. An anonymous one has an empty name.
    std::string address{};
    std::vector<std::string> address_scope{};
    /// Its symbol, if that is just its name.
    std::string plain_symbol{};
    std::vector<Parameter> parameters{};
    /// Lines of plain text.
    std::vector<std::string> doc{};
    std::vector<std::string> architectures{};
    /// One element for each of `architectures`.
    std::vector<LaunchBounds> bounds{};
    /// An export names it outright, not by a pattern, so it is an error if it cannot be bound.
    bool is_named_by_export = false;
    /// An overload or instance that no export names. Those are all skipped if a failure points at no kernel.
    bool is_optional = false;
    /// Whether `Module` has methods for it too. Those need a name that is this kernel's alone.
    bool has_forms = true;
    std::optional<Instance> instance{};
    /// Where messages about it point. While a kernel may still be skipped this is a label, which traces a failure to
    /// it.
    Place place{};
    Place written_at{};
    Home home{};
};

/// A number that the source names.
struct Constant {
    /// Its name on the host, and in messages.
    std::string name{};
    std::string source_name{};
    /// Code for it at the end of the source.
    std::string expression{};
    /// For a member of an instance's traits: that kernel's `source_name`, and its name among that kernel's constants.
    std::string instance{};
    std::string name_in_instance{};
    Type type{};
    /// As `Parameter::default_value` has a number.
    std::string value{};
    std::vector<std::string> architectures{};
    Place place{};
};

/// A `__constant__` or `__device__` variable.
struct Global {
    /// The name of its accessor.
    std::string name{};
    std::string source_name{};
    /// Empty unless it is in an anonymous namespace. Then it lists every namespace around it, an anonymous one as "".
    std::vector<std::string> anonymous_scope{};
    /// Of an element, if it is an array.
    Type type{};
    std::size_t element_size = 0;
    /// It may hold a pointer or a handle.
    bool reaches_further = true;
    /// Set if it is `__managed__`, which has no constant address to learn a symbol from.
    std::string plain_symbol{};
    std::vector<std::string> architectures{};
    Place place{};
    /// Whether it has internal linkage.
    bool is_static = false;
    Home home{};
};

/// A declaration of a function or a variable that relocatable code may share between sources.
struct LinkedName {
    std::string symbol{};
    std::string name{};
    std::string architecture{};
    /// Its own type, under an empty key, and the layout of each type that it leads to.
    std::map<std::string, std::string> types{};
    Place place{};
};

struct Skipped {
    std::string name;
    std::string reason;
};

/// A module's kernels, variables and types: all that the emitters need to write its bindings.
struct Interface {
    std::string module;
    std::string cpp_namespace;
    std::vector<std::string> architectures;
    std::vector<Form> forms;
    std::vector<Kernel> kernels;
    /// Those that no export excludes, whether or not an instance is bound.
    std::vector<Template> templates;
    std::vector<Global> globals;
    std::vector<Constant> constants;
    std::vector<Skipped> skipped;
    /// Finished messages for standard error. One may be there several times.
    std::vector<std::string> warnings;
    Declarations declarations;
    /// The source's own typedefs that its signatures use.
    std::map<std::string, Type> typedefs;
    /// As they follow `#include`.
    std::vector<std::string> host_headers;
    /// The headers that nvcc includes by itself and that the host headers need, with their angle brackets.
    std::vector<std::string> implied_headers;
    /// The definitions that the host headers use, each as NAME or NAME=value.
    std::vector<std::string> host_definitions;
    /// The qualified name of every kernel that the parse saw, bound or not.
    std::vector<std::string> seen_kernels;
    /// If the module has `CONSTANTS`: the plain name of every static member of the source's classes.
    std::set<std::string> static_members;
    /// For each export, whether it named anything.
    std::vector<bool> matched_exports;
    /// For one source of several: the kernels that an export names, and that this source only declares.
    std::vector<Kernel> undefined_kernels;
    /// Only for relocatable code.
    std::vector<LinkedName> linked_names;
    /// Only for other code: the device variables that the source declares `extern` and does not define.
    std::vector<LinkedName> undefined_variables;
};

/// Whether its launch bounds differ between architectures.
[[nodiscard]] bool bounds_vary(const Kernel& kernel);

/// What the runtime calls it: its methods' name if that is its alone, or else its `source_name`.
[[nodiscard]] const std::string& unique_name(const Kernel& kernel);

/// Such as "(const float*, image::Pixel)".
[[nodiscard]] std::string readable_signature(const Kernel& kernel);

/// A pointer to the kernel as device code declares it, such as "void (*name)(float*)"; with no name, just the type.
[[nodiscard]] std::string pointer_to(const Kernel& kernel, const Declarations& declarations,
                                     const std::string& name = "");

/// The first of the parameters that a call may leave out, or their count.
[[nodiscard]] std::size_t first_default(const Kernel& kernel);

/// The types of its parameters and template arguments.
[[nodiscard]] std::vector<const Type*> types_of(const Kernel& kernel);

/// The types of the parameters, template arguments, globals and constants that an architecture has; with none named, of
/// all.
[[nodiscard]] std::vector<const Type*> bound_types(const Interface& interface, const std::string& architecture = "");

} // namespace cubind::generator
