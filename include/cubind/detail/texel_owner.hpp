#pragma once

#include <cubind/bindings/parameters.hpp>
#include <cubind/detail/buffer.hpp>
#include <cubind/pitched.hpp>
#include <cubind/texel.hpp>

namespace cubind {

struct TextureOptions;

namespace detail {

struct TexelState;

/// The driver's texture or surface object, with its element type erased.
class TexelObject {
public:
    /// With a new array. It is a surface if `options` is null.
    TexelObject(const AllocationSite& site, const Extent& extent, TexelFormat format, std::size_t texel_size,
                const TextureOptions* options);
    /// A texture of memory or of an array that exists.
    TexelObject(const Block& texels, TexelFormat format, std::size_t texel_size, const TextureOptions& options);

    TexelObject(TexelObject&&) noexcept = default;
    TexelObject& operator=(TexelObject&&) noexcept = default;
    ~TexelObject() = default;

    /// Gives a new array its contents, or zeros if `source` is null.
    void initialize(const AllocationSite& site, const Block* source);

    [[nodiscard]] Context context() const;
    [[nodiscard]] Extent extent() const;
    [[nodiscard]] const Block& array() const;
    [[nodiscard]] unsigned long long native_handle() const;
    [[nodiscard]] Argument argument() const;

private:
    Ref<TexelState> state_;
};

template <class Source, class T>
using IfSourceOf = If<std::is_same_v<std::remove_cv_t<Cell<Source>>, T>>;

/// What `Texture` and `Surface` have in common.
template <class T>
class TexelOwner {
    static_assert(Texel<T>, "a texel is 1, 2 or 4 channels of float, __half or an integer of up to 32 bits: use float4 "
                            "for float3 and int2 for double, or give a struct of your own a cubind::texel_format");

public:
    using value_type = T;

    [[nodiscard]] Context context() const { return object_.context(); }
    [[nodiscard]] Extent extent() const { return object_.extent(); }

    /// The array, as one end of a copy. Throws `InvalidArgument` for a texture of device memory, which has none.
    [[nodiscard]] Pitched<T> texels() CUBIND_LIFETIME_BOUND { return Pitched<T>(object_.array()); }
    [[nodiscard]] Pitched<const T> texels() const CUBIND_LIFETIME_BOUND { return Pitched<const T>(object_.array()); }

    /// These are `cubind::to_vector`.
    [[nodiscard]] std::vector<T> to_vector() const { return cubind::to_vector(texels()); }
    [[nodiscard]] std::vector<T> to_vector(StreamRef stream) const { return cubind::to_vector(texels(), stream); }

    /// For a struct, or a method of `Module`. It keeps nothing alive. Throws `TrackedPointer` for tracked memory.
    [[nodiscard]] unsigned long long native_handle() const { return object_.native_handle(); }

    /// How a launch takes it.
    [[nodiscard]] Argument argument() const { return object_.argument(); }

protected:
    explicit TexelOwner(TexelObject object) noexcept : object_(std::move(object)) {}

    static TexelObject with_array(const AllocationSite& site, const Extent& extent, const TextureOptions* options) {
        return {site, extent, texel_format<T>, sizeof(T), options};
    }

    template <class Source>
    static TexelObject with_copy(const AllocationSite& site, const Extent& extent, Source& source,
                                 const TextureOptions* options) {
        TexelObject object = with_array(site, extent, options);
        const Pitched<T> array(object.array());
        const Block rows = block_of(source, array);
        object.initialize(site, &rows);
        return object;
    }

private:
    TexelObject object_;
};

} // namespace detail
} // namespace cubind
