#include "module/load.hpp"

#include <array>
#include <charconv>
#include <cstdlib>

namespace cubind::detail {
namespace {

std::vector<LoadedPart> split_into_parts(std::string_view module, std::string_view code) {
    constexpr std::string_view heading = "cubind part 1 ";
    if (!code.starts_with(heading)) {
        return {{code, {}}};
    }
    const auto past_zeros = [](std::size_t end) { return (end / 16 + 1) * 16; };
    std::vector<LoadedPart> parts;
    while (!code.empty()) {
        const std::string_view text = code.substr(0, code.find('\0'));
        const std::size_t start = past_zeros(text.size());
        std::size_t size = code.size();
        if (text.starts_with(heading) && text.ends_with('\n')) {
            std::from_chars(text.data() + heading.size(), text.data() + text.size(), size);
        }
        if (size >= code.size() || past_zeros(start + size) > code.size()) {
            fail(ErrorCode::LoadFailed, "cannot load ", module, ": the code of its source ", parts.size() + 1,
                 " is cut short");
        }
        parts.push_back({code.substr(start, size), text.substr(text.find('\n'))});
        code.remove_prefix(past_zeros(start + size));
    }
    return parts;
}

} // namespace

CUmodule load_part(const Device& device, std::string_view module, const Artifact& artifact, std::string_view code) {
    std::array<char, 8192> log{};
    std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
    CUmodule native = nullptr;
    const Status status = driver().module_load(&native, code.data(), options.size(), options.data(), values.data());
    if (status.ok()) {
        return native;
    }

    const Error refusal = driver_error(
        status, concat("load ", module, " on device ", device.ordinal(), " (sm_", device.info().capability, ")"));
    std::string message = refusal.what();
    const std::string toolkit(toolkit_of(code));
    const long major = std::strtol(toolkit.c_str(), nullptr, 10);
    if (status.result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
        const std::string version(artifact.kind == ArtifactKind::Fatbin ? "" : ptx::Program(code).version);
        message += concat("; its PTX", version.empty() ? "" : ", of ISA version ", version, version.empty() ? "" : ",",
                          " is newer than this driver for CUDA ", cuda_version_text(device.info().driver_version),
                          ". Update the driver, or add architecture ", device.info().capability, " to get a cubin");
    } else if (major > device.info().driver_version / 1000) {
        message += concat("; it was built with CUDA ", toolkit, ", and this driver supports only CUDA ",
                          cuda_version_text(device.info().driver_version), ". Install a driver for CUDA ", major,
                          " or newer", major == 13 ? " (release 580)" : "", ", or build with an older toolkit");
    }
    if (log[0] != '\0') {
        message += concat("\n", log.data());
    }
    throw Error(refusal.code() == ErrorCode::Driver ? ErrorCode::LoadFailed : refusal.code(), message, status.result);
}

std::vector<LoadedPart> load_code(const Device& device, std::string_view module, const Artifact& artifact,
                                  std::string_view code) {
    std::vector<LoadedPart> parts = split_into_parts(module, code);
    const ContextGuard guard(device);
    try {
        for (LoadedPart& part : parts) {
            part.cutter = artifact.kind == ArtifactKind::PtxJit ? PtxCutter::of(part.code, *part.reader) : std::nullopt;
            // A program with no kernel still shows at once whether the driver takes this version of PTX.
            const std::string no_kernel = part.cutter ? part.cutter->program_of("") : "";
            part.native = load_part(device, module, artifact, part.cutter ? std::string_view(no_kernel) : part.code);
        }
    } catch (...) {
        unload_code(parts);
        throw;
    }
    return parts;
}

void unload_code(const std::vector<LoadedPart>& parts) noexcept {
    for (const LoadedPart& part : parts) {
        if (part.native != nullptr && !part.is_borrowed) {
            driver_in_use().module_unload(part.native).ignore();
        }
    }
}

} // namespace cubind::detail
