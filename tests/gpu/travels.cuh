// Part of overruns.cu: the ways in which a pointer reaches an access, and shared memory.

struct Buffers {
    const float* in;
    float* out;
};

struct Params {
    int count;
    Buffers buffers;
};

__global__ void copy_fields(Params params) {
    if (static_cast<int>(threadIdx.x) < params.count) {
        params.buffers.out[threadIdx.x] = params.buffers.in[threadIdx.x] + 1;
    }
}

struct Spans {
    cubind::DeviceSpan<const float> in;
    cubind::DeviceSpan<float> out;
};

__global__ void copy_spans(Spans spans) {
    spans.out[unforeseen(threadIdx.x)] = spans.in[threadIdx.x] + 1;
}

/// Adds 1 to the elements from `first` to before `last`.
__global__ void raise_raw(float* values, int first, int last) {
    for (int i = first + static_cast<int>(threadIdx.x); i < last; i += blockDim.x) {
        values[i] += 1;
    }
}

__global__ void raise_stored(float* const* table, int first, int last) {
    for (int i = first + static_cast<int>(threadIdx.x); i < last; i += blockDim.x) {
        table[0][i] += 1;
    }
}

/// Nothing in its code tells which of the two that it adds is the pointer.
__global__ void mark_byte(char* const* table, const long long* offset) {
    asm volatile("st.u8 [%0], 1;" ::"l"(reinterpret_cast<long long>(*table) + *offset));
}

/// `to` and `from` are two offsets, or the addresses of two objects.
__global__ void mark_moved(char* bytes, long long to, long long from) {
    long long distance = 0;
    asm("sub.s64 %0, %1, %2;" : "=l"(distance) : "l"(to), "l"(from));
    bytes[distance + unforeseen(0)] = 1;
}

struct Summed {
    __device__ virtual int sum(const int* values, int count) const {
        return count == 0 ? 0 : values[count - 1] + sum(values, count - 1);
    }
};

/// Correct. It sums four ones in each kind of memory, and goes through a stored pointer to each.
__global__ void sum_everywhere(const int** stored, int* out) {
    __shared__ int shared[4];
    int local[4];
    int* heap = static_cast<int*>(malloc(4 * sizeof(int)));
    for (int i = 0; i < 4; ++i) {
        shared[i] = local[i] = heap[i] = table[i] = 1;
    }
    const int* places[] = {shared, local, heap, table, weights};
    for (int i = 0; i < 5; ++i) {
        stored[i] = places[i];
    }
    const Summed summed;
    const Summed* volatile hidden = &summed;
    for (int i = 0; i < unforeseen(5); ++i) {
        *out += hidden->sum(stored[i], 4);
    }
    free(heap);
}

__global__ void in_shared(int written, int read, int* out) {
    __shared__ int fixed[64];
    extern __shared__ int dynamic[];
    fixed[unforeseen(written)] = 1;
    dynamic[unforeseen(written)] = 2;
    __syncthreads();
    const int first = unforeseen(read);
    *out = fixed[first] + fixed[first + 1] + fixed[first + 2] + fixed[first + 3] + dynamic[0];
}

/// Its address comes from no array.
__global__ void anywhere_in_shared(unsigned address) {
    asm volatile("st.shared.u32 [%0], 1;" ::"r"(address));
}

__global__ void at_byte(char* bytes, char* const* table, int offset, int stored_offset, int shared_offset) {
    __shared__ alignas(8) char staged[16];
    *reinterpret_cast<int*>(bytes + unforeseen(offset)) = 1;
    *reinterpret_cast<int*>(*table + stored_offset) = 1;
    *reinterpret_cast<volatile long long*>(staged + unforeseen(shared_offset)) = 1;
    *bytes = staged[offset];
}

/// A warp loads 16 rows of shared memory from `row` on, and a matrix of 16 by 16 halves.
__global__ void matrices(int row, const unsigned short* halves, int stride, unsigned* out) {
    __shared__ uint4 rows[16];
    rows[threadIdx.x % 16] = {1, 1, 1, 1};
    __syncwarp();
    unsigned parts[8];
    // Lanes from 16 on give an address that is not used.
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(parts[0]), "=r"(parts[1])
                 : "r"(static_cast<unsigned>(__cvta_generic_to_shared(rows + row + threadIdx.x))));
    out[threadIdx.x] = parts[0] + parts[1];
    asm volatile("wmma.load.a.sync.aligned.row.m16n16k16.f16 {%0, %1, %2, %3, %4, %5, %6, %7}, [%8], %9;"
                 : "=r"(parts[0]), "=r"(parts[1]), "=r"(parts[2]), "=r"(parts[3]), "=r"(parts[4]), "=r"(parts[5]),
                   "=r"(parts[6]), "=r"(parts[7])
                 : "l"(halves), "r"(stride));
    out[threadIdx.x] += parts[0];
}
