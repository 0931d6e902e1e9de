#pragma once

// Balls that fall, bounce and are slowed by the air. This file is plain CUDA, and no step of the migration changes it.

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

#include <cmath>
#include <cstdio>
#include <vector>

constexpr int balls = 10000;
constexpr int steps = 1000;
constexpr int block = 128;
constexpr int grid = (balls + block - 1) / block;

struct World {
    float gravity;
    float bounce;
};
constexpr World earth{-9.81F, 0.8F};
__constant__ World world;

struct Balls {
    float* height;
    float* speed;
    int count;
};

__global__ void accelerate(Balls all, float seconds) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < all.count) {
        all.speed[i] += world.gravity * seconds;
    }
}

/// Also adds to each ball's count of bounces.
__global__ void advance(Balls all, float seconds, int* bounces) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < all.count) {
        all.height[i] += all.speed[i] * seconds;
        if (all.height[i] < 0 && all.speed[i] < 0) {
            all.speed[i] *= -world.bounce;
            ++bounces[i];
        }
    }
}

struct Drag {
    __host__ __device__ float operator()(float speed) const { return speed * 0.9995F; }
};

inline void apply_drag(const Balls& all, cudaStream_t stream) {
    thrust::transform(thrust::cuda::par_nosync.on(stream), all.speed, all.speed + all.count, all.speed, Drag());
}

inline float first_height(int ball) {
    return 1 + static_cast<float>(ball % 100) / 10;
}

/// The steps get longer as the balls settle.
inline float seconds_in(int step) {
    return 0.002F + 0.000001F * static_cast<float>(step);
}

inline Balls drop_balls() {
    std::vector<float> heights;
    for (int i = 0; i < balls; ++i) {
        heights.push_back(first_height(i));
    }
    Balls all{nullptr, nullptr, balls};
    cudaMalloc(&all.height, balls * sizeof(float));
    cudaMalloc(&all.speed, balls * sizeof(float));
    cudaMemcpy(all.height, heights.data(), balls * sizeof(float), cudaMemcpyHostToDevice);
    cudaMemset(all.speed, 0, balls * sizeof(float));
    cudaMemcpyToSymbol(world, &earth, sizeof earth);
    return all;
}

/// Frees the balls, and returns the exit status: 0 if they did what the same sums on the CPU give.
inline int finish(const Balls& all, const thrust::device_vector<int>& bounces) {
    std::vector<float> heights(balls);
    cudaDeviceSynchronize();
    cudaMemcpy(heights.data(), all.height, balls * sizeof(float), cudaMemcpyDeviceToHost);
    cudaFree(all.height);
    cudaFree(all.speed);

    double mean = 0;
    double expected = 0;
    for (int i = 0; i < balls; ++i) {
        float height = first_height(i);
        float speed = 0;
        for (int step = 0; step < steps; ++step) {
            speed = Drag()(speed + earth.gravity * seconds_in(step));
            height += speed * seconds_in(step);
            speed *= height < 0 && speed < 0 ? -earth.bounce : 1;
        }
        mean += heights[i] / balls;
        expected += height / balls;
    }
    const int first_bounces = bounces[0];
    std::printf("The mean height is %.3f m, and should be %.3f. The first ball bounced %d times.\n", mean, expected,
                first_bounces);
    return std::abs(mean - expected) < 0.01 && first_bounces > 0 ? 0 : 1;
}
