// Step 2: one launch has moved to the bindings, and the other has not yet. Both see the `world` that cudaMemcpyToSymbol
// set, and the method takes the file's own `Balls`.

#include <bound.hpp>
#include <cubind/interop/thrust.hpp>

#include "simulation.cuh"

int main() {
    const Balls all = drop_balls();
    thrust::device_vector<int> bounces(balls);
    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream);
    const auto k = bound::Kernels::create(cubind::Context::create(0));

    for (int step = 0; step < steps; ++step) {
        accelerate<<<grid, block, 0, stream>>>(all, seconds_in(step));
        apply_drag(all, stream);
        k.advance(stream, {grid, block}, all, seconds_in(step), bounces);
    }
    return finish(all, bounces);
}
