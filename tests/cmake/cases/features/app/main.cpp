// Before any generated header, so the build has to supply its macros.
#include <shared/tile.hpp>

#include <declared.hpp>
#include <narrow.hpp>
#include <wide.hpp>

static_assert(sizeof(Tile) == 4 * sizeof(int));
static_assert(sizeof(Row) == 5);
static_assert(sizeof(narrow::Sample) == 4 && sizeof(wide::Sample) == 8);

// Linking a module raises the standard to C++17, and no further.
static_assert(__cplusplus == 201703L);

bool plugin_has_kernels();

int main(int argc, char**) {
    if (argc > 1) {
        const auto context = cubind::Context::create(0);
        const auto config = cubind::LaunchConfig::for_1d_grid(1, 1);
        narrow::Module::create(context).scale(config, nullptr, {}, {});
        narrow::Module::create(context).pick2(config, nullptr);
        narrow::Module::create(context).in_debug(config);
        wide::Module::create(context).scale(config, nullptr, {}, {});
        declared::Module::create(context).sum(config, {});
    }
    return plugin_has_kernels() ? 0 : 1;
}
