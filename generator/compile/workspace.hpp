#pragma once

#include "manifest/architecture.hpp"
#include "manifest/manifest.hpp"

namespace cubind::generator {

/// A scratch folder in which a module's first source, and each of its headers, is a file that compilers can include.
class Workspace {
public:
    explicit Workspace(const Manifest& manifest);

    [[nodiscard]] const fs::path& folder() const noexcept { return scratch_.path(); }
    [[nodiscard]] const fs::path& source() const noexcept { return source_; }
    [[nodiscard]] std::size_t source_index() const noexcept { return source_index_; }

    /// The module's `-I` and `-D` flags.
    [[nodiscard]] const std::vector<std::string>& flags() const noexcept { return flags_; }

    /// The start of a file for nvcc, which includes the source. With no architecture, it is for the host's object.
    [[nodiscard]] std::string unit_start(const std::string& architecture) const;

    // The rest is for a `HOST_CODE` module.

    /// Thrust and CUB put the list of architectures in their kernels' symbols, and choose code by it. So each run of
    /// nvcc, which is for one architecture, is told of them all.
    void list_architectures(const std::vector<Architecture>& architectures);

    /// Sets what the source gets if it includes its own bindings. The parser must not see the version for nvcc, since
    /// it goes on from a saved parse, which any change to a header would spoil.
    void set_header_for_parser(std::string_view text) const;
    void set_header_for_nvcc(std::string_view text) const;

private:
    ScratchFolder scratch_;
    fs::path source_;
    std::size_t source_index_;
    std::string module_;
    bool has_host_code_;
    std::vector<std::string> flags_;
};

} // namespace cubind::generator
