// The programs of this folder know nothing of cubind, and each prints some results. Given the name of a fault as its
// argument, a program commits that fault. A comment "Fault <name>: <text>" has what must then be reported, in which @
// stands for the file and the line after the comment.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(call)                                                                     \
    do {                                                                                \
        const cudaError_t status = (call);                                              \
        if (status != cudaSuccess) {                                                    \
            std::printf("line %d: %s\n", __LINE__, cudaGetErrorName(status));           \
            std::exit(2);                                                               \
        }                                                                               \
    } while (false)

struct Faults {
    int count;
    char** words;

    /// 1 if the fault was asked for, and otherwise 0.
    int operator()(const char* name) const { return count > 1 && std::strcmp(words[1], name) == 0; }
};

/// Holds 0, 1, 2 and so on, modulo `period`.
template <class T>
T* counting(int count, int period = 1 << 30) {
    std::vector<T> values(count);
    for (int i = 0; i < count; ++i) values[i] = T(i % period);
    T* memory;
    CHECK(cudaMalloc(&memory, count * sizeof(T)));
    CHECK(cudaMemcpy(memory, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    return memory;
}

/// Prints a sum that depends on each value and on its place.
template <class T>
void show(const char* name, const T* memory, int count) {
    std::vector<T> values(count);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(values.data(), memory, count * sizeof(T), cudaMemcpyDefault));
    double sum = 0;
    for (int i = 0; i < count; ++i) sum += double(values[i]) * (i % 7 + 1);
    std::printf("%s: %.17g\n", name, sum);
}
