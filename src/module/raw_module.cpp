#include "common/files.hpp"
#include "context/context_state.hpp"
#include "module/code.hpp"
#include "module/image_choice.hpp"
#include "module/module_state.hpp"

namespace cubind {

using detail::Access;
using detail::check;
using detail::driver;

RawModule RawModule::load(const Context& context, std::string_view code, std::string_view name) {
    code = detail::without_byte_order_mark(code);
    const detail::ContextState& state = Access::state(context);
    Artifact artifact = detail::identify_code(name, code);
    detail::check_tier(name, artifact.tier, context.device().capability, state.profile);
    // The copy is aligned, and ends in the zero byte that PTX needs.
    return {context, detail::make_ref<detail::ModuleState>(*state.device, std::string(name), std::move(artifact),
                                                           std::string(code))};
}

RawModule RawModule::load(const Context& context, HostSpan<const std::byte> code, std::string_view name) {
    return load(context, std::string_view(reinterpret_cast<const char*>(code.data()), code.size()), name);
}

RawModule RawModule::load_file(const Context& context, const std::string& path) {
    std::error_code error;
    const std::optional<std::string> code = common::read_file(path, error);
    if (!code) {
        detail::fail(ErrorCode::LoadFailed, "cannot read ", path, ": ", error.message());
    }
    return load(context, *code, path);
}

Function RawModule::function(std::string_view name) const {
    detail::ModuleState& module = Access::state(*this);
    detail::Kernel* kernel = module.find_kernel(name);
    if (kernel == nullptr) {
        const std::string nearest = detail::join(detail::nearest(name, module.kernel_names()));
        detail::fail(ErrorCode::KernelMissing, "module ", module.name(), " has no kernel '", name, "'",
                     nearest.empty() ? "" : "; the nearest names are ", nearest);
    }
    kernel->prepare(0);
    return Access::make<Function>(*this, *kernel);
}

bool RawModule::has_kernel(std::string_view name) const {
    const detail::Kernel* kernel = Access::state(*this).find_kernel(name);
    return kernel != nullptr && !kernel->symbol().empty();
}

std::vector<KernelInfo> RawModule::kernels() const {
    std::vector<KernelInfo> infos;
    for (const detail::Kernel* kernel : Access::state(*this).loaded_kernels()) {
        infos.push_back(kernel->info());
    }
    return infos;
}

DeviceSpan<std::byte> RawModule::global_bytes(std::string_view symbol, std::size_t element_size) const {
    const DeviceSpan<std::byte> bytes = Access::state(*this).variable(symbol);
    detail::check_elements(reinterpret_cast<std::uintptr_t>(bytes.data()), bytes.size(), element_size, 1);
    return bytes;
}

void RawModule::preload() const {
    const detail::ContextGuard guard(Access::state(*this).device());
    for (CUfunction function : Access::state(*this).functions()) {
        check(driver().func_load(function), "load the kernels of ", name());
    }
}

const std::string& RawModule::name() const {
    return Access::state(*this).name();
}

const Artifact& RawModule::artifact() const {
    return Access::state(*this).artifact();
}

CUmod_st* RawModule::native_handle() const {
    return Access::state(*this).native();
}

} // namespace cubind
