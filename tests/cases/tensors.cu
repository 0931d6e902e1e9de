// Kernels for the Python package's outputs, strides, tables and views, and for its traced calls.
#include <cuda/std/mdspan>

// These have the names and the layouts of PyTorch's types, whose own headers the GPU tests use.
namespace c10 {
struct Half { unsigned short x; };
struct BFloat16 { unsigned short x; };
struct Float8_e5m2fnuz { unsigned char x; };
template <class T> struct alignas(2 * sizeof(T)) complex { T real_, imag_; };
}
namespace at {
template <class T> struct DefaultPtrTraits { using PtrType = T*; };
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = long>
class GenericPackedTensorAccessor {
public:
    __device__ T& at(Index row, Index column) const { return data_[row * strides_[0] + column * strides_[N - 1]]; }
protected:
    typename Traits<T>::PtrType data_;
    Index sizes_[N], strides_[N];
};
}

template <class T> __global__ void copy_one(const T* from, T* to) { *to = *from; }
template __global__ void copy_one(const c10::Half*, c10::Half*);
template __global__ void copy_one(const c10::BFloat16*, c10::BFloat16*);
template __global__ void copy_one(const c10::Float8_e5m2fnuz*, c10::Float8_e5m2fnuz*);
template __global__ void copy_one(const c10::complex<float>*, c10::complex<float>*);
template __global__ void copy_one(const float*, float*);
__global__ void small_numbers(c10::Half, c10::BFloat16, c10::complex<float>) {}

using Matrix = at::GenericPackedTensorAccessor<float, 2, at::DefaultPtrTraits, int>;
__global__ void copy_matrix(Matrix from, Matrix to) { to.at(blockIdx.x, threadIdx.x) = from.at(blockIdx.x, threadIdx.x); }

namespace stdx = cuda::std;
__global__ void copy_spans(stdx::mdspan<const float, stdx::dextents<size_t, 2>, stdx::layout_stride> from,
                           stdx::mdspan<float, stdx::extents<short, stdx::dynamic_extent, 3>> rows,
                           stdx::mdspan<float, stdx::dextents<int, 2>, stdx::layout_left> columns) {
    const int row = blockIdx.x, column = threadIdx.x;
    rows(row, column) = columns(row, column) = from(row, column);
}

__global__ void scale_add(const float* input, float* output, float alpha, int len) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len) output[i] = input[i] * alpha + 1;
}

__global__ void increment(float* values, int len) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len) values[i] += 1;
}

// `b` is not const, and is only read.
__global__ void sum_and_difference(const float* a, float* b, float* sum, float* difference, int len) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len) {
        sum[i] = a[i] + b[i];
        difference[i] = a[i] - b[i];
    }
}

enum class Sign { Plus = 1, Minus = -1 };
// `input` is not const, and is only read.
struct Scaling { float* input; float* output; int len; float gain = 2; Sign sign = Sign::Plus; };
__global__ void scale(Scaling job) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < job.len) job.output[i] = job.input[i] * job.gain * int(job.sign);
}

template <class T, int factor> __global__ void times(const T* input, T* output) { output[threadIdx.x] = input[threadIdx.x] * factor; }
template __global__ void times<float, 2>(const float*, float*);
template __global__ void times<float, 3>(const float*, float*);

__global__ void copy_rows(const float* from, long from_stride, float* to, long to_stride) {
    to[blockIdx.x * to_stride + threadIdx.x] = from[blockIdx.x * from_stride + threadIdx.x];
}

template <class T> __global__ void copy_each(const T* const* from, T** to) { to[blockIdx.x][threadIdx.x] = from[blockIdx.x][threadIdx.x]; }
template __global__ void copy_each(const float* const*, float**);
template __global__ void copy_each(const int* const*, int**);

struct Pair { float* arrays[2]; float* other; };
__global__ void write_either(Pair pair, int which) { *pair.arrays[which] = *pair.other; }
__global__ void store_pointer(Pair pair) { *reinterpret_cast<float**>(pair.other) = pair.arrays[1]; }

__device__ int ticks;
__global__ void tick() { ++ticks; }
__global__ void take_ticket(float* out) { *out = ticks++; }
__global__ void read_ticks(float* out) { *out = ticks; }
