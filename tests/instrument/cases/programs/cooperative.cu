// Cooperative groups: a grid that fills the device and waits for itself, tiles, and a cluster's shared memory.
#include "common.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

__global__ void rotate(const int* shift, int* values, int* spare, int count) {
    const cg::grid_group grid = cg::this_grid();
    // Fault grid: @: rotate read values[5000], and 'values' has 5000 elements
    for (int i = grid.thread_rank(); i < count; i += grid.size()) spare[i] = values[(i + 7) % count + *shift];
    grid.sync();
    for (int i = grid.thread_rank(); i < count; i += grid.size()) values[i] = spare[i];
}

__global__ void tile_sums(const int* values, int* sums) {
    __shared__ int staged[128];
    const cg::thread_block block = cg::this_thread_block();
    cg::memcpy_async(block, staged, values + 128 * blockIdx.x, sizeof staged);
    cg::wait(block);
    const auto tile = cg::tiled_partition<32>(block);
    const int sum = cg::reduce(tile, staged[threadIdx.x], cg::plus<int>());
    if (tile.thread_rank() == 0) sums[4 * blockIdx.x + tile.meta_group_rank()] = sum;
}

__global__ void __cluster_dims__(2) exchange(int* out) {
    __shared__ int mine[32];
    const cg::cluster_group cluster = cg::this_cluster();
    mine[threadIdx.x] = 100 * blockIdx.x + threadIdx.x;
    cluster.sync();
    out[32 * blockIdx.x + threadIdx.x] = cluster.map_shared_rank(mine, 1 - cluster.block_rank())[threadIdx.x];
    cluster.sync();
}

int main(int count, char** words) {
    const Faults fault{count, words};
    int size = 5000;
    int* shift = counting<int>(2) + fault("grid");
    int* values = counting<int>(size);
    int* spare = counting<int>(size);
    int blocks;
    int multiprocessors;
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, rotate, 256, 0));
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    void* arguments[] = {&shift, &values, &spare, &size};
    CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(rotate), blocks * multiprocessors, 256, arguments));
    show("rotated", values, size);
    tile_sums<<<8, 128>>>(values, spare);
    show("tiles", spare, 32);
    exchange<<<4, 32>>>(spare);
    show("exchanged", spare, 128);
}
