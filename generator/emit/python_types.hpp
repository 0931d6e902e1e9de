#pragma once

#include "interface/interface.hpp"
#include "interface/tensor_types.hpp"

#include <nlohmann/json.hpp>

namespace cubind::generator {

/// `name` as Python can spell it and as nothing in `taken` is spelled. The result is added to `taken`.
std::string claim_python_name(const std::string& name, std::set<std::string>& taken);

/// The table of types in a Python package's description. It has all that it takes to write a value as bytes, and a type
/// comes after those that it is made of.
class PythonTypes {
public:
    /// Structs and enums become classes, whose names are claimed in `taken`.
    PythonTypes(const Declarations& declarations, std::set<std::string>& taken)
        : declarations_(declarations), taken_(taken) {}

    /// The type's place in the table.
    [[nodiscard]] std::size_t add(const Type& type);

    /// Every word that stands for the type as a template argument, such as "__half" and "float16".
    [[nodiscard]] std::vector<std::string> names_of(const Type& type);

    [[nodiscard]] const nlohmann::ordered_json& table() const noexcept { return table_; }

private:
    using Json = nlohmann::ordered_json;

    [[nodiscard]] Json describe(const Type& type);
    [[nodiscard]] Json describe_declared(const Type& type);
    [[nodiscard]] Json describe_memory(const char* kind, std::size_t size, const Type& element);
    [[nodiscard]] Json describe_view(const ArrayView& view);
    [[nodiscard]] std::string class_name(const Type& type);

    const Declarations& declarations_;
    std::set<std::string>& taken_;
    std::map<std::string, std::size_t> places_;
    Json table_ = Json::array();
};

} // namespace cubind::generator
