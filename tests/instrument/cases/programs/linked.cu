// A tree with one allocation for each node, a table of pointers, and virtual functions.
#include "common.cuh"

struct Node {
    Node* children[2];
    int* items;
    int count;
};

__device__ __noinline__ int total(const Node* node, int extra) {
    if (node == nullptr) return 0;
    int sum = total(node->children[0], extra) + total(node->children[1], extra);
    // Fault node: @: add_up read
    for (int i = 0; i < node->count + extra; ++i) sum += node->items[i];
    return sum;
}

__global__ void add_up(const Node* root, int* out, int extra) { *out = total(root, extra); }

__global__ void diagonal(float* const* rows, float* out, int shift) {
    // Fault table: @: diagonal read
    out[threadIdx.x] = rows[threadIdx.x][threadIdx.x + shift];
}

struct Shape {
    __device__ virtual void put(float* out) const = 0;
};
struct Square : Shape {
    __device__ void put(float* out) const override { out[0] = 4; }
};
struct Triangle : Shape {
    __device__ void put(float* out) const override { out[0] = 3; }
};

__global__ void corners(float* out) {
    Square square;
    Triangle triangle;
    const Shape* volatile shape = threadIdx.x % 2 ? static_cast<Shape*>(&square) : &triangle;
    shape->put(out + threadIdx.x);
}

Node* grow(int depth) {
    if (depth == 0) return nullptr;
    const Node node{{grow(depth - 1), grow(depth - 1)}, counting<int>(5 * depth), 5 * depth};
    Node* copy;
    CHECK(cudaMalloc(&copy, sizeof node));
    CHECK(cudaMemcpy(copy, &node, sizeof node, cudaMemcpyHostToDevice));
    return copy;
}

int main(int count, char** words) {
    const Faults fault{count, words};
    int* sum = counting<int>(1);
    add_up<<<1, 1>>>(grow(4), sum, fault("node"));
    show("tree", sum, 1);

    float* rows[10];
    float** table;
    CHECK(cudaMalloc(&table, sizeof rows));
    float* out = counting<float>(10);
    for (int length : {10, 30}) {
        for (float*& row : rows) row = counting<float>(length);
        CHECK(cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice));
        diagonal<<<1, 10>>>(table, out, length - 10 + fault("table"));
        show("diagonal", out, 10);
        for (float* row : rows) CHECK(cudaFree(row));
    }
    corners<<<1, 10>>>(out);
    show("corners", out, 10);
}
