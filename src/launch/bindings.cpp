#include "launch/launch.hpp"
#include "launch/load_image.hpp"
#include "module/image_choice.hpp"
#include "work/submit.hpp"

#include <cubind/bindings/module.hpp>
#include <cubind/detail/describe.hpp>

namespace cubind::bindings {
namespace {

using detail::Access;
using detail::ModuleState;

void refuse_jit_options(const Interface& interface, const LoadOptions& options) {
    if (!options.definitions.empty() || !options.source_file.empty()) {
        detail::fail(ErrorCode::Unsupported,
                     options.source_file.empty() ? "cannot add definitions to " : "cannot reload ", interface.name,
                     ", which was compiled at build time; declare it with JIT");
    }
}

detail::Ref<ModuleState> load_embedded(detail::ContextState& context, const Interface& interface, const Code& code,
                                       const LoadOptions& options) {
    const std::vector<const Image*> images =
        detail::fitting_images(interface.name, {code.images, code.image_count}, context.device->info().capability,
                               context.profile, options.architecture);
    // The digest tells apart two shared libraries that were loaded at one address in turn.
    const std::string key =
        detail::concat("module ", reinterpret_cast<std::uintptr_t>(&interface), " ", images.front()->sha256);
    return context.cached<ModuleState>(key,
                                       [&] { return detail::load_first_accepted(*context.device, interface, images); });
}

} // namespace

Module::Module(const Context& context, const Interface& interface, const Code& code, const LoadOptions& options)
    : raw_([&] {
          if (code.source != nullptr) {
              return code.load_source(context, interface, *code.source, options);
          }
          refuse_jit_options(interface, options);
          // The CUDA runtime knows nothing of a fake device, which takes the images as those of any module.
          return code.host_code != nullptr && !detail::driver_in_use().is_fake
                     ? code.host_code->load(context, interface, code, options)
                     : RawModule(context, load_embedded(Access::state(context), interface, code, options));
      }()) {}

[[gnu::flatten]] NewNode Module::submit(std::size_t kernel, const Queue& queue, const LaunchConfig& config,
                                        Arguments arguments) const {
    return {detail::submit_launch(queue, Access::state(raw_).bound_kernel(kernel), config,
                                  {arguments.begin(), arguments.size()})};
}

void Module::set_node_params(std::size_t kernel, GraphExec& exec, const GraphNode& node, const LaunchConfig& config,
                             Arguments arguments) const {
    submit(kernel, Access::any_kernel({exec, node}), config, arguments);
}

void Module::refuse_number(std::size_t kernel, std::size_t parameter, long double value, bool is_integer) const {
    const detail::Kernel& launched = Access::state(raw_).bound_kernel(kernel);
    // Twenty digits show any 64-bit integer whole, and fifteen show a double as it was written.
    detail::fail(ErrorCode::ArgumentMismatch, "cannot launch ", launched.label(), ": ",
                 launched.parameter_label(parameter), " is ", launched.info().parameters[parameter].type,
                 ", which cannot hold ", detail::describe_number(value, is_integer ? 20 : 15),
                 is_integer ? " exactly" : "");
}

std::string_view Module::global_symbol(std::size_t index) const {
    return Access::state(raw_).bound_global(index);
}

} // namespace cubind::bindings
