#include "emit/call_writer.hpp"

#include "emit/host_code.hpp"
#include "emit/methods.hpp"
#include "support/cpp_names.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

/// Which of the types in `cubind::bindings` takes a parameter's argument, if any does.
enum class Passing : std::uint8_t { Plain, Number, Memory, Handle };

std::string handle_kind(const Type& type) {
    static const std::map<std::string, std::string> kinds{{"cudaTextureObject_t", "Texture"},
                                                          {"CUtexObject", "Texture"},
                                                          {"cudaSurfaceObject_t", "Surface"},
                                                          {"CUsurfObject", "Surface"},
                                                          {"CUtensorMap", "TensorMap"}};
    const auto kind = type.kind == Type::Kind::Alias ? kinds.find(type.name) : kinds.end();
    return kind != kinds.end() ? kind->second : "";
}

Passing passing_of(const Type& type, const Declarations& declarations) {
    if (!handle_kind(type).empty()) {
        return Passing::Handle;
    }
    if (memory_element(type, declarations) != nullptr) {
        return Passing::Memory;
    }
    return is_number(type) ? Passing::Number : Passing::Plain;
}

} // namespace

CallWriter::CallWriter(const CallContext& context, const Kernel& kernel)
    : context_(context), kernel_(kernel), parameters_(parameter_names(kernel)), choices_(parameters_.size()),
      first_default_(first_default(kernel)), taken_(parameters_.begin(), parameters_.end()),
      hides_([this](const std::string& name) { return context_.members.contains(name) || taken_.contains(name); }),
      queue_(claim_name("queue", taken_)), config_(claim_name("config", taken_)) {}

std::string CallWriter::claim(const std::string& name) {
    std::set<std::string> taken = taken_;
    taken.insert({kernel_.name, "kernels", "cubind", "std"});
    return *taken_.insert(usable_name(name, taken)).first;
}

void CallWriter::take_from_tag(std::size_t parameter, const std::string& tag) {
    choices_[parameter].tag = tag;
    drop_default(parameter);
}

void CallWriter::take_as_given(std::size_t parameter, const std::string& type) {
    choices_[parameter].given_as = type;
    drop_default(parameter);
}

void CallWriter::take_exactly(std::size_t parameter) {
    const std::string given = claim(fmt::format("Given{}", parameter + 1));
    template_parameters_.push_back("class " + given);
    require(fmt::format("::cubind::bindings::Exactly<{}, {}>", given, checked_type(parameter)));
    take_as_given(parameter, given + "&&");
}

void CallWriter::drop_default(std::size_t parameter) {
    first_default_ = std::max(first_default_, parameter + 1);
}

bool CallWriter::has_rival(std::size_t parameter, const Kernel& overload) const {
    const std::size_t shortest = std::min(kernel_.parameters.size(), overload.parameters.size());
    if (parameter >= shortest || std::max(first_default(kernel_), first_default(overload)) > shortest) {
        return false;
    }
    const Declarations& declarations = context_.interface.declarations;
    const Type& own = kernel_.parameters[parameter].type;
    const Type& other = overload.parameters[parameter].type;
    const auto is_same = [&](const Type& left, const Type& right) {
        return device_spelling(left, declarations) == device_spelling(right, declarations);
    };
    const Passing passing = passing_of(own, declarations);
    if (passing != passing_of(other, declarations) || is_same(own, other)) {
        return false;
    }
    if (passing != Passing::Memory) {
        return passing == Passing::Number;
    }
    const Type element = unqualified(*memory_element(own, declarations));
    const Type other_element = unqualified(*memory_element(other, declarations));
    return is_same(element, other_element) || element.name == "void" || other_element.name == "void";
}

std::string CallWriter::checked_type(std::size_t parameter) const {
    const std::string type = checked_type_for_anyone(parameter);
    const bool may_be_mirror =
        !choices_[parameter].tag.empty() ||
        mirror_in(kernel_.parameters[parameter].type, context_.interface.declarations) != nullptr;
    return context_.reader != Reader::Anyone && may_be_mirror && !type.empty()
               ? fmt::format("::cubind::bindings::OrOwn<{}>", type)
               : type;
}

std::string CallWriter::checked_type_for_anyone(std::size_t parameter) const {
    if (!choices_[parameter].tag.empty()) {
        return fmt::format("::cubind::bindings::Parameter<{}, {}>", choices_[parameter].tag, parameter);
    }
    const Declarations& declarations = context_.interface.declarations;
    const Type& type = kernel_.parameters[parameter].type;
    const auto spelled = [&](const Type& part) { return context_.names.spell(part, "", hides_); };
    switch (passing_of(type, declarations)) {
    case Passing::Number:
        return fmt::format("::cubind::bindings::Number<{}>", spelled(type));
    case Passing::Memory:
        return fmt::format("::cubind::bindings::{}<{}>", type.kind == Type::Kind::Pointer ? "Pointer" : "Span",
                           spelled(*memory_element(type, declarations)));
    case Passing::Handle:
        return fmt::format("::cubind::bindings::Handle<{}, ::cubind::bindings::HandleKind::{}>", spelled(type),
                           handle_kind(type));
    default:
        // By reference, since compilers differ in how they pass an over-aligned value.
        return underlying(type).kind == Type::Kind::Declared
                   ? struct_parameter(type, declarations, context_.names, hides_)
                   : "";
    }
}

std::string CallWriter::write(const std::string& index) const {
    std::vector<std::string> declared{"const ::cubind::Queue& " + queue_, "const ::cubind::LaunchConfig& " + config_};
    std::vector<std::string> passed{"cubind_module.module_", index, queue_, config_};
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
        const Parameter& parameter = kernel_.parameters[i];
        const std::string& name = parameters_[i];
        const std::string& given_as = choices_[i].given_as;
        const Passing passing = passing_of(parameter.type, context_.interface.declarations);
        const std::string type = checked_type(i);
        declared.push_back(type.empty() ? context_.names.spell(parameter.type, name, hides_)
                                        : (given_as.empty() ? type : given_as) + " " + name);
        if (i >= first_default_) {
            const std::string value = spell_number(parameter.type, parameter.default_value, context_.names, hides_);
            declared.back() += passing == Passing::Handle
                                   ? fmt::format(" = {}{{{}}}", context_.names.spell(parameter.type, "", hides_), value)
                                   : " = " + value;
        }
        passed.push_back(given_as.empty() ? name : fmt::format("static_cast<{}>({})", type, name));
    }
    const std::string head = template_parameters_.empty() ? "" : wrapped("    template <", template_parameters_, ">");
    // Not `enable_if_t`, whose failure g++ explains only once in a file.
    const std::string result = conditions_.empty()
                                   ? "::cubind::GraphNode"
                                   : fmt::format("typename ::std::enable_if<({}), ::cubind::GraphNode>::type",
                                                 join(conditions_, " &&\n" + std::string(44, ' ')));
    return fmt::format("{}    CUBIND_LOCAL {}\n{}{}    }}\n", head, result,
                       wrapped("    " + kernel_.name + "(", declared, ") const {"),
                       wrapped("        return ::cubind::bindings::call(", passed, ");"));
}

} // namespace cubind::generator
