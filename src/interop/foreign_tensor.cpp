#include "interop/foreign_tensor.hpp"

#include "core/text.hpp"

#include <cubind/context.hpp>
#include <cubind/memory_ref.hpp>

#include <algorithm>
#include <limits>
#include <span>

namespace cubind::detail {
namespace {

using Extents = std::span<const std::int64_t>;

template <class... Parts>
[[noreturn]] void refuse_tensor(ErrorCode code, const Parts&... reason) {
    fail(code, "cannot use this DLPack tensor: ", reason...);
}

std::string scalar_text(DlpackType type) {
    // Only Python has kernels take these.
    constexpr int e4m3fnuz = 11;
    constexpr int e5m2fnuz = 13;
    constexpr int e8m0fnu = 14;
    switch (type.code) {
    case DlpackType::Int:
        return concat("int", type.bits);
    case DlpackType::UInt:
        return concat("uint", type.bits);
    case DlpackType::Float:
        return concat("float", type.bits);
    case DlpackType::Bfloat:
        return concat("bfloat", type.bits);
    case DlpackType::Complex:
        return concat("complex", type.bits);
    case DlpackType::Bool:
        return concat("bool", type.bits);
    case DlpackType::E4m3:
        return concat("float", type.bits, "_e4m3fn");
    case DlpackType::E5m2:
        return concat("float", type.bits, "_e5m2");
    case e4m3fnuz:
        return concat("float", type.bits, "_e4m3fnuz");
    case e5m2fnuz:
        return concat("float", type.bits, "_e5m2fnuz");
    case e8m0fnu:
        return concat("float", type.bits, "_e8m0fnu");
    default:
        return concat("code ", type.code, " of ", type.bits, " bits");
    }
}

std::string dtype_text(DlpackType type) {
    return type.lanes == 1 ? scalar_text(type) : concat(scalar_text(type), "x", type.lanes);
}

std::string extents_text(Extents extents) {
    std::vector<std::string> items;
    for (const std::int64_t extent : extents) {
        items.push_back(concat(extent));
    }
    return concat("[", join(items), "]");
}

void check_tensor_device(const ForeignTensor& tensor, int ordinal) {
    constexpr int cpu = 1;
    constexpr int cuda = 2;
    constexpr int cuda_host = 3;
    // Every device can reach managed memory, and its id is always 0.
    constexpr int cuda_managed = 13;
    if (tensor.device_type == cuda_managed || (tensor.device_type == cuda && tensor.device_id == ordinal)) {
        return;
    }
    std::string place = concat("on a device of DLPack type ", tensor.device_type);
    if (tensor.device_type == cuda) {
        place = concat("on CUDA device ", tensor.device_id);
    } else if (tensor.device_type == cpu || tensor.device_type == cuda_host) {
        place = "in host memory";
    }
    refuse_tensor(ErrorCode::ContextMismatch, "it is ", place, ", and this work is for CUDA device ", ordinal,
                  "; move it there");
}

std::size_t element_count(Extents shape, std::size_t element_size) {
    if (std::any_of(shape.begin(), shape.end(), [](std::int64_t extent) { return extent < 0; })) {
        refuse_tensor(ErrorCode::InvalidArgument, "its shape ", extents_text(shape), " has a negative extent");
    }
    if (std::find(shape.begin(), shape.end(), 0) != shape.end()) {
        return 0;
    }
    const std::int64_t limit = std::numeric_limits<std::int64_t>::max() / static_cast<std::int64_t>(element_size);
    std::int64_t count = 1;
    for (const std::int64_t extent : shape) {
        if (count > limit / extent) {
            refuse_tensor(ErrorCode::DimensionOverflow, "its shape ", extents_text(shape), " has more than ", limit,
                          " elements");
        }
        count *= extent;
    }
    return static_cast<std::size_t>(count);
}

void check_contiguous(Extents shape, Extents strides) {
    std::int64_t expected = 1;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        // No step is ever taken along an axis of one element, and producers give it any stride.
        if (shape[axis] != 1 && strides[axis] != expected) {
            refuse_tensor(ErrorCode::Unsupported, "shape ", extents_text(shape), " with strides ",
                          extents_text(strides), " is not contiguous in row-major order; pass a contiguous copy");
        }
        expected *= shape[axis];
    }
}

} // namespace

void check_tensor_type(DlpackType given, DlpackType wanted) {
    if (given != wanted) {
        refuse_tensor(ErrorCode::ArgumentMismatch, "its dtype is ", dtype_text(given), ", and ", dtype_text(wanted),
                      " is needed");
    }
}

TensorElements checked_elements(const Context& context, const ForeignTensor& tensor, DlpackType wanted,
                                std::size_t alignment) {
    return checked_elements(context.device().ordinal, tensor, wanted, alignment);
}

TensorElements checked_elements(int device, const ForeignTensor& tensor, DlpackType wanted, std::size_t alignment) {
    check_tensor_type(tensor.type, wanted);
    check_tensor_device(tensor, device);
    if (tensor.rank < 0 || (tensor.rank > 0 && tensor.shape == nullptr)) {
        refuse_tensor(ErrorCode::InvalidArgument, "it has no shape for its ndim of ", tensor.rank);
    }
    const Extents shape(tensor.shape, static_cast<std::size_t>(tensor.rank));
    const std::size_t element_size = std::size_t{wanted.bits} * wanted.lanes / 8;
    const std::size_t count = element_count(shape, element_size);
    if (count == 0) {
        return {nullptr, 0};
    }
    if (tensor.strides != nullptr) {
        check_contiguous(shape, {tensor.strides, shape.size()});
    }
    if (tensor.data == nullptr) {
        refuse_tensor(ErrorCode::InvalidArgument, "it has ", count, " elements and no data");
    }
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset;
    check_elements(address, count * element_size, element_size, alignment);
    return {reinterpret_cast<void*>(address), count};
}

void check_tensor_version(std::uint32_t major, std::uint32_t supported) {
    if (major != supported) {
        refuse_tensor(ErrorCode::Unsupported, "it is of DLPack ", major, ", and this program was built for DLPack ",
                      supported, "; ask its producer for that version");
    }
}

void throw_read_only_tensor() {
    refuse_tensor(ErrorCode::InvalidArgument, "it is read-only; borrow it with a const element type");
}

} // namespace cubind::detail
