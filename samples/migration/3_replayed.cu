// Step 3: every step is one graph launch. The first builds the graph, and the others only patch in their `seconds`.

#include <cubind/cubind.hpp>
#include <cubind/interop/thrust.hpp>
#include <replayed.hpp>

#include "simulation.cuh"

// A const vector cannot be given to a kernel that writes to it.
static_assert(!std::is_convertible_v<const thrust::device_vector<int>&, cubind::MemoryRef<int>>);

int main() {
    const Balls all = drop_balls();
    thrust::device_vector<int> bounces(balls);
    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream);
    const auto k = replayed::Kernels::create(cubind::Context::create(0));
    cubind::Replay replay(stream);

    for (int step = 0; step < steps; ++step) {
        replay.run([&](cubind::CaptureScope& scope) {
            k.accelerate(scope, {grid, block}, all, seconds_in(step));
            // Thrust's kernel stays with Thrust. The key says that its work is the same while `all.speed` is.
            cubind::foreign(scope, {.key = all.speed},
                            [&](cubind::StreamRef on) { apply_drag(all, on.native_handle()); });
            k.advance(scope, {grid, block}, all, seconds_in(step), bounces);
        });
    }
    std::puts(replay.explain().c_str());
    return finish(all, bounces);
}
