#include "jit/checked.hpp"

#include "common/check/rewrite.hpp"
#include "jit/compile.hpp"
#include "module/module_state.hpp"

namespace cubind::bindings {

void ask_for_checks(detail::CompileRequest& request, detail::ModuleState& unchecked) {
    std::map<std::string, std::size_t, std::less<>> registers;
    for (detail::Kernel* kernel : unchecked.loaded_kernels()) {
        if (!kernel->info().architectures.empty()) {
            registers[kernel->symbol()] = static_cast<std::size_t>(kernel->attribute(CU_FUNC_ATTRIBUTE_NUM_REGS));
        }
    }
    std::vector<std::string> own_files;
    for (const auto& [path, text] : request.tree.files) {
        if (path.find("/cubind/") == std::string::npos) {
            own_files.push_back(path.substr(path.rfind('/') + 1));
        }
    }
    own_files.push_back(request.source_file.substr(request.source_file.rfind('/') + 1));
    request.add_checks = [registers, own_files](std::string_view ptx) {
        checking::Options options;
        options.registers = [&](std::string_view symbol) {
            const auto found = registers.find(symbol);
            return found != registers.end() ? std::optional(found->second) : std::nullopt;
        };
        options.is_library = [&](const std::string& path) {
            return !common::contains(own_files, path.substr(path.rfind('/') + 1));
        };
        checking::Rewritten rewritten = checking::add_instrumented_kernels(ptx, options);
        for (const std::string_view line : common::split(rewritten.plan, "\n")) {
            rewritten.ptx.append(detail::plan_comment).append(line);
        }
        return rewritten.ptx + "\n";
    };
}

} // namespace cubind::bindings
