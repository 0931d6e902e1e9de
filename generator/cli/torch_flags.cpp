#include "cli/torch_flags.hpp"

#include "cli/project_flags.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

/// Prints a line for the C++ standard and one for each folder. Importing PyTorch would take seconds. A conda package
/// has its headers in the environment's own folder.
constexpr const char* torch_question = R"(
import sys
sys.path = [folder for folder in sys.path if folder]
import importlib.util, os, re, sysconfig
spec = importlib.util.find_spec("torch")
if spec is None or spec.origin is None:
    sys.exit("it has no package 'torch'")
package = os.path.dirname(spec.origin)
with open(package + "/utils/cpp_extension.py", "rb") as builder:
    print("flag", re.findall(rb"-std=c\+\+\d+", builder.read())[-1].decode())
roots = [package + "/include", os.path.normpath(package + "/../../../../include")]
root = next((each for each in roots if os.path.isdir(each + "/c10")), None)
if root is None:
    sys.exit(f"there are no headers in {roots[0]}")
for folder in (root, root + "/torch/csrc/api/include", sysconfig.get_path("include")):
    sys.stdout.flush()
    sys.stdout.buffer.write(b"folder " + os.fsencode(folder) + b"\n")
)";

std::string ask_about_torch(const std::string& python, const Place& place) {
    Outcome outcome;
    try {
        outcome = run({python, "-c", torch_question});
    } catch (const Failure&) {
        outcome.output = "it cannot be run";
    }
    if (!outcome.succeeded) {
        throw Failure(place, fmt::format("cannot find PyTorch's headers with '{}': {}", python, trim(outcome.output)),
                      {"name a Python that has PyTorch, with --torch-python or CMake's Python_EXECUTABLE"});
    }
    return std::move(outcome.output);
}

} // namespace

void add_torch_flags(Manifest& manifest, const std::string& python) {
    if (manifest.jit) {
        throw Failure(manifest.name.place, "a JIT module cannot have TORCH, since NVRTC cannot read PyTorch's headers");
    }
    std::vector<std::string> flags{"-D__CUDA_NO_HALF_OPERATORS__",
                                   "-D__CUDA_NO_HALF_CONVERSIONS__",
                                   "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
                                   "-D__CUDA_NO_HALF2_OPERATORS__",
                                   "-DTORCH_API_INCLUDE_EXTENSION_H",
                                   "-DTORCH_EXTENSION_NAME=" + identifier_from(manifest.name.value),
                                   "--expt-relaxed-constexpr"};
    const std::string answer = ask_about_torch(python, manifest.name.place);
    for (const std::string_view line : split(answer, "\n")) {
        const std::string_view value = line.substr(line.find(' ') + 1);
        if (line.starts_with("flag ")) {
            flags.emplace_back(value);
        } else if (line.starts_with("folder ")) {
            manifest.target_directories.emplace_back(value);
            manifest.system_directories.emplace_back(value);
        }
    }
    add_project_flags(manifest, flags);
}

} // namespace cubind::generator
