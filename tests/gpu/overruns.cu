// Kernels for the tests of checked modules, which name some of these lines by number.

#include "planted.hpp"

#include <cubind/device_span.hpp>
#include <cuda/std/mdspan>
#include <cuda_pipeline.h>

__device__ int table[8];
__constant__ int weights[4] = {1, 2, 3, 4};

/// The same number, which a launch can no longer foresee. So an overrun is left for the checks on the device to find.
__device__ int unforeseen(int number) {
    unsigned multiprocessor = 0;
    asm("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
    return number + static_cast<int>(multiprocessor >> 31);
}

__global__ void scale(const float* input, float* output, int count) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < unforeseen(count)) {
        output[i] = input[i] * 2 + 1;
    }
}

__global__ void poke(cubind::DeviceSpan<int> values, int index) {
    values[unforeseen(index)] = 7;
}

__global__ void through_const(const int* values, int index) {
    atomicAdd(const_cast<int*>(values) + index, 1);
}

__global__ void wide(const char* bytes, int index, int4* out) {
    *out = reinterpret_cast<const int4*>(bytes)[unforeseen(index)];
}

__global__ void variables(int slot, int weight) {
    table[slot] = weights[weight];
}

__global__ void guarded(int* values, int index, int is_on) {
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; @p st.global.s32 [%0], 7; }" ::"l"(values + unforeseen(index)),
                 "r"(is_on));
}

/// Reads `bytes` of 16, and fills the rest with zeros.
__global__ void partial_copy(const char* source, int start, int bytes, int4* out) {
    __shared__ int4 staged;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2; cp.async.wait_all;" ::"r"(
                     static_cast<unsigned>(__cvta_generic_to_shared(&staged))),
                 "l"(source + unforeseen(start)), "r"(bytes)
                 : "memory");
    *out = staged;
}

__global__ void bulk_copy(const int* source, int loaded, int* out, int stored) {
#if __CUDA_ARCH__ >= 900
    __shared__ alignas(16) int staged[64];
    __shared__ unsigned long long barrier;
    asm volatile(R"({
        .reg .pred done;
        mbarrier.init.shared.b64 [%1], 1;
        fence.proxy.async;
        mbarrier.arrive.expect_tx.shared.b64 _, [%1], %3;
        cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%2], %3, [%1];
        wait: mbarrier.try_wait.parity.shared.b64 done, [%1], 0;
        @!done bra wait;
        cp.async.bulk.global.shared::cta.bulk_group [%4], [%0], %5;
        cp.async.bulk.commit_group;
        cp.async.bulk.wait_group 0;
    })" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(staged))),
                 "r"(static_cast<unsigned>(__cvta_generic_to_shared(&barrier))), "l"(source), "r"(loaded * 4), "l"(out),
                 "r"(stored * 4)
                 : "memory");
#endif
}

/// Correct, with addresses that wander between objects. `same` is `out` again, and `inner` points into `links[0]`.
__global__ void unusual(const char* same, char* out, char* other, const char* inner, char* const* links, int step) {
    __shared__ char staged[4];
    if (threadIdx.x >= 33) {
        return;
    }
    __syncthreads();
    if (threadIdx.x != 0) {
        return;
    }
    if (same == out) {
        out[0] = same[0] + 1;
    }
    out[(other - out) * step] = 2;
    links[1][inner - links[0]] = 3;
    (step > 1 ? out : staged)[3] = 4;
    atomicOr(reinterpret_cast<unsigned*>(reinterpret_cast<size_t>(other + 5) & ~size_t{3}), 5U << 8U);
    out[1] = staged[step + 2];
}

__global__ void count_down(int* begin, int* end) {
    for (int count = 1; end > begin; ++count) {
        *--end = count;
    }
}

#include "travels.cuh"

__device__ __noinline__ void double_in_place(const int* in, int* out) {
    if (out == in) {
        out[threadIdx.x] *= 2;
    }
}

/// Correct, though the compiler reaches one argument through another. `second` starts where `first` ends.
__global__ void through_others(const int* same, int* out, int* first, int count, int* second) {
    double_in_place(same, out);
    if (first + count == second) {
        first[count - 1] = 7;
    } else {
        second[0] = 7;
    }
}

/// Writes 16 bytes at the first aligned address, by way of an array that inline assembly declares.
__global__ void peel(char* bytes) {
    unsigned value;
    asm volatile("{ .shared .align 4 .b32 own[32]; .reg .b32 at; mov.u32 at, own; mad.lo.u32 at, %1, 4, at;"
                 " st.shared.u32 [at], 1; ld.shared.u32 %0, [at]; }"
                 : "=r"(value)
                 : "r"(threadIdx.x));
    const int head = (16 - static_cast<int>(reinterpret_cast<size_t>(bytes) & 15)) & 15;
    reinterpret_cast<uint4*>(bytes + head)[threadIdx.x] = {value, 0, 0, 0};
}

namespace planting {

template <unsigned width>
using Word = std::conditional_t<
    width == 1, unsigned char,
    std::conditional_t<
        width == 2, unsigned short,
        std::conditional_t<width == 4, unsigned, std::conditional_t<width == 8, unsigned long long, uint4>>>>;

template <Touch touch, class T>
__device__ void touch_one(T* place, T* sink) {
    if constexpr (touch == Touch::Read) {
        *sink = *place;
    } else if constexpr (touch == Touch::ReadOnlyCache) {
        *sink = __ldg(place);
    } else if constexpr (touch == Touch::Write) {
        *place = T{1};
    } else if constexpr (touch == Touch::Volatile) {
        *static_cast<volatile T*>(place) = 1;
    } else if constexpr (touch == Touch::Atomic) {
        atomicAdd(place, T{1});
    } else {
        __shared__ T staged[64];
        __pipeline_memcpy_async(staged + threadIdx.x, place, sizeof(T));
        __pipeline_commit();
        __pipeline_wait_prior(0);
        *sink = staged[threadIdx.x];
    }
}

template <Touch touch, class T>
__device__ __noinline__ void touch_apart(T* values, long long index, T* sink) {
    touch_one<touch>(values + index, sink);
}

template <class Lambda>
__device__ __noinline__ void run_apart(const Lambda& lambda) {
    const Lambda* volatile in_memory = &lambda;
    (*in_memory)();
}

template <unsigned number>
constexpr Recipe recipe(number);

struct Link {
    const Link* next;
    void* memory;
};

/// Each of its members leads to the same memory.
struct Carrier {
    int level;
    struct Inner {
        cubind::DeviceSpan<char> span;
        void* raw[2];
    } inner;
    void* const* table;
    const Link* list;
};

} // namespace planting

/// Means to touch the elements from `first` to before `last` of the memory at the end of its route, and is off
/// by one. `turns` is 3.
template <unsigned number>
__global__ void planted(void* other, void* second, cubind::DeviceSpan<char> span, void* sink, int first, int last,
                        int turns, planting::Carrier carrier,
                        cuda::std::mdspan<char, cuda::std::dextents<int, 1>> view) {
    using namespace planting;
    constexpr Walk walk = recipe<number>.walk;
    constexpr Slip slip = recipe<number>.slip;
    constexpr Route route = recipe<number>.route;
    constexpr Touch touch = recipe<number>.touch;
    constexpr unsigned width = recipe<number>.width;
    using T = Word<width>;

    void* memory = route == Route::Span ? span.data() : second;
    if constexpr (route == Route::Chosen) {
        memory = turns == 3 ? second : other;
    } else if constexpr (route == Route::Swapped) {
        for (int turn = 0; turn <= turns; ++turn) {
            void* const spare = other;
            other = memory;
            memory = spare;
        }
    } else if constexpr (route == Route::SpanField) {
        memory = carrier.inner.span.data();
    } else if constexpr (route == Route::Shared) {
        __shared__ T tile[element_count];
        memory = tile;
        tile[threadIdx.x] = static_cast<T*>(sink)[0];
        __syncthreads();
    } else if constexpr (route == Route::RawField) {
        memory = carrier.inner.raw[1];
    } else if constexpr (route == Route::View) {
        memory = &view(0);
    } else if constexpr (route == Route::Table) {
        memory = carrier.table[turns];
    } else if constexpr (route == Route::List) {
        for (const Link* link = carrier.list; link != nullptr; link = link->next) {
            memory = link->memory;
        }
    }
    T* const values = static_cast<T*>(memory);
    constexpr int shift = slip == Slip::Next ? 1 : (slip == Slip::Previous ? -1 : 0);
    const int end = unforeseen(slip == Slip::InclusiveEnd ? last + 1 : last);
    const int thread = blockIdx.x * blockDim.x + threadIdx.x;
    T* const own = static_cast<T*>(sink) + thread;
    const auto visit = [&](T* place) {
        const long long index = place + shift - values;
        if constexpr (route == Route::Call) {
            touch_apart<touch>(values, index, own);
        } else if constexpr (route == Route::CallByPointer) {
            void (*volatile function)(T*, long long, T*) = touch_apart<touch, T>;
            function(values, index, own);
        } else if constexpr (route == Route::Capture) {
            run_apart([=] { touch_one<touch>(values + index, own); });
        } else {
            touch_one<touch>(place + shift, own);
        }
        if constexpr (route == Route::Shared) { // Or only a loop's last read would be kept.
            asm volatile("" ::: "memory");
        }
    };
    if constexpr (walk == Walk::OneEach) {
        if (first + thread < end) {
            visit(values + first + thread);
        }
    } else if constexpr (walk == Walk::GridStride) {
        for (long long i = first + threadIdx.x; i < end; i += blockDim.x) {
            visit(&values[i]);
        }
    } else if constexpr (walk == Walk::BumpedPointer) {
        for (T* place = values + first; place != values + end; ++place) {
            visit(place);
        }
    } else if constexpr (walk == Walk::Backwards) {
        for (int i = end - 1 - thread; i >= first; i -= turns) {
            visit(&values[i]);
        }
    } else {
        for (T* row = values + first + thread * turns;
             row < values + end && row < values + first + (thread + 1) * turns; ++row) {
            visit(row);
        }
    }
    if constexpr (route == Route::Shared) { // Or nothing would need what was written.
        __syncthreads();
        static_cast<T*>(sink)[127 - thread] = values[threadIdx.x];
    }
}
