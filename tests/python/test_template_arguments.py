import numpy
import pytest
from fakes import ONE, Array, launched

import cubind

SOURCE = """
#include <stdint.h>
namespace ns {
template <int N, bool B> struct Traits {};
enum class Mode { Slow, Fast };
}
using namespace ns;
enum Other { First, Second };
using Real = float;
template <class T> struct Holder { T* data; };
struct Config {};
namespace fast { struct Config {}; }
template <class T> __global__ void typed(T* values) {}
template <auto V> __global__ void valued() {}
template <int N> __global__ void counted(float* values) {}
template <bool B, Mode M> __global__ void flagged() {}
template <int N, bool Causal = false> __global__ void masked() {}
template <int N, class Sum = double> __global__ void summed(float* values) {}
template <int N, class T> __global__ void held(Holder<T> values) {}
__global__ void other(Other which) {}
"""
EXPORTS = [
    "typed<{int64_t, Real, unsigned int, unsigned char}>",
    "typed<Traits<128, true>>",
    "valued<{true, 1, 1u, Mode::Fast}>",
    f"counted<{{{', '.join(map(str, range(1, 21)))}}}>",
    "flagged<{true, false}, Mode::Fast>",
    "other",
    "typed<fast::Config>",
    "masked<64, true>",
    "summed<{32, 64}, float>",
    "summed<16>",
    "held<{1, 2}, float>",
]


@pytest.fixture(scope="module")
def k():
    """As a shipped folder is, it is limited to the instances that are bound."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUBIND_CACHE_MAX_BYTES", "0")
        patch.setattr(cubind._load.Loaded, "compiles", False)
        yield cubind.load(SOURCE, exports=EXPORTS)


def name_of(kernel, *arguments):
    kernel(ONE, *arguments)
    return launched().name


@pytest.mark.parametrize(
    ("bound", "spellings"),
    [
        ("int64_t", ["int64_t", "std::int64_t", "long", "long int", "ptrdiff_t", numpy.int64]),
        ("Real", ["Real", "float", float]),
        ("unsigned int", ["unsigned int", "unsigned", "uint32_t"]),
        ("unsigned char", ["uint8_t", "cuda::std::uint8_t"]),
        ("Traits<128, true>", ["Traits<128, true>", "Traits<128,true>", "::ns::Traits<128, true>", "Traits_128_1"]),
    ],
)
def test_a_type_is_found_however_it_is_written(k, bound, spellings):
    assert {name_of(k.typed[each], None) for each in spellings} == {f"typed<{bound}>"}


def test_equal_values_of_different_types_are_different_arguments(k):
    given = [1, True, k.Mode.Fast, "1u", "1", "true", "Mode::Fast", numpy.int8(1), numpy.True_]
    expected = ["1", "true", "Mode::Fast", "1u", "1", "true", "Mode::Fast", "1", "true"]
    assert [name_of(k.valued[each]) for each in given] == [f"valued<{each}>" for each in expected]


def test_only_an_int_converts(k):
    assert name_of(k.counted[1], None) == "counted<1>"
    for wrong in (True, 1.0, k.Mode.Fast):
        with pytest.raises(cubind.ArgumentError, match="is not bound"):
            k.counted[wrong]
    for right in ((True, k.Mode.Fast), (1, 1), "true, Mode::Fast"):
        assert name_of(k.flagged[right]) == "flagged<true, Mode::Fast>"
    with pytest.raises(cubind.ArgumentError, match="flagged<true, Other::Second> is not bound"):
        k.flagged[True, k.Other.Second]


def test_brackets_leave_out_only_what_cpp_could(k):
    assert name_of(k.masked[64, True]) == name_of(k.masked)
    assert name_of(k.summed[16], None) == "summed<16>"
    assert name_of(k.held[2], {"data": None}) == "held<2, float>"
    assert name_of(k.typed["::fast::Config"], None) == "typed<fast::Config>"
    for template, argument in ((k.masked, 64), (k.summed, 64), (k.typed, "::Config")):
        with pytest.raises(cubind.ArgumentError, match="is not bound"):
            template[argument]


def test_messages_are_short(k):
    with pytest.raises(cubind.ArgumentError, match=r"other is not a template; its grid and block go in its first"):
        k.other[4, 128]
    with pytest.raises(cubind.ArgumentError, match=r"counted<200> is not bound.* has counted<20>, .* and 12 more$"):
        k.counted[200]
    with pytest.raises(cubind.ArgumentError, match=r"'values' is ns::Traits<128, true>\*"):
        k.typed["Traits<128, true>"](ONE, 1)
    with pytest.raises(cubind.ArgumentError, match=r"none of its kernels.*(\n.*){6}$"):
        k.typed(ONE, Array("f8"))
