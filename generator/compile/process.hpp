#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cubind::generator {

struct Outcome {
    bool succeeded = false;
    /// Standard output and standard error together.
    std::string output;
};

/// Runs a program, found on the PATH, without a shell. Each of `variables` is NAME=value, and joins its environment.
/// Throws `Failure` if it cannot be started.
[[nodiscard]] Outcome run(const std::vector<std::string>& command, const std::vector<std::string>& variables = {});

/// The same for a program that uses this one's standard streams. Returns its exit status, as a shell would give it.
[[nodiscard]] int run_attached(const std::vector<std::string>& command, const std::vector<std::string>& variables = {});

/// The words that a shell would make of the text, which may not run a command. Nothing if it has such syntax.
[[nodiscard]] std::optional<std::vector<std::string>> shell_words(std::string_view text);

} // namespace cubind::generator
