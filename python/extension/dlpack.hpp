#pragma once

// The layouts that DLPack 1 fixes. They are declared here since most systems' dlpack.h is older than its exchange
// table.

#include <cubind/detail/foreign_tensor.hpp>

namespace cubind::python::dlpack {

constexpr std::uint32_t major_version = 1;
constexpr int cpu_device = 1;
constexpr int cuda_device = 2;
constexpr int cuda_host_device = 3;
constexpr int cuda_managed_device = 13;
constexpr std::uint64_t read_only_flag = 1;
constexpr std::uint64_t is_copied_flag = 2;

struct Tensor {
    void* data;
    std::int32_t device_type;
    std::int32_t device_id;
    std::int32_t rank;
    DlpackType type;
    const std::int64_t* shape;
    const std::int64_t* strides;
    std::uint64_t byte_offset;
};

struct Version {
    std::uint32_t major;
    std::uint32_t minor;
};

/// What a capsule named "dltensor_versioned" holds. One named "dltensor" starts with the `Tensor`.
struct VersionedTensor {
    Version version;
    void* manager;
    void (*deleter)(VersionedTensor* self);
    std::uint64_t flags;
    Tensor tensor;
};

/// What a type's `__dlpack_c_exchange_api__` holds. Its functions return 0, or set a Python error.
struct Exchange {
    Version version;
    const Exchange* earlier;
    void* allocate;
    void* export_owned;
    void* import_owned;
    /// May be null.
    int (*view)(void* object, Tensor* tensor);
    int (*current_stream)(int device_type, std::int32_t device_id, void** stream);
};

} // namespace cubind::python::dlpack
