#include "module/kernel.hpp"

#include "module/kernel_index.hpp"
#include "module/module_state.hpp"

#include <algorithm>

namespace cubind::detail {

Kernel::Kernel(ModuleState& module, const KernelInfo& info, std::string symbol)
    : Operation(Kind::Kernel), module_(module), device_(module.device()), symbol_(std::move(symbol)), info_(info) {}

Kernel::Kernel(ModuleState& module, std::string symbol) : Kernel(module, {}, std::move(symbol)) {
    own_name_ = source_name(symbol_);
    info_.name = own_name_;
    for (const std::size_t size : loaded_parameter_sizes()) {
        own_parameters_.push_back({.size = size});
    }
    info_.parameters = own_parameters_;
}

Kernel::~Kernel() {
    if (function_ != nullptr) {
        remove_from_index(function_, *this);
    }
}

[[gnu::noinline]] const bindings::KernelFacts& Kernel::settle_facts() {
    launched->prepare(0); // The check of lengths needs the declared shape.
    const std::lock_guard lock(module_.kernel_mutex);
    if (!has_facts_) {
        own_facts_ = given_facts_ == nullptr ? module_.read_facts(symbol_) : analysis::Facts();
        facts_ = given_facts_ == nullptr ? own_facts_.view() : *given_facts_;
        if (facts_.has_unbounded_stack) {
            device_.make_room_for_recursion();
        }
        // They are indexed by a launch's arguments, so facts about any other signature are of no use.
        if (facts_.parameters.count != info_.parameters.size()) {
            facts_ = {facts_.waits, facts_.uses_variables};
        }
        const bool follows_pointers =
            info_.may_follow_pointers || (facts_.uses_variables && module_.variables_may_hold_pointers());
        unseen = follows_pointers ? Unseen::Anything : (facts_.uses_variables ? Unseen::Variables : Unseen::Nothing);
        launched->unseen = unseen;
        // Only a kernel without bindings has a name of its own.
        can_overlap = facts_.waits_first && own_name_.empty() && !launched->launches_kernels();
        launched->can_overlap = can_overlap;
        launched->uses_variables = facts_.uses_variables;
        launched->original = this;
        for (std::size_t i = 0; i < facts_.parameters.count; ++i) {
            const bindings::MemoryAccess access = facts_.parameters[i].access;
            if (access != bindings::MemoryAccess::Unknown && info_.parameters[i].size >= sizeof(void*)) {
                directions_.emplace_back(i, access == bindings::MemoryAccess::Write);
            }
        }
        lengths_ = std::make_unique<LengthCheck>(facts_, info_.parameters);
        passed_launches_ = std::make_unique<PassedLaunches>(*lengths_);
        has_facts_.store(true, std::memory_order_release);
    }
    return facts_;
}

void Kernel::look_up() {
    if (symbol_.empty()) {
        fail(ErrorCode::KernelMissing, label(), " is not in the code for architecture ", module_.architecture(),
             " that device ", device_.ordinal(), " (sm_", device_.info().capability, ") loaded; it is built for ",
             info_.architectures, ". Ask raw().has_kernel() first");
    }
    CUfunction function = nullptr;
    const LoadedPart& part = module_.parts_for(symbol_).front();
    check(driver().module_get_function(&function, module_.native_for(part, symbol_), symbol_.c_str()), "load ",
          label());
    if (const unsigned width = attribute_of(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH); width != 0) {
        const Dim3 cluster{width, attribute_of(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                           attribute_of(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
        allow_cluster_for(function, cluster);
        required_cluster_ = cluster;
        // The driver does not tell the block of `__block_size__`.
        const KernelHeader header = part.reader->header_of(symbol_).value_or(KernelHeader{});
        if (header.grid_counts_clusters && header.required_block) {
            const auto [x, y, z] = *header.required_block;
            declared_shape_ = {{x, y, z}, cluster};
        }
    }
    launches_kernels_ =
        module_.has_device_runtime() && part.reader->header_of(symbol_).value_or(KernelHeader{}).launches_kernels;
    add_to_index(function, *this);
    function_ = function;
}

unsigned Kernel::attribute_of(CUfunction function, CUfunction_attribute which) const {
    int value = 0;
    check(driver().func_get_attribute(&value, which, function), "read the attributes of ", label());
    return static_cast<unsigned>(value);
}

[[gnu::noinline]] CUfunction Kernel::prepare_slowly(std::size_t shared_bytes) {
    const ContextGuard guard(device_);
    // The module's lock and the driver's own figure, since two aliases of one kernel share its function.
    const std::lock_guard lock(module_.kernel_mutex);
    if (function_ == nullptr) {
        look_up();
    }
    std::size_t allowed = attribute_of(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    if (shared_bytes > allowed) {
        const std::size_t fixed = attribute_of(function_, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
        const std::size_t most = device_.info().max_shared_bytes;
        if (shared_bytes > most - fixed) {
            fail(ErrorCode::InvalidLaunch, "cannot launch ", label(), ": shared_bytes is ",
                 static_cast<std::ptrdiff_t>(shared_bytes), ", and beside the kernel's ", fixed,
                 " static bytes this device allows ", most - fixed);
        }
        check(driver().func_set_attribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                          static_cast<int>(shared_bytes)),
              "give ", label(), " ", shared_bytes, " bytes of shared memory");
        allowed = shared_bytes;
    }
    shared_limit_.store(allowed + 1, std::memory_order_release);
    return function_;
}

[[gnu::noinline]] void Kernel::allow_cluster(const Dim3& cluster) {
    allow_cluster_for(prepare(0), cluster);
}

void Kernel::allow_cluster_for(CUfunction function, const Dim3& cluster) {
    constexpr unsigned portable_size = 8;
    if (volume(cluster) > portable_size && !allows_large_clusters_) {
        const ContextGuard guard(device_);
        check(driver().func_set_attribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1), "give ",
              label(), " clusters of more than ", portable_size, " blocks");
        allows_large_clusters_ = true;
    }
}

std::string Kernel::action(const Work& /*work*/) const {
    return concat("launch ", label());
}

std::string Kernel::operand(const Work& /*work*/, std::size_t index) const {
    return concat("the buffer for ", parameter_label(index), " of ", label());
}

std::string Kernel::label() const {
    return concat(module_.name(), module_.name().empty() ? "" : "::", info_.name);
}

std::string Kernel::parameter_label(std::size_t index) const {
    const std::string_view name = info_.parameters[index].name;
    return name.empty() ? concat("parameter ", index + 1) : concat("parameter '", name, "'");
}

int Kernel::attribute(CUfunction_attribute which) {
    CUfunction function = prepare(0);
    const ContextGuard guard(device_);
    return static_cast<int>(attribute_of(function, which));
}

std::optional<Dim3> Kernel::required_cluster() {
    prepare(0);
    return required_cluster_;
}

unsigned Kernel::blocks_per_multiprocessor(unsigned block_size, std::size_t shared_bytes) {
    CUfunction function = prepare(shared_bytes);
    const ContextGuard guard(device_);
    int blocks = 0;
    check(driver().occupancy_blocks(&blocks, function, static_cast<int>(block_size), shared_bytes),
          "find the occupancy of ", label(), " in blocks of ", block_size);
    return static_cast<unsigned>(blocks);
}

std::vector<std::size_t> Kernel::loaded_parameter_sizes() {
    CUfunction function = prepare(0);
    const ContextGuard guard(device_);
    // The driver has no call that counts parameters. Where the code does not tell, ask until it refuses an index,
    // which is right but shows as an error in compute-sanitizer.
    const std::optional<KernelHeader> header = module_.parts_for(symbol_).front().reader->header_of(symbol_);
    std::vector<std::size_t> sizes;
    while (!header || sizes.size() != header->parameter_sizes.size()) {
        std::size_t offset = 0;
        std::size_t size = 0;
        const Status status = driver().func_get_param_info(function, sizes.size(), &offset, &size);
        if (status.result == CUDA_ERROR_INVALID_VALUE) {
            break;
        }
        check(status, "read the parameters of ", label());
        sizes.push_back(size);
    }
    return sizes;
}

std::size_t Kernel::parameter_offset(std::size_t index) {
    CUfunction function = prepare(0);
    const ContextGuard guard(device_);
    std::size_t offset = 0;
    std::size_t size = 0;
    check(driver().func_get_param_info(function, index, &offset, &size), "read the parameters of ", symbol_);
    return offset;
}

} // namespace cubind::detail
