#pragma once

#include "support/catch.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>

namespace cubind::test {

/// Checks that the hidden test passes, and that its process prints nothing of its own.
inline void check_in_child(const std::string& name) {
    setenv("CUBIND_TEST_PROGRAM", std::filesystem::canonical("/proc/self/exe").c_str(), 1);
    // NOLINTNEXTLINE(bugprone-command-processor): the shell joins the child's two outputs
    FILE* child = popen((R"("$CUBIND_TEST_PROGRAM" --reporter compact ')" + name + "' 2>&1").c_str(), "r");
    REQUIRE(child != nullptr);
    const char* mode = std::getenv("CUBIND_DEBUG");
    const bool traces = mode != nullptr && std::string_view(mode) == "trace";
    std::string output;
    std::array<char, 512> line{};
    while (std::fgets(line.data(), line.size(), child) != nullptr) {
        const std::string_view text = line.data();
        const bool is_trace = traces && text.starts_with("cubind: [");
        if (!is_trace && !text.starts_with("Filters:") && !text.starts_with("RNG seed") && text != "\n") {
            output += text;
        }
    }
    INFO(output);
    CHECK(pclose(child) == 0);
    CHECK(std::count(output.begin(), output.end(), '\n') == 1);
    CHECK((output.starts_with("Passed 1 test case") || output.starts_with("All tests passed")));
}

} // namespace cubind::test
