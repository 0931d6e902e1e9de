#include "memory/allocate.hpp"
#include "memory/copy.hpp"

#include <cubind/copy.hpp>

namespace cubind::detail {
namespace {

Region written_region(const Buffer& buffer, std::size_t element_size) {
    return {reinterpret_cast<std::uintptr_t>(buffer.data()), buffer.size(), element_size, buffer.owner(), false};
}

} // namespace

Buffer::Buffer(const AllocationSite& site, MemoryKind kind, std::size_t count, std::size_t element_size)
    : size_(count) {
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(count, element_size, &bytes)) {
        fail(ErrorCode::OutOfMemory, "cannot allocate ", count, " elements of ", element_size,
             " bytes: that is more than 64 bits can count");
    }
    const Context context = site.context != nullptr ? *site.context : site.stream.context();
    state_ = allocate(Access::state(context), kind, bytes, site.stream);
    owner_ = state_.get();
    data_ = owner_->data;
    host_must_wait_ = kind == MemoryKind::Managed && host_must_wait_for(*owner_);
}

Buffer::Buffer(Buffer&& other) noexcept {
    *this = std::move(other);
}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
    state_ = std::move(other.state_);
    owner_ = std::exchange(other.owner_, nullptr);
    data_ = std::exchange(other.data_, nullptr);
    size_ = std::exchange(other.size_, 0);
    host_must_wait_ = std::exchange(other.host_must_wait_, false);
    return *this;
}

Buffer Buffer::zeroes(const AllocationSite& site, MemoryKind kind, std::size_t count, std::size_t element_size) {
    Buffer buffer(site, kind, count, element_size);
    if (site.context != nullptr) {
        fill_zero_now(written_region(buffer, element_size));
    } else {
        fill_by_memset(written_region(buffer, element_size), nullptr, site.stream);
    }
    return buffer;
}

Buffer Buffer::from(const AllocationSite& site, MemoryKind kind, const Region& source) {
    Buffer buffer(site, kind, source.count, source.element_size);
    const Region destination = written_region(buffer, source.element_size);
    if (site.context == nullptr) {
        copy(destination, source, site.stream);
    } else if (source.on_host) {
        // This is allowed inside a capture callback, since no recorded work can have touched either end yet.
        copy_now(destination, source);
    } else {
        copy(destination, source);
    }
    return buffer;
}

Context Buffer::context() const {
    return Access::live(state_).context->handle();
}

} // namespace cubind::detail
