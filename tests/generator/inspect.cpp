#include "compile/ptx.hpp"
#include "emit/inspection.hpp"
#include "generator/harness.hpp"

#include <nlohmann/json.hpp>

namespace cubind::generator::test {
namespace {

constexpr std::string_view inspected = R"(
__constant__ float taps[4];
template <class T, int Width> __global__ void pick(T*) {}
extern "C" __global__ void __launch_bounds__(1024, 2) crowded(double* data, int count) {
    __shared__ float tile[256];
    double held[48];
    #pragma unroll
    for (int i = 0; i < 48; ++i) held[i] = ((volatile double*)data)[i];
    tile[threadIdx.x] = taps[count];
    __syncthreads();
    #pragma unroll
    for (int i = 0; i < 48; ++i) data[i] = held[47 - i] * tile[count];
}
#if __CUDA_ARCH__ >= 900
namespace late { __global__ void __cluster_dims__(2, 1, 1) paired() {} }
#endif
__global__ void __launch_bounds__(__CUDA_ARCH_LIST__ >= 900 ? 512 : 128) tuned() {}
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__global__ void recursive(int* n) { *n = fibonacci(*n); }
)";

TEST_CASE_METHOD(Project, "inspect prints each kernel and then what was skipped") {
    const Result result =
        cubind({"inspect", "--source", add("my kernels.cu", inspected), "--arch", "80", "--arch", "90"});
    INFO(result.errors);
    REQUIRE(result.status == 0);
    std::size_t at = 0;
    for (const char* part : {"4 kernels, for 80, 90\n",
                             "crowded(double* data, int count)\n",
                             "at most 1024 threads a block, at least 2 blocks",
                             "registers",
                             "shared bytes",
                             "spill stores",
                             "\n    80 ",
                             " 1024 ",
                             "\n    90 ",
                             "tuned()\n",
                             "on 80: at most 128 threads",
                             "on 90: at most 512 threads",
                             "recursive(",
                             " unbounded ",
                             "paired()\n",
                             "from late::paired",
                             "clusters of 2 x 1 x 1",
                             "Globals\n    float taps",
                             "Skipped\n",
                             "pick: it is a template",
                             "'pick<T, Width>'"}) {
        INFO(part << " is missing or out of order in\n" << result.output);
        at = result.output.find(part, at);
        REQUIRE(at != std::string::npos);
    }
}

TEST_CASE("a __block_size__ is read from the PTX, and inspect shows it") {
    const Ptx ptx =
        read_ptx(".visible .entry k()\n.blocksareclusters\n.reqntid 32, 2, 1\n.reqnctapercluster 4, 1, 1\n{\n}");
    Interface interface;
    interface.kernels = {{.name = "k", .architectures = {"90"}, .bounds = {ptx.entries.at("k").bounds}}};
    CHECK_CONTAINS(inspection_table(interface, {}), "blocks of 32 x 2 x 1, a grid that counts clusters of 4 x 1 x 1");
    CHECK(nlohmann::json::parse(inspection_json(interface, {})).at("kernels").at(0).at("block_size") ==
          nlohmann::json{32, 2, 1});
}

TEST_CASE_METHOD(Project, "inspect prints JSON with each kernel's resources") {
    const Result result = cubind({"inspect", "--json", "--source", add("kernels.cu", inspected)});
    REQUIRE(result.status == 0);
    const nlohmann::json module = nlohmann::json::parse(result.output);
    const auto used = module.at("kernels").at(0).at("resources").at("90").get<std::map<std::string, int>>();
    // Two blocks of 1,024 threads leave each thread 32 registers, and the kernel needs 96.
    CHECK(used.at("registers") == 32);
    CHECK(used.at("spill_store_bytes") > 0);
    CHECK(used.at("spill_load_bytes") > 0);
    CHECK(used.at("shared_bytes") == 1024);
    CHECK(module.at("skipped").at(0).at("name").get<std::string>() == "pick");
}

} // namespace
} // namespace cubind::generator::test
