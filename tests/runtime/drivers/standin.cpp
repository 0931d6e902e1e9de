#include "drivers.hpp"

#include <algorithm>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): not every compiler ships its header
extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void*, std::size_t),
                                                         void (*on_free)(const volatile void*));

namespace cubind::test {

const char* const only_standin = "[standin]";

namespace driver {
namespace {

thread_local std::size_t allocations = 0;

/// Throws for an address that would make the real kernel fault.
template <class T>
T& element(const Work& launch, std::size_t parameter, std::size_t index = 0) {
    T* const place = launch.argument<T*>(parameter) + index;
    if (!standin::is_allocated(place)) {
        throw std::out_of_range(launch.kernel + " reached outside the device's memory");
    }
    return *place;
}

/// Does what the kernels of writers.cu do to floats.
void run_writer(const Work& launch) {
    if (launch.kernel.starts_with("_Z3put")) {
        const auto bits = launch.argument<std::uint64_t>(2);
        const auto size = launch.argument<unsigned>(3);
        std::memcpy(&element<char>(launch, 0, launch.argument<std::size_t>(1) * size), &bits, size);
    } else if (launch.kernel == "put_untyped") {
        element<float>(launch, 0, launch.argument<std::size_t>(1)) = launch.argument<float>(2);
    } else if (launch.kernel == "put_in_fields") {
        const auto words = launch.argument<std::array<float*, 3>>(0);
        words[0][launch.argument<std::size_t>(1)] = launch.argument<float>(2);
        reinterpret_cast<std::uint16_t*>(words[2])[launch.argument<std::size_t>(1)] = launch.argument<std::uint16_t>(3);
    } else if (launch.kernel == "scatter") {
        const auto [values, slots] = launch.argument<std::array<void*, 2>>(0);
        static_cast<float*>(values)[element<int>(launch, 1)] = launch.argument<float>(2);
        *static_cast<int*>(slots) = -1;
    } else if (launch.kernel == "put_in_five") {
        for (std::size_t i = 0; static_cast<int>(i) < launch.argument<int>(5); ++i) {
            element<float>(launch, 4 - i) = launch.argument<float>(6);
        }
    }
}

/// Does what the kernels of probe.cu, scale.cu and prebuilt.ptx do to memory.
void run_kernel(const Work& launch) {
    const std::size_t threads = std::size_t{launch.grid[0]} * launch.block[0];
    if (launch.kernel == "step" && launch.argument<int*>(1) != nullptr) {
        const int input = launch.argument<int*>(0) != nullptr ? element<int>(launch, 0) : 0;
        element<int>(launch, 1) = input + launch.argument<int>(2);
    } else if (launch.kernel == "store") {
        element<int>(launch, 0) = launch.argument<int>(1);
    } else if (launch.kernel == "scale_add") {
        for (std::size_t i = 0; i < threads && static_cast<int>(i) < launch.argument<int>(3); ++i) {
            element<float>(launch, 1, i) = element<float>(launch, 0, i) * launch.argument<float>(2) + 1;
        }
    } else if (launch.kernel == "increment") {
        for (std::size_t i = 0; i < std::min(threads, launch.argument<std::size_t>(1)); ++i) {
            ++element<int>(launch, 0, i);
        }
    } else {
        run_writer(launch);
    }
}

} // namespace

bool is_real() noexcept {
    return false;
}

void begin(const standin::Machine& machine) {
    standin::Machine computing = machine;
    computing.run_kernel = run_kernel;
    standin::reset(computing);
}

void end() {}

std::vector<std::string> calls() {
    return standin::calls();
}

void fail_next(std::string_view function, int result) {
    standin::fail_next(function, result);
}

std::vector<Work> work() {
    return standin::work();
}

bool is_running(const Work& queued) {
    return standin::is_running(queued);
}

void finish_work() {
    standin::finish_work();
}

std::vector<std::string> leaks() {
    return standin::leaks();
}

bool is_allocated(const void* address) {
    return standin::is_allocated(address);
}

std::vector<std::string> misuses() {
    return standin::misuses();
}

void reset_device() {
    standin::reset_device(0);
}

std::size_t heap_allocations() {
    [[maybe_unused]] static const int installed = __sanitizer_install_malloc_and_free_hooks(
        [](const volatile void*, std::size_t) { allocations += standin::in_call() ? 0 : 1; },
        [](const volatile void*) {});
    return allocations;
}

} // namespace driver
} // namespace cubind::test
