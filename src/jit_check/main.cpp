// The generator runs this program to learn whether a JIT module will compile when it is loaded. It is a program of its
// own so that the answer comes from the runtime's code, which the generator does not link.
//
// Usage: jit-check FILE. It prints the error that `create` would throw and exits with 1, or else exits with 0, as it
// does where there is no NVRTC. FILE is a list of fields, each a line "kind size" followed by that many bytes.

#include "jit/compile.hpp"
#include "jit/standard_headers.hpp"

#include <cubind/error.hpp>

#include <deque>
#include <fstream>
#include <iostream>

namespace cubind::detail {
namespace {

void check_module(std::istream& fields) {
    CompileRequest request;
    request.includes.emplace_back(implicit_header);
    // The request has only views of the texts.
    std::deque<std::string> values;
    std::vector<std::string> arguments;
    std::string kind;
    for (std::streamsize size = 0; fields >> kind >> size && fields.ignore();) {
        std::string& value = values.emplace_back(static_cast<std::size_t>(size), '\0');
        fields.read(value.data(), size);
        if (kind == "name") {
            request.name = value;
        } else if (kind == "architecture") {
            request.target.architecture = value;
        } else if (kind == "text") {
            // The field before it is the file's path.
            request.tree.files.emplace(values.at(values.size() - 2), value);
        } else if (kind == "include_directory") {
            request.tree.include_directories.emplace_back(value);
        } else if (kind == "include") {
            request.includes.push_back(value);
        } else if (kind == "argument") {
            arguments.push_back(value);
        } else if (kind == "checks") {
            request.checks = value;
        } else if (kind == "expression") {
            request.name_expressions.push_back(value);
        }
    }
    request.arguments.add(arguments);
    jit::set_cache_settings(jit::CacheSettings{.max_bytes = 0});
    static_cast<void>(compile(request));
}

} // namespace
} // namespace cubind::detail

int main(int argc, char** argv) {
    std::ifstream fields(argc == 2 ? argv[1] : "", std::ios::binary);
    if (!fields) {
        std::cerr << "This program is a step of `cubind generate`, which gives it a file to read.\n";
        return 1;
    }
    try {
        cubind::detail::check_module(fields);
    } catch (const cubind::Error& error) {
        if (error.code() != cubind::ErrorCode::LibraryUnavailable) {
            std::cerr << error.what() << '\n';
            return 1;
        }
    }
    return 0;
}
