#include "libraries/operands.hpp"

#include "work/submit.hpp"

#include <limits>

namespace cubind::detail {

void OperandChecks::dimension(std::string_view name, std::size_t value) const {
    constexpr std::size_t limit = std::numeric_limits<int>::max();
    if (value > limit) {
        refuse(ErrorCode::DimensionOverflow, name, " is ", value, ", and the library allows ", limit,
               "; split the work");
    }
}

void OperandChecks::activation(libraries::Activation given, libraries::Activation last) const {
    if (given < libraries::Activation::None || given > last) {
        refuse(ErrorCode::Unsupported, "the library has no such activation for this work; apply it in a kernel");
    }
}

void OperandChecks::buffer(std::string_view name, MemoryRef<const void> memory, std::size_t expected,
                           DType dtype) const {
    const std::size_t width = size_of(dtype);
    if (memory.size_bytes() / width != expected) {
        throw LengthError(concat("cannot ", action_, ": ", name), expected, memory.size_bytes() / width);
    }
    if (expected != 0 && (memory.address() == 0 || memory.address() % width != 0)) {
        refuse(ErrorCode::InvalidArgument, name, " is null, or is not aligned for ", name_of(dtype));
    }
    if (memory.owner() != nullptr) {
        device_.check_same(memory.owner()->device(), name);
    }
}

void OperandChecks::apart(std::string_view name, MemoryRef<const void> memory, MemoryRef<const void> output) const {
    const std::uintptr_t begin = std::max(memory.address(), output.address());
    if (begin < memory.address() + memory.size_bytes() && begin < output.address() + output.size_bytes()) {
        refuse(ErrorCode::Unsupported, "the output overlaps ", name, "; write to another buffer");
    }
}

void OperandChecks::queue(const Queue& queue) const {
    if (const ContextState* context = context_of(queue)) {
        device_.check_same(*context->device, Access::sink(queue) != nullptr ? "the graph" : "the stream");
    } else {
        check_foreign_stream(device_, stream_on(device_, Access::stream(queue)));
    }
}

} // namespace cubind::detail
