#include "module/module_state.hpp"

#include "common/sha256.hpp"
#include "module/load.hpp"
#include "work/memory_order.hpp"

#include <algorithm>

namespace cubind::detail {
namespace {

constexpr std::string_view empty_kernel_ptx = R"(.version 7.0
.target sm_52
.address_size 64
.visible .entry cubind_empty_grid() { ret; }
)";

/// It waits for the kernel ahead of it, or a dependent launch that follows could overtake that one.
constexpr std::string_view waiting_empty_kernel_ptx = R"(.version 7.8
.target sm_90
.address_size 64
.visible .entry cubind_empty_grid() { griddepcontrol.wait; ret; }
)";

/// Whether it is of a checked kernel's instrumented copy, or of the lock on its report. Users see neither.
bool is_for_checks(std::string_view symbol) {
    return symbol.starts_with("cubind_checked_");
}

bool is_of_device_runtime(std::string_view symbol) {
    return symbol.starts_with("__nv_static_") && symbol.find("_cuda_device_runtime_cu_") != std::string_view::npos;
}

std::string_view take_line(std::string_view& lines) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(lines.size(), line.size() + 1));
    return line;
}

} // namespace

ModuleState::ModuleState(Device& device, std::string name, Artifact artifact, std::string_view code, std::string ptx)
    : device_(&device), name_(std::move(name)), artifact_(std::move(artifact)),
      own_code_(artifact_.sha256.empty() ? code : ""), code_(own_code_.empty() ? code : own_code_),
      ptx_(std::move(ptx)), parts_(load_code(device, name_, artifact_, code_)) {}

ModuleState::ModuleState(Device& device, std::string name, Artifact artifact, CUmodule borrowed)
    : device_(&device), name_(std::move(name)), artifact_(std::move(artifact)),
      parts_{{.code = {}, .symbols = {}, .native = borrowed, .is_borrowed = true}} {}

ModuleState::~ModuleState() {
    if (const ContextGuard guard{*device_, std::nothrow}) {
        wait_until_unused(*device_, *this);
        unload_code(parts_);
        for (const auto& [kernel, native] : late_loads_) {
            driver_in_use().module_unload(native).ignore();
        }
    }
}

std::string_view ModuleState::bind(const bindings::Interface& interface, std::string_view symbols,
                                   const bindings::KernelFacts* facts) {
    bound_.reserve(interface.kernels.size());
    for (const KernelInfo& info : interface.kernels) {
        bound_.push_back(std::make_unique<Kernel>(*this, info, std::string(take_line(symbols))));
        if (facts != nullptr) {
            bound_.back()->set_facts(*facts++);
        }
    }
    globals_ = interface.globals;
    while (global_symbols_.size() < globals_.size()) {
        global_symbols_.emplace_back(take_line(symbols));
    }
    return symbols;
}

Kernel* ModuleState::bound_kernel_with(std::string_view symbol) const noexcept {
    const auto found = std::ranges::find_if(bound_, [&](const auto& kernel) { return kernel->symbol() == symbol; });
    return found != bound_.end() ? found->get() : nullptr;
}

analysis::Facts ModuleState::read_facts(std::string_view kernel) const {
    const ptx::Program* program = (ptx_.empty() ? *parts_for(kernel).front().reader : ptx_reader_).program();
    analysis::DeclaredVariables declared;
    for (std::size_t i = 0; i < globals_.size(); ++i) {
        declared[global_symbols_[i]] = globals_[i].is_const;
    }
    return program != nullptr ? analysis::facts_of(*program, kernel, declared) : analysis::Facts();
}

std::span<const LoadedPart> ModuleState::parts_for(std::string_view symbol) const {
    const std::string line = concat("\n", symbol, "\n");
    for (const LoadedPart& part : parts_) {
        if (part.symbols.find(line) != std::string_view::npos) {
            return {&part, 1};
        }
    }
    return parts_;
}

const Artifact& ModuleState::artifact() {
    const std::lock_guard lock(mutex_);
    if (artifact_.sha256.empty()) {
        artifact_.sha256 = sha256(code_);
    }
    return artifact_;
}

DeviceSpan<std::byte> ModuleState::variable(std::string_view symbol) const {
    const ContextGuard guard(device());
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    for (const LoadedPart& part : parts_for(symbol)) {
        const Status status = driver().module_get_global(&address, &bytes, part.native, std::string(symbol).c_str());
        if (status.result != CUDA_ERROR_NOT_FOUND) {
            check(status, "find ", symbol, " in module ", name_);
            return {reinterpret_cast<std::byte*>(address), bytes};
        }
    }
    fail(ErrorCode::GlobalMissing, "module ", name_, " has no variable with the symbol '", symbol, "'");
}

std::vector<DeviceSpan<std::byte>> ModuleState::writable_variables() const {
    std::vector<DeviceSpan<std::byte>> found;
    for (std::size_t i = 0; i < globals_.size(); ++i) {
        if (!globals_[i].is_const && !global_symbols_[i].empty()) {
            found.push_back(variable(global_symbols_[i]));
        }
    }
    return found;
}

const std::string& ModuleState::bound_global(std::size_t index) const {
    if (global_symbols_[index].empty()) {
        fail(ErrorCode::GlobalMissing, name_, "::", globals_[index].name, " is not in the code for architecture ",
             architecture(), "; it is built for ", globals_[index].architectures);
    }
    return global_symbols_[index];
}

CUmodule ModuleState::native_for(const LoadedPart& part, const std::string& kernel) {
    if (!part.cutter) {
        return part.native;
    }
    const std::lock_guard lock(late_loads_mutex_);
    auto loaded = late_loads_.find({&part, kernel});
    if (loaded == late_loads_.end()) {
        const ContextGuard guard(*device_);
        const std::string code = kernel.empty() ? std::string(part.code) : part.cutter->program_of(kernel);
        loaded = late_loads_.emplace(std::pair(&part, kernel), load_part(*device_, name_, artifact_, code)).first;
    }
    return loaded->second;
}

std::vector<CUfunction> ModuleState::functions_of(CUmodule native) const {
    unsigned count = 0;
    check(driver().module_get_function_count(&count, native), "count the kernels of ", name_);
    std::vector<CUfunction> found(count);
    if (count != 0) {
        check(driver().module_enumerate_functions(found.data(), count, native), "list the kernels of ", name_);
    }
    return found;
}

std::vector<CUfunction> ModuleState::functions() {
    const ContextGuard guard(*device_);
    std::vector<CUfunction> found;
    for (const LoadedPart& part : parts_) {
        for (const std::string& kernel : part.cutter ? part.cutter->kernels() : std::vector<std::string>(1)) {
            std::ranges::copy(functions_of(native_for(part, kernel)), std::back_inserter(found));
        }
    }
    return found;
}

std::vector<std::string> ModuleState::kernel_symbols() const {
    const ContextGuard guard(*device_);
    std::vector<std::string> symbols;
    for (const LoadedPart& part : parts_) {
        if (part.cutter) {
            std::ranges::move(part.cutter->kernels(), std::back_inserter(symbols));
        }
        for (CUfunction function : functions_of(part.native)) {
            const char* symbol = nullptr;
            check(driver().func_get_name(&symbol, function), "name the kernels of ", name_);
            symbols.emplace_back(symbol);
        }
    }
    return symbols;
}

void ModuleState::index_names() {
    if (indexed_) {
        return;
    }
    by_symbol_.clear();
    by_source_name_.clear();
    for (const std::string& symbol : kernel_symbols()) {
        // A `JIT` module still has the kernels that checked its layouts, and `HOST_CODE` adds two empty ones.
        if (is_for_checks(symbol) || symbol.starts_with("cubind_probe") || symbol.starts_with("cubind_host_code_") ||
            is_of_device_runtime(symbol)) {
            continue;
        }
        // Several sources may have a header's kernel.
        if (by_symbol_.emplace(symbol, nullptr).second) {
            by_source_name_.emplace(source_name(symbol), symbol);
        }
    }
    for (const auto& kernel : bound_) {
        by_method_.emplace(kernel->info().name, kernel.get());
        if (!kernel->symbol().empty()) {
            by_symbol_[kernel->symbol()] = kernel.get();
        }
    }
    indexed_ = true;
}

Kernel& ModuleState::kernel_for_symbol(const std::string& symbol) {
    Kernel*& kernel = by_symbol_.at(symbol);
    if (kernel == nullptr) {
        kernel = &unbound_.emplace_back(*this, symbol);
    }
    return *kernel;
}

Kernel* ModuleState::find_kernel(std::string_view name) {
    const std::lock_guard lock(mutex_);
    index_names();
    if (const auto method = by_method_.find(name); method != by_method_.end()) {
        return method->second;
    }
    if (const auto symbol = by_symbol_.find(name); symbol != by_symbol_.end()) {
        return &kernel_for_symbol(symbol->first);
    }
    std::vector<std::string> symbols;
    for (auto [overload, end] = by_source_name_.equal_range(name); overload != end; ++overload) {
        symbols.push_back(overload->second);
    }
    if (symbols.size() > 1) {
        fail(ErrorCode::InvalidArgument, name_, "::", name, " is overloaded; ask for one by symbol: ", join(symbols));
    }
    return symbols.empty() ? nullptr : &kernel_for_symbol(symbols.front());
}

std::vector<std::string> ModuleState::kernel_names() {
    const std::lock_guard lock(mutex_);
    index_names();
    std::vector<std::string> names;
    names.reserve(by_method_.size() + by_source_name_.size());
    for (const auto& [name, kernel] : by_method_) {
        names.emplace_back(name);
    }
    for (const auto& [name, symbol] : by_source_name_) {
        if (!by_method_.contains(name)) {
            names.push_back(name);
        }
    }
    return names;
}

std::vector<Kernel*> ModuleState::loaded_kernels() {
    const std::lock_guard lock(mutex_);
    index_names();
    std::vector<Kernel*> kernels;
    for (const auto& kernel : bound_) {
        if (!kernel->symbol().empty()) {
            kernels.push_back(kernel.get());
        }
    }
    for (const auto& [name, symbol] : by_source_name_) {
        if (Kernel& kernel = kernel_for_symbol(symbol); kernel.info().architectures.empty()) {
            kernels.push_back(&kernel);
        }
    }
    return kernels;
}

Kernel& ModuleState::empty_kernel() {
    const std::lock_guard lock(mutex_);
    if (!empty_module_) {
        static constexpr KernelInfo info{.name = "empty_grid"};
        const auto ptx = device_->info().capability >= 90 ? waiting_empty_kernel_ptx : empty_kernel_ptx;
        auto module = make_ref<ModuleState>(*device_, "cubind", Artifact{ArtifactKind::PtxJit, "", 0, ""}, ptx);
        module->bind({"cubind", {&info, 1}, {}}, "cubind_empty_grid");
        empty_module_ = module;
    }
    return empty_module_->bound_kernel(0);
}

} // namespace cubind::detail
