#include "instrument/registration.hpp"

#include "support/text.hpp"

namespace cubind::generator {

// The file around it is already preprocessed, and may be of any standard from C++03 on, so it can include nothing.
// The struct is `CarriedCode` of `src/instrument/host_kernels.hpp`. nvlink drops the kernels that the sections .nvHRKE
// and .nvHRKI do not name.
std::string registration_text(std::string_view notes, std::string_view loader) {
    std::string text = R"(
#pragma GCC system_header
asm(".pushsection .nvHRKE, \"a\"\n.asciz \"cubind_checked_*\"\n.popsection");
asm(".pushsection .nvHRKI, \"a\"\n.asciz \"cubind_checked_*\"\n.popsection");
extern "C" {
__attribute__((weak, visibility("hidden"))) void cubind_register_kernel(const void*, const void*, const char*);
__attribute__((weak, visibility("hidden"))) int cubind_said_unlinked;
int cubind_print(int, const char*, ...) __asm__("dprintf");
@DECLARATION@
}
static void cubind_register(const void* function, const char* symbol) {
    static const char notes[] = @NOTES@;
    static const struct { const char* notes; unsigned long size; void (*bindings)(); } code = {
        notes, sizeof notes - 1, @LOADER@};
    if (cubind_register_kernel) {
        cubind_register_kernel(&code, function, symbol);
    } else if (!cubind_said_unlinked++) {
        cubind_print(2, "cubind: this program runs with no checks, since it was not linked through cubind; "
                        "put 'cubind instrument' before the command that links it too\n");
    }
}
#define __cudaRegisterFunction(handle, function, device, symbol, ...) \
    (cubind_register(function, symbol), __cudaRegisterFunction(handle, function, device, symbol, __VA_ARGS__))
)";
    text = replace_all(std::move(text), "@DECLARATION@", loader.empty() ? "" : concat("void ", loader, "();"));
    text = replace_all(std::move(text), "@LOADER@", loader.empty() ? "0" : loader);
    return replace_all(std::move(text), "@NOTES@", string_literal(notes));
}

} // namespace cubind::generator
