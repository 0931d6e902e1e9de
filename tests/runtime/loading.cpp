#include "fixture.hpp"
#include "memory_map.hpp"

#include <case_linked.hpp>
#include <case_sources.hpp>
#include <cuda.h>

#include <fstream>
#include <sstream>

namespace cubind::test {
namespace {

std::string prebuilt(const std::string& extension) {
    std::ostringstream bytes;
    bytes << std::ifstream(built_file("prebuilt" + extension), std::ios::binary).rdbuf();
    return bytes.str();
}

/// A module whose images are written by hand, for architectures that not every toolkit has. "cubin" is one for sm_90.
RawModule load_tiers(const Context& context, const Lines& architectures, const LoadOptions& options = {}) {
    static constexpr bindings::Interface interface{"tiers", {}, {}};
    Lines texts;
    texts.reserve(architectures.size());
    std::vector<bindings::Image> images;
    for (const std::string& name : architectures) {
        const bool is_cubin = name == "cubin";
        const std::string& text =
            texts.emplace_back(is_cubin ? prebuilt(".cubin") : ".version 8.0 .target sm_" + name + " .address_size 64");
        images.push_back({is_cubin ? bindings::ImageKind::Cubin : bindings::ImageKind::Ptx,
                          is_cubin ? "90" : name.c_str(), text.c_str(), text.size(), name.c_str(), ""});
    }
    return bindings::Module(context, interface, {images.data(), images.size()}, options).raw();
}

std::string image_chosen_on(int capability, const Lines& architectures) {
    const Machine machine({.devices = {capability}});
    const Artifact artifact = load_tiers(Context::create(0), architectures).artifact();
    return (artifact.kind == ArtifactKind::Cubin ? "cubin " : "PTX ") + artifact.architecture;
}

Profile limited_profile() {
    return {.application = "engine", .tier_limit = 75, .tier_options = {{80, "WITH_AMPERE"}, {90, "WITH_HOPPER"}}};
}

} // namespace

TEST_CASE("each device gets the best image that runs on it", only_standin) {
    const Lines images{"cubin", "80", "90a", "100f"};
    CHECK_ERROR(image_chosen_on(75, images), NoCompatibleImage, "cubin 90, PTX 80, PTX 90a, PTX 100f", "sm_75");
    CHECK(image_chosen_on(86, images) == "PTX 80");
    CHECK(image_chosen_on(90, images) == "cubin 90");
    CHECK(image_chosen_on(103, images) == "PTX 100f");
    CHECK(image_chosen_on(120, images) == "PTX 80");
    CHECK(image_chosen_on(90, {"90", "90a", "80"}) == "PTX 90a");
}

TEST_CASE_METHOD(Machine, "sources that are not linked load side by side, from cubins or from PTX") {
    const auto k = case_sources::Kernels::create(Context::create(0, {.force_ptx_jit = GENERATE(false, true)}));
    CHECK(k.globals().in_first().size() == 1);
    CHECK(k.globals().in_second().size() == 1);
    CHECK(k.module().raw().global<int>("table").size() == 2);
    CHECK(k.module().raw().kernels().size() == 8);
    for (const char* name : {"ends", "sum"}) {
        CHECK(k.function(name).info().name == name);
    }
}

TEST_CASE("a linked module has no PTX for a newer device, and names the architecture to add", only_standin) {
    const Machine machine({.devices = {120}});
    CHECK_ERROR(case_linked::Kernels::create(Context::create(0)), NoCompatibleImage, "it has cubin 90, and", "add 120");
}

TEST_CASE_METHOD(OneDevice, "a module reports its artifact and is loaded once for each profile") {
    const Context limited = Context::create(0, limited_profile());
    const auto older = probe::Kernels::create(limited);
    const RawModule ptx = older.module().raw();
    const RawModule cubin = k.module().raw();
    CHECK(limited == context);
    CHECK((ptx.artifact().kind == ArtifactKind::PtxJit && ptx.artifact().tier == 75));
    CHECK((cubin.artifact().kind == ArtifactKind::Cubin && cubin.artifact().tier == 90));
    CHECK(ptx.artifact().sha256.size() == 64);
    CHECK(ptx.artifact().sha256 != cubin.artifact().sha256);

    CHECK(probe::Kernels::create(limited).module().raw().native_handle() == ptx.native_handle());
    CHECK(driver::count("cuModuleLoadDataEx") == 2);

    CHECK((cubin.has_kernel("paired") && !ptx.has_kernel("paired")));
    CUfunction function = nullptr;
    CHECK(DRIVER(cuModuleGetFunction, 2000)(&function, ptx.native_handle(), "paired") == CUDA_ERROR_NOT_FOUND);
    CHECK_ERROR(older.paired(nullptr, {.grid = {2}}), KernelMissing, "paired", "architecture 75", "built for 90");
    older.mark(nullptr, {}, 1);
    CHECK(marks() == Ints{1});
}

TEST_CASE("each device loads its own image of a module", only_standin) {
    const Machine machine({.devices = {75, 90}});
    const Device turing(0);
    const Device hopper(1);
    CHECK(turing.k.module().raw().artifact().tier == 75);
    CHECK(hopper.k.module().raw().artifact().tier == 90);
    CHECK_ERROR(turing.k.mark(nullptr, {.cluster = Dim3{}}, 1), InvalidLaunch, "clusters need sm_90");
}

TEST_CASE_METHOD(OneDevice, "an unknown kernel is refused with the nearest names") {
    CHECK_ERROR(k.function("tield"), KernelMissing, "standin_probe", "'tield'", "nearest names are tiled");
}

TEST_CASE_METHOD(OneDevice, "preload loads every kernel") {
    k.preload();
    CHECK(driver::count("cuFuncLoad") == (CUDA_VERSION >= 13000 ? 13 : 12));
}

TEST_CASE_METHOD(Machine, "a load that failed is not cached") {
    const Context context = Context::create(0);
    driver::fail_next("cuModuleLoadDataEx", CUDA_ERROR_INVALID_PTX);
    const LoadOptions one_image{.architecture = "90"};
    CHECK_ERROR(probe::Kernels::create(context, one_image), LoadFailed, "standin_probe", "CUDA_ERROR_INVALID_PTX");
    const auto k = probe::Kernels::create(context, one_image);
    driver::fail_next("cuModuleGetFunction", CUDA_ERROR_OUT_OF_MEMORY);
    CHECK_ERROR(k.mark(nullptr, {}, 1), OutOfMemory, "standin_probe::mark");
    k.mark(nullptr, {}, 2);
    CHECK(marks() == Ints{2});
}

TEST_CASE_METHOD(Machine, "a tier limit names what would lift it") {
    const Context context = Context::create(0, limited_profile());
    CHECK(probe::Kernels::create(context).module().raw().artifact().tier == 75);

    CHECK_ERROR(load_tiers(context, {"80", "90"}), TierNotCompiledIn, "tiers", "engine", "sm_75", "sm_90",
                "WITH_AMPERE");
    const TierError::Details lowest = error_of<TierError>([&] { return load_tiers(context, {"80"}); }).details();
    CHECK(lowest.module == "tiers");
    CHECK(Ints{lowest.tier, lowest.tier_limit, lowest.device_capability} == Ints{80, 75, 90});
    CHECK(lowest.build_option == "WITH_AMPERE");
    const TierError::Details above =
        error_of<TierError>([&] { return load_tiers(context, {"80"}, {.architecture = "80"}); }).details();
    CHECK(Ints{above.tier, above.tier_limit} == Ints{80, 75});

    CHECK_ERROR(load_tiers(context, {"75", "80"}, {.architecture = "80"}), TierAboveLimit, "sm_80", "sm_75");
    CHECK_ERROR(RawModule::load(context, prebuilt(".cubin")), TierAboveLimit, "WITH_HOPPER");
}

TEST_CASE_METHOD(OneDevice, "a profile can force PTX and leaves other handles as they were") {
    const Context forced = Context::create(0, {.force_ptx_jit = true});
    CHECK(forced == context);
    CHECK(probe::Kernels::create(forced).module().raw().artifact().kind == ArtifactKind::PtxJit);
    CHECK(probe::Kernels::create(context).module().raw().artifact().kind == ArtifactKind::Cubin);
    CHECK_ERROR(load_tiers(forced, {"cubin"}), NoCompatibleImage, "the profile forces");
}

TEST_CASE_METHOD(OneDevice, "code that was built elsewhere loads from memory or a file") {
    const auto [extension, kind, tier] =
        GENERATE(table<std::string, ArtifactKind, int>({{".ptx", ArtifactKind::PtxJit, 80},
                                                        {".cubin", ArtifactKind::Cubin, 90},
                                                        {".fatbin", ArtifactKind::Fatbin, 0}}));
    const std::string code = prebuilt(extension);
    for (const RawModule& loaded :
         {RawModule::load(context, code), RawModule::load_file(context, built_file("prebuilt" + extension))}) {
        CHECK(loaded.artifact().kind == kind);
        CHECK(loaded.artifact().tier == tier);
        CHECK(loaded.artifact().sha256 == RawModule::load(context, code).artifact().sha256);
        CHECK(loaded.kernels().size() == 1);
        CHECK(loaded.global<float>("taps").size() == 5);
        CHECK_ERROR(loaded.global<float>("tap"), GlobalMissing, "'tap'");
        CHECK_ERROR(loaded.function("store").launch(config, {buffer, 1.0}), ArgumentMismatch, "has 4 bytes");
        buffer.fill_zero();
        loaded.function("store").launch(config, {buffer, 9});
        CHECK(buffer.to_vector()[0] == 9);
    }
    CHECK_ERROR(RawModule::load(context, code.substr(0, code.size() * 3 / 4), "cut"), LoadFailed, "cut");
}

TEST_CASE_METHOD(OneDevice, "foreign code has a digest and bad code has a reason") {
    CHECK(RawModule::load(context, prebuilt(".ptx")).artifact().sha256 == PREBUILT_SHA256);
    CHECK(RawModule::load(context, "\xef\xbb\xbf" + prebuilt(".ptx")).artifact().sha256 == PREBUILT_SHA256);
    CHECK_ERROR(RawModule::load(context, ""), LoadFailed, "not PTX, a cubin or a fatbin");
    CHECK_ERROR(RawModule::load(context, prebuilt(".ptx") + "{"), LoadFailed, "ptxas", "syntax error");
    CHECK_ERROR(RawModule::load_file(context, built_file("prebuilt.absent")), LoadFailed, "prebuilt.absent",
                "No such file");
}

TEST_CASE_METHOD(Machine, "a driver-only profile refuses the libraries and runs kernels") {
    const Context context = Context::create(0, Profile::driver_only("engine"));
    CHECK_ERROR(context.prepare(Library::Cublas), LibraryForbidden, "cuBLAS", "engine");
    CHECK_ERROR(context.prepare(Library::Cudnn), LibraryForbidden, "cuDNN");
    CHECK_ERROR(context.prepare(Library::Nvrtc), LibraryForbidden, "NVRTC");
    CHECK_ERROR(Context::create(0).prepare(Library::Cublas), LibraryUnavailable, "cuBLAS", "cubind::libraries");
    CHECK_ERROR(Context::create(0).prepare(Library::Cudnn), LibraryUnavailable, "cuDNN", "cubind::libraries");
    probe::Kernels::create(context).tiled(nullptr, {}, Buffer::zeroes(context, 1));
    CHECK(last_work().kernel == "tiled");
    CHECK(!mapped({"/libcuda.so"}).empty());
    CHECK(mapped_cuda_library().empty());
}

TEST_CASE_METHOD(OneDevice, "the next image that fits is tried when the driver refuses one") {
    driver::fail_next("cuModuleLoadDataEx", CUDA_ERROR_NO_BINARY_FOR_GPU);
    CHECK(load_tiers(context, {"75", "cubin", "80"}).artifact().architecture == "80");
}

TEST_CASE_METHOD(OneDevice, "finding a kernel by name provokes no error from the driver") {
    const std::string extension = GENERATE(".ptx", ".cubin");
    const RawModule code = RawModule::load_file(context, built_file("prebuilt" + extension));
    CHECK(code.function("store").info().parameters.size() == 2);
    CHECK(driver::count("cuFuncGetParamInfo") == 2);
}

} // namespace cubind::test
