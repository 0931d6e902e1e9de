#pragma once

#include "common/ptx/body.hpp"

#include <functional>

namespace cubind::checking {

/// Whether a source file is of the toolkit, the system or cubind, and so not where its user would look for a fault.
using IsLibrary = std::function<bool(const std::string& path)>;

/// Follows the `.loc` directives of a function, in order.
class Places {
public:
    Places(const ptx::Program& program, const IsLibrary& is_library);

    /// Passes over any other statement.
    void read(const ptx::Statement& statement);

    /// Such as "ops.cu:14". For a library's code, that is the line which it was inlined into. Empty if none is known.
    [[nodiscard]] const std::string& current() const { return current_; }

private:
    /// The names of the user's files, by number.
    std::map<std::string_view, std::string> names_;
    /// What each file, line and column stood for when it was last seen.
    std::map<ptx::Words, std::string> seen_;
    std::string current_;
};

} // namespace cubind::checking
