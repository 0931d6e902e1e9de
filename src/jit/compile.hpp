#pragma once

#include "jit/arguments.hpp"
#include "jit/edited_code.hpp"
#include "jit/sources.hpp"
#include "jit/target.hpp"

#include <cubind/jit.hpp>

namespace cubind::detail {

struct CompileRequest {
    /// For messages.
    std::string name{};
    std::string source_file{};
    SourceTree tree{};
    /// What is compiled, in order. The arguments' forced includes go before the last, which is the source.
    std::vector<std::string> includes{};
    /// As in `bindings::SourceChecks`.
    std::string_view checks{};
    std::vector<std::string> name_expressions{};
    CompileArguments arguments{};
    Target target{};
    /// Set for a `CHECKED` module. Its result must follow from the rest of the request.
    EditPtx add_checks{};
    /// Whether kernels get the prologue of `common/ptx/overlap.hpp`, as those with bindings do.
    bool adds_overlap = false;
};

/// Takes the code from the disk cache, or else from NVRTC. Throws `CompileFailed`, or `SignatureMismatch` if it is the
/// checks that fail.
[[nodiscard]] jit::Compiled compile(const CompileRequest& request);

/// "scale for sm_90 with TILE=32".
[[nodiscard]] std::string describe(const CompileRequest& request);

[[nodiscard]] Ref<ModuleState> load_compiled(const ContextState& context, const CompileRequest& request,
                                             const jit::Compiled& compiled);

} // namespace cubind::detail
