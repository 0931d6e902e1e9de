#include "compile/head_start.hpp"

#include "support/failure.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

namespace cubind::generator {

HeadStart::HeadStart(fs::path gate, std::function<Outcome()> compile) : gate_(std::move(gate)) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw Failure({}, "cannot make a pipe: " + std::generic_category().message(errno));
    }
    read_end_ = ends[0];
    write_end_ = ends[1];
    // Unlike a named pipe, this one cannot keep the preprocessor waiting once this process is gone. If the link cannot
    // be made, the run fails for lack of it.
    std::error_code ignored;
    // An earlier pass may have left an empty file here, which would hold up nothing.
    fs::remove(gate_);
    fs::create_symlink(fmt::format("/proc/{}/fd/{}", fs::read_symlink("/proc/self", ignored).string(), read_end_),
                       gate_, ignored);
    outcome_ = std::async(std::launch::async, std::move(compile));
}

HeadStart::~HeadStart() {
    open_gate();
    if (outcome_.valid()) {
        outcome_.wait();
    }
    std::error_code ignored;
    fs::remove(gate_, ignored);
    close(read_end_);
}

std::optional<Outcome> HeadStart::finish() {
    open_gate();
    Outcome outcome = outcome_.get();
    const bool blames_gate = outcome.output.find(gate_.filename().string()) != std::string::npos;
    return blames_gate ? std::nullopt : std::optional(std::move(outcome));
}

void HeadStart::open_gate() noexcept {
    if (write_end_ >= 0) {
        close(std::exchange(write_end_, -1));
    }
}

} // namespace cubind::generator
