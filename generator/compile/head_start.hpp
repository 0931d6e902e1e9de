#pragma once

#include "compile/process.hpp"
#include "support/files.hpp"

#include <future>

namespace cubind::generator {

/// A run of nvcc that starts before all of its input is known, so that it preprocesses the source while libclang reads
/// that. The input includes a *gate*, which is a pipe. The preprocessor waits there until the gate is opened.
class HeadStart {
public:
    /// Makes the file `gate`, and calls `compile` on another thread. Throws `Failure`.
    HeadStart(fs::path gate, std::function<Outcome()> compile);
    HeadStart(const HeadStart&) = delete;
    HeadStart& operator=(const HeadStart&) = delete;
    /// Opens the gate, and waits for the run.
    ~HeadStart();

    /// The same, once only. It gives nothing if this compiler could not read the gate, and the run must be repeated.
    [[nodiscard]] std::optional<Outcome> finish();

private:
    void open_gate() noexcept;

    fs::path gate_;
    int read_end_ = -1;
    int write_end_ = -1;
    std::future<Outcome> outcome_;
};

} // namespace cubind::generator
