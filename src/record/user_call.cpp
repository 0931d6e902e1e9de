#include "record/user_call.hpp"

#include "launch/call.hpp"

namespace cubind::detail {

std::string user_call(const Work& work) {
    if (!work.is(Operation::Kind::Kernel)) {
        return work.action();
    }
    const Kernel& kernel = Call(work).kernel;
    const std::string_view module = kernel.module().name();
    const std::string_view name = kernel.info().name;
    if (module == "cubind") {
        return name == "set_condition" ? "call repeat_while or when" : "fill memory";
    }
    if (module == "cubind_portable" || module == "cubind_hopper") {
        return concat("call kernels::Module::", name.starts_with("fill") ? "fill" : "matmul", " (as ", name, ")");
    }
    return work.action();
}

} // namespace cubind::detail
