#pragma once

// How generated bindings check that the host compiler puts a bit-field where nvcc does. Users keep bindings in their
// repositories, so nothing here may change in a way that stops them compiling.

#include <cubind/detail/standard.hpp>
#include <cubind/error.hpp>

#include <cstddef>
#include <type_traits>
#include <vector>

namespace cubind::bindings {

/// The claim that a bit-field of type `Field` takes `Width` bits of a `T`, from bit `Offset`. `Access` reads the field
/// of an object, after storing a value in it if one is given.
template <class T, class Field, std::size_t Offset, std::size_t Width, class Access>
class BitField {
public:
    /// False if the claim is wrong in a way that shows at compile time. The width shows if `T()` is a constant
    /// expression. The position shows if the compiler can make a `T` from bytes, as g++ can for one without pointers.
    static constexpr bool may_fit() { return has_width_if_known<T>(0) && has_position_if_known<T>(0); }

    /// Throws `SignatureMismatch` if the claim is wrong in any way.
    static void check(const char* message) {
        const auto is_part_of_field = [](std::size_t bit) {
            std::vector<Bytes> bytes(1);
            set(bytes[0], bit);
            return access()(*reinterpret_cast<const T*>(bytes.data())) != Value();
        };
        if (!has_ends(is_part_of_field)) {
            throw Error(ErrorCode::SignatureMismatch, message);
        }
    }

private:
    using Value = std::remove_cv_t<Field>;

    struct Bytes {
        alignas(T) unsigned char at[sizeof(T)];
    };

    /// Larger types are left to `check`, since they take a compiler long to evaluate.
    static constexpr std::size_t largest_constant = 1024;
    static constexpr std::size_t type_bits = std::is_same_v<Value, bool> ? 1 : 8 * sizeof(Value);
    static constexpr std::size_t value_bits = Width < type_bits ? Width : type_bits;

    /// `Access` is a lambda's type, which has no default constructor before C++20.
    static constexpr Access access() { return __builtin_bit_cast(Access, char{}); }

    static constexpr void set(Bytes& bytes, std::size_t bit) {
        bytes.at[bit / 8] = static_cast<unsigned char>(1U << (bit % 8));
    }

    /// A bit-field's bits are adjacent, so its two ends and their neighbours settle where it lies.
    template <class Test>
    static constexpr bool has_ends(const Test& is_part_of_field) {
        const auto has = [&](std::size_t bit) { return bit < 8 * sizeof(T) && is_part_of_field(bit); };
        return !has(Offset - 1) && has(Offset) && has(Offset + value_bits - 1) && !has(Offset + Width);
    }

    template <class Object, detail::If<sizeof(Object) <= largest_constant && std::is_trivially_copyable_v<Object>> = 0>
    static constexpr bool has_position() {
        return has_ends([](std::size_t bit) {
            Bytes bytes{};
            set(bytes, bit);
            const auto object = __builtin_bit_cast(Object, bytes);
            return access()(object) != Value();
        });
    }

    template <class Object, detail::If<(sizeof(Object) <= largest_constant && std::is_default_constructible_v<Object> &&
                                        std::is_same_v<Field, Value> && Width < type_bits && Width < 64)> = 0>
    static constexpr bool has_width() {
        Object object = Object();
        const auto keeps = [&](std::size_t bit) {
            return access()(object, static_cast<Value>(1ULL << bit)) != Value();
        };
        return keeps(Width - 1) && !keeps(Width);
    }

    // The first of each pair is passed over if its answer is no constant expression.
    template <class Object, bool answer = has_position<Object>()>
    static constexpr bool has_position_if_known(int) {
        return answer;
    }
    template <class>
    static constexpr bool has_position_if_known(long) {
        return true;
    }

    template <class Object, bool answer = has_width<Object>()>
    static constexpr bool has_width_if_known(int) {
        return answer;
    }
    template <class>
    static constexpr bool has_width_if_known(long) {
        return true;
    }
};

} // namespace cubind::bindings

namespace cubind::detail {

template <class T, class Field, std::size_t Offset, std::size_t Width, class Access>
constexpr bindings::BitField<T, Field, Offset, Width, Access> bit_field(Access) {
    return {};
}

} // namespace cubind::detail

/// A `BitField` for `field` of the type that comes last. The checks make values that an enum does not list, which a
/// sanitizer must let pass.
#define CUBIND_BIT_FIELD(field, offset, width, ...)                                               \
    ::cubind::detail::bit_field<__VA_ARGS__, decltype(__VA_ARGS__::field), offset, width>(        \
        [](auto& cubind_object, auto... cubind_value) __attribute__((no_sanitize("undefined"))) { \
            ((cubind_object.field = cubind_value), ...);                                          \
            return cubind_object.field;                                                           \
        })
