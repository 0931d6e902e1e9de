#pragma once

// Run-time compilation with NVRTC, which is loaded on first use. Any thread may call anything here.

#include <cubind/error.hpp>
#include <cubind/raw_module.hpp>

#include <cstdint>

namespace cubind::jit {

/// A header that has no file.
struct Header {
    /// What follows `#include`.
    std::string name{};
    std::string text{};
};

/// What to compile for, and with what.
struct Options {
    /// Such as "80" or "90a". `compile` needs one; `load` defaults to the best for its device and profile.
    std::string architecture{};
    /// PTX, which also runs on newer devices, in place of a cubin.
    bool ptx = false;
    /// Searched after `headers`. The toolkit's folders need not be named.
    /// Relative ones start at the working directory.
    std::vector<std::string> include_directories{};
    std::vector<Header> headers{};
    /// "NAME" or "NAME=value". The last of one name counts.
    std::vector<std::string> definitions{};
    /// Such as "--std=c++20" or "--use_fast_math".
    /// Those that choose an architecture or ask for relocatable code are refused. Fast math is off unless it is given
    /// here.
    std::vector<std::string> nvrtc_args{};
    /// Kernels and variables to instantiate and find the symbols of, such as "reduce<float, 256>" or "&stats::total".
    std::vector<std::string> name_expressions{};
};

/// The result of one compilation.
struct Compiled {
    /// A cubin or PTX, as `RawModule::load` takes it.
    std::string code{};
    /// One for each of `Options::name_expressions`.
    std::vector<std::string> symbols{};
    /// NVRTC's warnings.
    std::string log{};
    /// It was read from the disk cache, and NVRTC did not run.
    bool from_cache = false;
    /// The PTX that `code` was assembled from, which tells cubind what each kernel does. Empty if `code` is PTX.
    std::string ptx{};
};

/// These need no context and no GPU. They throw `CompileFailed` with NVRTC's log, `InvalidArgument` for a bad option,
/// or `LibraryUnavailable`. `name` stands for the source in messages.
[[nodiscard]] Compiled compile(std::string_view source, const Options& options, std::string_view name = "source");
[[nodiscard]] Compiled compile_file(const std::string& path, const Options& options);

/// These compile for a context's device, within its profile, and load the result. Under a driver-only profile they
/// throw `LibraryForbidden`.
/// Each call loads a new module. They throw `TierAboveLimit`, `TierNotCompiledIn` or `NoCompatibleImage` if the
/// profile, the device and NVRTC leave no target.
[[nodiscard]] RawModule load(const Context& context, std::string_view source, const Options& options = {},
                             std::string_view name = "source");
[[nodiscard]] RawModule load_file(const Context& context, const std::string& path, const Options& options = {});

/// The disk cache of compiled code, which processes share. It is off if either member is empty or zero.
struct CacheSettings {
    std::string directory{};
    /// Past this, the entries that were used longest ago are removed.
    std::uint64_t max_bytes = std::uint64_t{256} << 20U;

    friend bool operator==(const CacheSettings& a, const CacheSettings& b) noexcept {
        return a.directory == b.directory && a.max_bytes == b.max_bytes;
    }
    friend bool operator!=(const CacheSettings& a, const CacheSettings& b) noexcept { return !(a == b); }
};

/// What was last set, or else what the environment says. Throws `InvalidArgument` if that is not understood.
[[nodiscard]] CacheSettings cache_settings();

/// For the whole process. `std::nullopt` goes back to the environment.
void set_cache_settings(std::optional<CacheSettings> settings);

} // namespace cubind::jit
