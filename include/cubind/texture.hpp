#pragma once

#include <cubind/detail/texel_owner.hpp>

namespace cubind {

/// What a fetch between texels gives.
enum class FilterMode { Nearest, Linear };

/// What a fetch outside the texture gives: the nearest edge, the border value, or the texture repeated or reflected.
enum class AddressMode { Clamp, Border, Wrap, Mirror };

/// One `AddressMode` for all axes, or one for each.
struct AddressModes {
    constexpr AddressModes(AddressMode all = AddressMode::Clamp) noexcept : x(all), y(all), z(all) {}
    constexpr AddressModes(AddressMode across, AddressMode down, AddressMode deep = AddressMode::Clamp) noexcept
        : x(across), y(down), z(deep) {}

    AddressMode x;
    AddressMode y;
    AddressMode z;
};

/// How a texture is sampled.
struct TextureOptions {
    /// `Linear` needs a texture that is read as floats.
    FilterMode filter = FilterMode::Nearest;
    /// `Wrap` and `Mirror` need `normalized_coordinates`.
    AddressModes address{};
    /// Coordinates run from 0 to 1, and not from 0 to the extent.
    bool normalized_coordinates = false;
    /// Integers of 8 or 16 bits are read as floats from 0 to 1, or from -1 to 1 if they are signed.
    bool normalized_values = false;
    /// Each channel's value for `AddressMode::Border`. Integers that are read as integers have only zeros.
    float border[4]{};
};

/// Owns a texture object. Give it for a `cudaTextureObject_t` parameter. It keeps its array or owned memory alive, a
/// graph keeps both, and dropping it waits for the device.
///
/// Making one throws `InvalidArgument` with the rule that is broken. A `site` is as for a `Surface`.
///
/// `cubind::copy` and `to_vector` take one that has an array, and `texels().window(origin, extent)` is a part of it. It
/// also has `extent()` and `native_handle()`.
template <class T>
class Texture : public detail::TexelOwner<T> {
public:
    static constexpr bindings::HandleKind handle_kind = bindings::HandleKind::Texture;

    /// With an array of its own, of 1 to 3 dimensions, that holds a copy of whatever `cubind::copy` takes as a source.
    template <class Source, detail::IfSourceOf<Source, T> = 0>
    [[nodiscard]] static Texture from(const detail::AllocationSite& site, const Extent& extent, Source&& source,
                                      const TextureOptions& options = {}) {
        return Texture(Texture::with_copy(site, extent, source, &options));
    }

    /// With an array of its own, for a later copy to fill.
    [[nodiscard]] static Texture uninitialized(const detail::AllocationSite& site, const Extent& extent,
                                               const TextureOptions& options = {}) {
        return Texture(Texture::with_array(site, extent, &options));
    }

    /// Reads device memory in place, for `tex1Dfetch`. Of the options only `normalized_values` applies.
    /// The memory must begin at a multiple of 512 bytes, as a whole buffer does.
    [[nodiscard]] static Texture over(MemoryRef<const T> memory, const TextureOptions& options = {}) {
        return over(pitched(memory, {memory.size()}), options);
    }

    /// Reads in place an image in device memory, or the whole array of a `Surface` or of another texture.
    /// An image must begin at a multiple of 512 bytes, and have a pitch from `aligned_pitch`.
    template <class Source, detail::If<detail::has_rows<Source>> = 0, detail::IfSourceOf<Source, T> = 0>
    [[nodiscard]] static Texture over(const Source& source, const TextureOptions& options = {}) {
        return Texture(detail::TexelObject(detail::rows_of(source).block(), texel_format<T>, sizeof(T), options));
    }

private:
    explicit Texture(detail::TexelObject object) noexcept : detail::TexelOwner<T>(std::move(object)) {}
};

} // namespace cubind
