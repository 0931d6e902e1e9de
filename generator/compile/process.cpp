#include "compile/process.hpp"

#include "support/failure.hpp"
#include "support/interrupt.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <mutex>
#include <system_error>
#include <thread>

namespace cubind::generator {
namespace {

std::vector<char*> as_pointers(const std::vector<std::string>& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (const std::string& word : words) {
        pointers.push_back(const_cast<char*>(word.c_str()));
    }
    pointers.push_back(nullptr);
    return pointers;
}

std::vector<std::string> environment_with(std::vector<std::string> variables) {
    const auto given = std::ssize(variables);
    for (char* const* entry = environ; *entry != nullptr; ++entry) {
        const std::string_view name(*entry, std::string_view(*entry).find('=') + 1);
        if (std::none_of(variables.begin(), variables.begin() + given,
                         [&](const std::string& variable) { return variable.starts_with(name); })) {
            variables.emplace_back(*entry);
        }
    }
    return variables;
}

constexpr int own_streams = -1;

/// Starts a program that writes to `output`. With `own_streams` it shares this program's streams and terminal.
/// Returns 0, or the reason why it could not.
int start_program(const std::vector<std::string>& command, const std::vector<std::string>& environment, int output,
                  pid_t& child) {
    const std::vector<char*> arguments = as_pointers(command);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (output != own_streams) {
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    // For `stop_program`: a process group of its own, with no signal blocked and SIGINT not ignored.
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGINT);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    constexpr short signal_flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
    posix_spawnattr_setflags(&attributes, output == own_streams ? signal_flags : signal_flags | POSIX_SPAWN_SETPGROUP);
    const int error =
        posix_spawnp(&child, arguments[0], &actions, &attributes, arguments.data(), as_pointers(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/// Does to the program and its children what Ctrl-C would. Of all the ways to stop nvcc, only that one also stops the
/// step that it is running and has it delete its temporary files.
void stop_program(pid_t child, bool has_own_group) {
    using namespace std::chrono_literals;
    const pid_t target = has_own_group ? -child : child;
    kill(target, SIGINT);
    const auto deadline = std::chrono::steady_clock::now() + 2s;
    while (waitpid(child, nullptr, WNOHANG) == 0) {
        if (std::chrono::steady_clock::now() > deadline) {
            kill(target, SIGKILL);
            return;
        }
        std::this_thread::sleep_for(10ms);
    }
}

Failure cannot_start(const std::vector<std::string>& command, int error) {
    return {{}, fmt::format("cannot run '{}': {}", command.front(), std::generic_category().message(error))};
}

} // namespace

Outcome run(const std::vector<std::string>& command, const std::vector<std::string>& variables) {
    // Close-on-exec, or a child that another thread starts would hold this pipe open.
    std::array<int, 2> pipe_ends{};
    if (pipe2(pipe_ends.data(), O_CLOEXEC) != 0) {
        throw cannot_start(command, errno);
    }
    auto delay = delay_interrupt();
    pid_t child = 0;
    const int error = start_program(command, environment_with(variables), pipe_ends[1], child);
    close(pipe_ends[1]);
    if (error != 0) {
        close(pipe_ends[0]);
        throw cannot_start(command, error);
    }

    Outcome outcome;
    {
        const OnInterrupt stop([child] { stop_program(child, true); });
        delay.unlock();
        std::array<char, 65536> buffer{};
        for (ssize_t count = 0; (count = TEMP_FAILURE_RETRY(read(pipe_ends[0], buffer.data(), buffer.size()))) > 0;) {
            outcome.output.append(buffer.data(), static_cast<std::size_t>(count));
        }
    }
    close(pipe_ends[0]);
    int status = 0;
    outcome.succeeded =
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
    return outcome;
}

int run_attached(const std::vector<std::string>& command, const std::vector<std::string>& variables) {
    auto delay = delay_interrupt();
    pid_t child = 0;
    if (const int error = start_program(command, environment_with(variables), own_streams, child); error != 0) {
        throw cannot_start(command, error);
    }
    const OnInterrupt stop([child] { stop_program(child, false); });
    delay.unlock();
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child) {
        return 1;
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::optional<std::vector<std::string>> shell_words(std::string_view text) {
    // wordexp is not safe for threads.
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    wordexp_t words{};
    if (wordexp(std::string(text).c_str(), &words, WRDE_NOCMD) != 0) {
        return std::nullopt;
    }
    std::vector<std::string> result(words.we_wordv, words.we_wordv + words.we_wordc);
    wordfree(&words);
    return result;
}

} // namespace cubind::generator
