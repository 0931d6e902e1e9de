#pragma once

#include "compile/steps.hpp"
#include "compile/workspace.hpp"
#include "interface/image.hpp"
#include "interface/preprocessing.hpp"

#include <functional>

namespace cubind::generator {

/// The toolkit's include folders. `value_of` gives a variable of nvcc's profile.
[[nodiscard]] std::vector<fs::path> toolkit_folders(const std::function<std::string_view(const char*)>& value_of);

/// The programs to use, which belong to the machine and not to the module.
struct Tools {
    std::string nvcc = "nvcc";
    /// Empty for nvcc's default.
    std::string host_compiler{};
    StepRunner steps{};
    /// The folder that holds `cubind/device_span.hpp`.
    fs::path cubind_include{};
    /// The program that compiles a `JIT` module as the runtime will.
    fs::path jit_check{};
    /// Whether ptxas reports each kernel's resources, which slows it down by half for a thousand kernels.
    bool reports_resources = false;
    /// Whether relocatable code is linked. Bindings alone do not need that, so its libraries need not be built yet.
    bool links = true;
    /// Whether a `HOST_CODE` module's host code is compiled, where it is also linked.
    bool makes_host_object = true;
};

/// nvcc, set up for one module. Everything about the toolkit is asked of it, and nothing is assumed.
class Nvcc {
public:
    /// Throws `Failure` if nvcc cannot be run.
    Nvcc(Tools tools, const Manifest& manifest, const Workspace& workspace);

    [[nodiscard]] const std::vector<int>& supported_architectures() const noexcept { return supported_; }
    [[nodiscard]] bool is_relocatable() const noexcept { return manifest_.relocatable; }
    /// Those of this machine's devices.
    [[nodiscard]] std::vector<int> native_architectures() const;

    [[nodiscard]] Preprocessing preprocessing(const std::string& architecture) const;

    /// Also writes the files that were read to `depfile`, in Make's syntax. `overrides` follow the module's arguments.
    [[nodiscard]] Outcome to_ptx(const fs::path& unit, const std::string& architecture, const fs::path& ptx,
                                 const fs::path& depfile, const std::vector<std::string>& overrides = {}) const;
    /// Its output has each kernel's resources, if the tools ask for them. It first rewrites the file `ptx` as
    /// `without_source_folders` does.
    [[nodiscard]] Outcome to_cubin(const fs::path& ptx, const std::string& architecture, const fs::path& cubin) const;
    /// Makes one cubin of relocatable ones, with the device runtime if they use it. Their names end in ".o".
    [[nodiscard]] Outcome link(const std::vector<fs::path>& objects, const std::string& architecture,
                               const fs::path& cubin) const;
    /// The files that `link` takes from libraries, whether the build or the module's arguments name them.
    [[nodiscard]] std::vector<fs::path> device_libraries(const std::string& architecture) const;

    // These three make an object with the host code of `<folder>/unit.cu`, as `nvcc -c` does, but with other images.

    /// Leaves `unit.cudafe1.cpp` in the folder, the files that it includes, and the depfile `unit.cpp4.d`.
    [[nodiscard]] Outcome to_host_source(const fs::path& folder, const std::string& architecture) const;
    /// Replaces `unit.fatbin.c` with one that has these images' code.
    [[nodiscard]] Outcome to_fatbin(const fs::path& folder, const std::vector<Image>& images) const;
    /// Compiles `unit.cudafe1.cpp` to `unit.o`.
    [[nodiscard]] Outcome to_host_object(const fs::path& folder, const std::string& architecture) const;

    /// The PTX with line information that is the same wherever and whenever the sources were saved.
    [[nodiscard]] std::string without_source_folders(std::string ptx) const;

private:
    /// Returns the outcome, but throws `Failure` if nvcc failed for lack of room for its temporary files.
    [[nodiscard]] Outcome unless_disk_is_full(Outcome outcome) const;
    [[nodiscard]] std::vector<std::string> link_command(std::vector<fs::path> objects, const std::string& architecture,
                                                        const fs::path& cubin) const;
    /// The arguments for any compilation of a unit. They pass on `flags` through the file `response`, which is written.
    [[nodiscard]] std::vector<std::string> unit_arguments(const fs::path& response,
                                                          const std::vector<std::string>& flags) const;
    [[nodiscard]] std::vector<std::string> host_command(const fs::path& folder, const std::string& architecture,
                                                        const std::vector<std::string>& flags) const;
    [[nodiscard]] std::vector<std::string> command(const std::vector<std::string>& arguments) const;
    /// All that decides what nvcc makes of an input, but for the input's text.
    [[nodiscard]] std::string describe(std::vector<std::string> arguments) const;
    [[nodiscard]] std::string dry_run(const std::string& architecture) const;
    void ask_host_compiler(const std::string& program, Preprocessing& preprocessing) const;

    Tools tools_;
    const Manifest& manifest_;
    const Workspace& workspace_;
    std::vector<int> supported_;
    bool takes_seed_ = false;
};

} // namespace cubind::generator
