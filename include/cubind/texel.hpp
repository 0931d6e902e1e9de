#pragma once

#include <cubind/dtype.hpp>

namespace cubind {

/// What one element of a texture or a surface holds.
struct TexelFormat {
    DType channel = DType::Bool;
    std::size_t channels = 0;

    /// The hardware takes 1, 2 or 4 channels of `float`, `__half`, or an integer of up to 32 bits.
    [[nodiscard]] constexpr bool is_valid() const noexcept {
        return (channels == 1 || channels == 2 || channels == 4) &&
               (channel == DType::F16 || channel == DType::F32 || (channel >= DType::I8 && channel <= DType::I32) ||
                (channel >= DType::U8 && channel <= DType::U32));
    }
};

namespace detail {

template <class T>
using IfHasChannels = If<sizeof(T) % sizeof(T::x) == 0>;
template <class T>
using IfHasTwoAlike = If<std::is_same_v<decltype(T::x), decltype(T::y)>>;
template <class T>
using IfHasFourAlike = If<compiles<IfHasTwoAlike, T> && std::is_same_v<decltype(T::x), decltype(T::z)> &&
                          std::is_same_v<decltype(T::x), decltype(T::w)>>;

/// A number, or a struct with the members `x`, `y`, `z` and `w` of CUDA's vector types.
template <class T>
constexpr TexelFormat deduce_texel_format() {
    if constexpr (std::is_same_v<T, char>) {
        return {std::is_signed_v<char> ? DType::I8 : DType::U8, 1};
    } else if constexpr (HasDType<T>) {
        return {dtype_of<T>, 1};
    } else if constexpr (compiles<IfHasChannels, T>) {
        using Channel = decltype(T::x);
        constexpr std::size_t channels = sizeof(T) / sizeof(Channel);
        constexpr bool is_uniform = channels == 1 || (channels == 2 && compiles<IfHasTwoAlike, T>) ||
                                    (channels == 4 && compiles<IfHasFourAlike, T>);
        constexpr TexelFormat one = deduce_texel_format<Channel>();
        return {one.channel, is_uniform ? one.channels * channels : 0};
    } else {
        return {};
    }
}

} // namespace detail

/// Known for numbers and for vector types such as `uchar4`. Specialise it for a struct of your own.
template <class T>
inline constexpr TexelFormat texel_format = detail::deduce_texel_format<T>();

/// The types that a `Texture` or a `Surface` can hold.
template <class T>
CUBIND_CONCEPT Texel = texel_format<T>.is_valid();

} // namespace cubind
