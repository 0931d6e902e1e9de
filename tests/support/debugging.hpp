#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

namespace cubind::test {

/// Sets `CUBIND_DEBUG` for the devices that are opened while it lives.
struct DebugMode {
    explicit DebugMode(const char* modes) { setenv("CUBIND_DEBUG", modes, 1); }
    DebugMode(const DebugMode&) = delete;
    DebugMode& operator=(const DebugMode&) = delete;
    ~DebugMode() { setenv("CUBIND_DEBUG", before_.c_str(), 1); }

private:
    std::string before_ = std::getenv("CUBIND_DEBUG") != nullptr ? std::getenv("CUBIND_DEBUG") : "";
};

struct NoDebugModes : DebugMode {
    NoDebugModes() : DebugMode("") {}
};

/// What `action` writes to stderr.
template <class Action>
std::string stderr_of(const Action& action) {
    struct Redirection {
        int saved = dup(STDERR_FILENO);
        int file = memfd_create("stderr", 0);
        ~Redirection() {
            dup2(saved, STDERR_FILENO);
            close(saved);
            close(file);
        }
    } const redirection;
    dup2(redirection.file, STDERR_FILENO);
    action();
    std::string text(static_cast<std::size_t>(lseek(redirection.file, 0, SEEK_CUR)), '\0');
    text.resize(static_cast<std::size_t>(pread(redirection.file, text.data(), text.size(), 0)));
    return text;
}

} // namespace cubind::test
