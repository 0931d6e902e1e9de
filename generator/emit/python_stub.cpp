#include "emit/python_stub.hpp"

#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

using Json = nlohmann::ordered_json;

class StubWriter {
public:
    explicit StubWriter(const Json& description) : description_(description) {}

    std::string write() {
        // Overloads that differ in a dtype are alike to a type checker.
        text_ = "# mypy: disable-error-code=\"overload-cannot-match\"\n"
                "import enum as _enum\nimport typing as _typing\n\nimport cubind as _cubind\n";
        for (const Json& type : description_["types"]) {
            if (type.contains("enumerators")) {
                write_enum(type);
            } else if (type.contains("fields")) {
                write_struct(type);
            }
        }
        for (const Json& function : description_["functions"]) {
            write_function(function);
        }
        for (const Json& variable : description_["variables"]) {
            text_ += fmt::format("\n{}: _cubind.Variable[{}]\n", name_of(variable), annotation(variable["type"]));
        }
        for (const Json& constant : description_["constants"]) {
            text_ += fmt::format("\n{}: _typing.Final[{}]\n", name_of(constant), annotation(constant["type"]));
        }
        return std::move(text_);
    }

private:
    static std::string name_of(const Json& item, const char* key = "name") { return item[key].get<std::string>(); }

    [[nodiscard]] std::string annotation(const Json& place) const {
        const Json& type = description_["types"][place.get<std::size_t>()];
        if (type.contains("class")) {
            return name_of(type, "class");
        }
        if (type.contains("element")) {
            return fmt::format("_typing.Sequence[{}]{}", annotation(type["element"]),
                               type.contains("is_complex") ? " | complex" : "");
        }
        if (type.contains("table_of")) {
            return fmt::format("_cubind.Pointer | _typing.Sequence[{}]", annotation(type["table_of"]));
        }
        if (type.contains("view")) {
            return "_cubind.Memory | _cubind.Bytes";
        }
        static const std::map<std::string, std::string> by_kind{{"bool", "bool"},
                                                                {"int", "int"},
                                                                {"uint", "int"},
                                                                {"float", "float"},
                                                                {"bfloat", "float"},
                                                                {"bytes", "_cubind.Bytes"},
                                                                {"pointer", "_cubind.Pointer"},
                                                                {"span", "_cubind.Memory | None"}};
        return by_kind.at(name_of(type, "kind"));
    }

    void write_enum(const Json& type) {
        text_ += fmt::format("\nclass {}(_enum.IntEnum):\n", name_of(type, "class"));
        for (const auto& enumerator : type["enumerators"].items()) {
            text_ += fmt::format("    {} = {}\n", enumerator.key(), enumerator.value().get<std::string>());
        }
        text_ += type["enumerators"].empty() ? "    ...  # type: ignore[misc]\n" : "";
    }

    void write_struct(const Json& type) {
        text_ += fmt::format("\nclass {}(_cubind.Struct):\n", name_of(type, "class"));
        std::vector<std::string> parameters{"__self", "/"};
        for (const Json& field : type["fields"]) {
            const std::string declared = fmt::format("{}: {}", name_of(field), annotation(field["type"]));
            text_ += fmt::format("    {}\n", declared);
            parameters.push_back(declared + " = ...");
        }
        text_ += fmt::format("    def __init__({}) -> None: ...\n", join(parameters, ", "));
    }

    /// All that follows a function's name. No parameter of a kernel starts with two underscores.
    [[nodiscard]] std::string signature(const Json& kernel, bool is_method) const {
        std::vector<std::string> parameters{is_method ? "__self, __config: _cubind.Config" : "__config: _cubind.Config",
                                            "/"};
        for (const Json& parameter : kernel["parameters"]) {
            const Json& type = description_["types"][parameter["type"].get<std::size_t>()];
            parameters.push_back(fmt::format("{}: {}{}{}", name_of(parameter), annotation(parameter["type"]),
                                             type.contains("fields") ? " | _cubind.Fields" : "",
                                             name_of(parameter, "default").empty() ? "" : " = ..."));
        }
        // A JSON string is also a Python one.
        const std::string doc = kernel["doc"].dump(-1, ' ', false, Json::error_handler_t::replace);
        const std::string body = doc == "\"\"" ? " ..." : (is_method ? "\n        " : "\n    ") + doc;
        return fmt::format("({}) -> _typing.Any:{}\n", join(parameters, ", "), body);
    }

    void write_function(const Json& function) {
        const std::string name = name_of(function);
        const bool is_template = function["is_template"].get<bool>();
        std::vector<std::string> signatures;
        for (const Json& member : function["members"]) {
            std::string each = signature(description_["kernels"][member["kernel"].get<std::size_t>()], is_template);
            if (!contains(signatures, each)) {
                signatures.push_back(std::move(each));
            }
        }
        const std::string_view indent = is_template ? "    " : "";
        text_ += is_template ? fmt::format("\nclass _{}_template_:\n", name) : "\n";
        for (const std::string& each : signatures) {
            text_ += signatures.size() > 1 ? fmt::format("{}@_typing.overload\n", indent) : "";
            text_ += fmt::format("{}def {}{}", indent, is_template ? "__call__" : name, each);
        }
        if (is_template) {
            text_ += fmt::format("    def __getitem__(self, arguments: _typing.Any, /) -> _{0}_template_: ...\n"
                                 "\n{0}: _{0}_template_\n",
                                 name);
        }
    }

    const Json& description_;
    std::string text_;
};

} // namespace

std::string emit_python_stub(const nlohmann::ordered_json& description) {
    return StubWriter(description).write();
}

} // namespace cubind::generator
