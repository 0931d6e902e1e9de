// How the copies of the runtime find each other. They cannot share a symbol, since a program exports none by default
// and plugins often hide theirs. Each copy has an ELF note instead, which no linker option hides, and which points to
// its `cubind_process_slot`. The slot of the copy that was loaded first holds the state of all.

#include "core/process.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <span>

namespace cubind::detail {
namespace {

struct CopyNote {
    ElfW(Nhdr) header;
    char name[8];
    /// From this member.
    std::int32_t distance_to_slot;
};

} // namespace

extern "C" {
[[gnu::used, gnu::visibility("hidden")]] std::atomic<Process*> cubind_process_slot{nullptr};
}

#define CUBIND_QUOTE(text) #text
#define CUBIND_NOTE(release)                                                         \
    ".pushsection .note.cubind, \"a\", %note\n.balign 4\n.long 7, 4, " CUBIND_QUOTE( \
        release) "\n.asciz \"cubind\"\n.balign 4\n.long cubind_process_slot - .\n.popsection"
asm(CUBIND_NOTE(CUBIND_RELEASE_NUMBER));

namespace {

/// Tries every word. A walk from note to note would lose its way, since mold puts notes of two alignments in one
/// segment.
std::atomic<Process*>* slot_among(std::uintptr_t notes, std::size_t size) {
    for (std::size_t at = 0; at + sizeof(CopyNote) <= size; at += alignof(CopyNote)) {
        const auto& note = *reinterpret_cast<const CopyNote*>(notes + at);
        if (note.header.n_type == CUBIND_RELEASE_NUMBER && std::memcmp(note.name, "cubind", 7) == 0) {
            return reinterpret_cast<std::atomic<Process*>*>(reinterpret_cast<std::intptr_t>(&note.distance_to_slot) +
                                                            note.distance_to_slot);
        }
    }
    return nullptr;
}

std::atomic<Process*>& slot_of_first_copy() {
    std::atomic<Process*>* slot = nullptr;
    const auto search = [](dl_phdr_info* file, std::size_t, void* result) {
        auto& found = *static_cast<std::atomic<Process*>**>(result);
        for (const ElfW(Phdr) & segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
            if (segment.p_type == PT_NOTE && found == nullptr) {
                found = slot_among(file->dlpi_addr + segment.p_vaddr, segment.p_memsz);
            }
        }
        return found != nullptr ? 1 : 0;
    };
    dl_iterate_phdr(search, static_cast<void*>(&slot));
    // A linker script can discard notes.
    return slot != nullptr ? *slot : cubind_process_slot;
}

ThreadState& own_thread_state() noexcept {
    static constinit thread_local ThreadState state;
    return state;
}

} // namespace

std::atomic<Process*> known_process{nullptr};

void keep_loaded(const void* address) {
    if (Dl_info file{}; dladdr(address, &file) != 0) {
        dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
        dlerror(); // The program itself cannot be opened by name, and is never unmapped.
    }
}

Process& find_process() noexcept {
    std::atomic<Process*>& slot = slot_of_first_copy();
    if (&slot != &cubind_process_slot) {
        // Shared state leads to the code of every copy that added to it.
        keep_loaded(&slot);
        keep_loaded(&cubind_process_slot);
    }
    auto* fresh = new Process; // NOLINT(bugprone-unhandled-exception-at-new): nothing can run without it
    fresh->thread = own_thread_state;
    if (Process* earlier = nullptr; !slot.compare_exchange_strong(earlier, fresh)) {
        delete fresh;
    }
    known_process.store(slot, std::memory_order_release);
    return *slot;
}

} // namespace cubind::detail
