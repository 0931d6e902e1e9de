// Step 1: the program knows nothing of cubind, and only its build has changed. Run it with any argument, and it has one
// ball more than it has memory for. It then stops with a report that names the kernel and the field.

#include "simulation.cuh"

int main(int argc, char**) {
    Balls all = drop_balls();
    all.count += argc > 1 ? 1 : 0;
    thrust::device_vector<int> bounces(balls);
    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream);

    for (int step = 0; step < steps; ++step) {
        accelerate<<<grid, block, 0, stream>>>(all, seconds_in(step));
        apply_drag(all, stream);
        advance<<<grid, block, 0, stream>>>(all, seconds_in(step), thrust::raw_pointer_cast(bounces.data()));
    }
    return finish(all, bounces);
}
