#pragma once

#include <cubind/detail/texel_owner.hpp>

namespace cubind {

/// Owns an array of 1 to 3 dimensions that kernels read and write. Give it for a `cudaSurfaceObject_t` parameter.
/// The caller orders its uses. A graph keeps it alive, and dropping it waits for the device.
///
/// A `site` is a `Context`, and then it is ready when the call returns, or a stream, and then it is ready for that
/// stream's later work. An extent of 0, or past the device's limit, throws `InvalidArgument`.
///
/// `cubind::copy` and `to_vector` take one that has an array, and `texels().window(origin, extent)` is a part of it. It
/// also has `extent()` and `native_handle()`.
template <class T>
class Surface : public detail::TexelOwner<T> {
public:
    static constexpr bindings::HandleKind handle_kind = bindings::HandleKind::Surface;

    /// These make an array of its own, and throw `OutOfMemory`.
    [[nodiscard]] static Surface uninitialized(const detail::AllocationSite& site, const Extent& extent) {
        return Surface(Surface::with_array(site, extent, nullptr));
    }

    [[nodiscard]] static Surface zeroes(const detail::AllocationSite& site, const Extent& extent) {
        detail::TexelObject object = Surface::with_array(site, extent, nullptr);
        object.initialize(site, nullptr);
        return Surface(std::move(object));
    }

    /// A copy of whatever `cubind::copy` takes as a source.
    template <class Source, detail::IfSourceOf<Source, T> = 0>
    [[nodiscard]] static Surface from(const detail::AllocationSite& site, const Extent& extent, Source&& source) {
        return Surface(Surface::with_copy(site, extent, source, nullptr));
    }

private:
    explicit Surface(detail::TexelObject object) noexcept : detail::TexelOwner<T>(std::move(object)) {}
};

} // namespace cubind
