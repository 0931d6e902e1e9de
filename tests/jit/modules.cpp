#include "jit/fixture.hpp"
#include "jit/unguarded.hpp"

#include <cubind/profile.hpp>
#include <cubind/replay.hpp>
#include <jit_prebuilt.hpp>
#include <jit_standard.hpp>
#include <jit_tiled.hpp>
#include <standin/standin.hpp>

#include <future>

namespace cubind::test {
namespace {

struct JitMachine : JitScratch {
    JitMachine() { standin::reset({.devices = {90, 86, 75}}); }

    static jit_tiled::Module tiled(std::vector<std::string> definitions = {}, const Profile& profile = {}) {
        return jit_tiled::Module::create(Context::create(0, profile), {.definitions = std::move(definitions)});
    }
};

TEST_CASE_METHOD(JitMachine, "a JIT module has its typed methods and globals") {
    const auto module = tiled();
    CHECK(module.raw().artifact().kind == ArtifactKind::Nvrtc);
    CHECK(module.raw().artifact().architecture == "90");
    CHECK(module.globals().tile().size() == 4);
    CHECK(module.globals().total().size() == 1);
    CHECK(module.globals().shift().size() == 1);

    const LaunchConfig config = LaunchConfig::for_1d_grid(1, 1);
    module.fill(config, nullptr, 2.5F, 0);
    module.subtract(config, nullptr, {1, 2});
    module.add(config, {}, -7);
    const std::vector<standin::Work> launches = standin::launches();
    CHECK(launches.at(0).argument<float>(1) == 2.5F);
    CHECK_CONTAINS(launches.at(1).kernel, "8subtractPf4Pair");
    CHECK_CONTAINS(launches.at(2).kernel, "_ZN4sums3addIlEE");
}

TEST_CASE_METHOD(JitMachine, "a replay overlaps the kernels of a JIT module from sm_90 on") {
    const int ordinal = GENERATE(0, 1);
    const Context context = Context::create(ordinal);
    const auto k = jit_tiled::Kernels::create(context);
    Replay(context.create_stream()).run([&](CaptureScope& scope) {
        k.fill(scope, {}, nullptr, 1, 0);
        k.fill(scope, {}, nullptr, 2, 0);
    });
    CHECK(standin::launches().at(1).dependent_launch == (ordinal == 0));
}

TEST_CASE_METHOD(JitMachine, "create adds and replaces definitions") {
    CHECK(tiled({"TILE=32"}).globals().tile().size() == 32);
    CHECK(tiled({"TUNED"}).globals().tile().size() == 104);
    check_error(ErrorCode::InvalidArgument, {"not a definition"}, [] { return tiled({"-DTILE=2"}); });
    check_error(ErrorCode::CompileFailed, {"jit_tiled for sm_90", "TILE=1024", "tiled.cu(35)", "the tile is too large"},
                [] { return tiled({"TILE=1024"}); });
    check_error(ErrorCode::Unsupported, {"declare it with JIT"},
                [] { return jit_prebuilt::Module::create(Context::create(0), {.definitions = {"TILE=2"}}); });
}

TEST_CASE_METHOD(JitMachine, "a definition that changes a signature or layout is refused before it is loaded") {
    const auto [definition, subject] = GENERATE(table<std::string, std::string>({{"ELEMENT=int", "fill"},
                                                                                 {"ELEMENT=double", "fill"},
                                                                                 {"WIDE", "subtract"},
                                                                                 {"SWAPPED", "subtract"},
                                                                                 {"COUNTER=float", "total"},
                                                                                 {"SLOT_BITS=24", "Key"},
                                                                                 {"WITHOUT_NEWER", "newer"}}));
    const std::vector definitions{definition};
    check_error(ErrorCode::SignatureMismatch, {definition, ": " + subject + " no longer"},
                [&] { return tiled(definitions); });
    CHECK(standin::alive("module") == 0);
}

TEST_CASE_METHOD(JitMachine, "the driver's parameter sizes catch what gets past the compiler") {
    check_unguarded_signatures(Context::create(0));
    CHECK(standin::leaks().empty());
}

TEST_CASE_METHOD(JitMachine, "a context loads each set of definitions once and the next one reads the disk") {
    {
        const auto module = tiled({"TILE=8", "TUNED"});
        const Context context = module.raw().context();
        CHECK_FALSE(module.raw().artifact().from_cache);
        const auto create = [&](const std::vector<std::string>& definitions) {
            return jit_tiled::Module::create(context, {.definitions = definitions}).raw().native_handle();
        };
        CHECK(create({"TUNED", "TILE=8"}) == module.raw().native_handle());
        auto other = std::async(std::launch::async, [&] { return create({}); });
        const auto* plain = create({"TILE=4"});
        CHECK(plain == other.get());
        CHECK(standin::alive("module") == 2);
    }
    CHECK(tiled({"TILE=8", "TUNED"}).raw().artifact().from_cache);
    CHECK(standin::leaks().empty());
}

TEST_CASE_METHOD(JitMachine, "a JIT module is compiled for the device that loads it") {
    for (const auto& [device, architecture] : {std::pair(1, "86"), std::pair(2, "75")}) {
        const auto module = jit_tiled::Module::create(Context::create(device));
        CHECK(module.raw().artifact().architecture == architecture);
        CHECK(module.raw().has_kernel("fill"));
        CHECK_FALSE(module.raw().has_kernel("newer"));
    }
    CHECK(tiled().raw().has_kernel("newer"));
    check_error(ErrorCode::NoCompatibleImage, {"sm_86", "code for 90"},
                [] { return jit_tiled::Module::create(Context::create(1), {.architecture = "90"}); });
}

TEST_CASE_METHOD(JitMachine, "the profile limits what is compiled") {
    const Profile limited{.tier_limit = 80};
    CHECK(tiled({}, limited).raw().artifact().tier == 80);
    CHECK(jit::load(Context::create(0, limited), store_source, {.definitions = {"VALUE=1"}}).artifact().tier == 80);
    check_error(ErrorCode::TierAboveLimit, {"sm_90", "sm_80"},
                [&] { return jit_tiled::Module::create(Context::create(0, limited), {.architecture = "90"}); });
    check_error(ErrorCode::TierNotCompiledIn, {"sm_30"}, [] { return tiled({}, {.tier_limit = 30}); });

    const auto digest_of = [](const Profile& profile, bool ptx) {
        const jit::Options options{.ptx = ptx, .definitions = {"VALUE=1"}};
        return jit::load(Context::create(0, profile), store_source, options).artifact().sha256;
    };
    CHECK(digest_of({.force_ptx_jit = true}, false) == digest_of({}, true));
    CHECK(digest_of({}, false) != digest_of({}, true));
    CHECK(tiled({}, {.force_ptx_jit = true}).raw().artifact().sha256 != tiled().raw().artifact().sha256);
}

TEST_CASE_METHOD(JitMachine, "standard and toolkit headers mean to NVRTC what they mean to nvcc") {
    const auto module = jit_standard::Module::create(Context::create(0));
    CHECK(module.raw().artifact().architecture == "90a");
    CHECK(module.raw().has_kernel("specific"));
}

TEST_CASE("child that is driver-only", "[.]") {
    const auto is_mapped = [] { return contents_of("/proc/self/maps").find("libnvrtc") != std::string::npos; };
    const Context context = Context::create(0, Profile::driver_only("edge"));
    const auto forbids = [](auto action) { check_error(ErrorCode::LibraryForbidden, {"NVRTC", "edge"}, action); };
    forbids([&] { return jit_tiled::Module::create(context, {.architecture = "none", .definitions = {"?"}}); });
    forbids([&] { return jit::load(context, "", {.definitions = {"?"}}); });
    forbids([&] { return jit::load_file(context, "absent.cu"); });
    forbids([&] { context.prepare(Library::Nvrtc); });
    jit_prebuilt::Module::create(context).preload();
    CHECK_FALSE(is_mapped());

    Context::create(0).prepare(Library::Nvrtc);
    CHECK(is_mapped());
}

TEST_CASE("a driver-only profile forbids NVRTC before any other check and never loads it") {
    CHECK(succeeds(start_child("child that is driver-only")));
}

} // namespace
} // namespace cubind::test
