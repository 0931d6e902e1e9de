#pragma once

#include "common/kernel_header.hpp"

#include <elf.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <string_view>

namespace cubind::common {

inline constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";

/// The value at `offset`. Whatever lies past the end of `bytes` reads as zeros.
template <class T>
[[nodiscard]] T read_at(std::string_view bytes, std::size_t offset = 0) {
    T value{};
    bytes.substr(std::min(offset, bytes.size())).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
}

/// Reads the ELF file that ptxas writes. It borrows the bytes, and never reads outside them.
class Cubin {
public:
    struct Section {
        std::size_t size = 0;
        /// Empty if the file stores none, as for variables that start as zeros.
        std::string_view bytes{};
    };
    struct Symbol {
        std::string_view name;
        bool is_kernel = false;
        /// A variable's.
        Section contents{};
    };

    explicit Cubin(std::string_view bytes);

    /// 90 for sm_90.
    [[nodiscard]] static int tier_of(const Elf64_Ehdr& header) noexcept;
    /// How many bytes the file must have to hold its tables.
    [[nodiscard]] static std::uint64_t size_of(const Elf64_Ehdr& header) noexcept;

    [[nodiscard]] Section section(std::string_view name) const;
    /// The kernels and variables that it defines.
    [[nodiscard]] std::vector<Symbol> symbols() const;
    /// Nothing if it has no such kernel, or is of a newer format than cubind knows.
    [[nodiscard]] std::optional<KernelHeader> header_of(std::string_view kernel) const;
    /// The two bytes that hold the most registers that the linker may give a kernel. Empty if it has none.
    [[nodiscard]] std::string_view register_limit_of(std::string_view kernel) const;

private:
    /// Each tag with its value.
    [[nodiscard]] std::vector<std::pair<char, std::string_view>> attributes_of(std::string_view kernel) const;
    [[nodiscard]] Section section_at(std::size_t index) const;
    [[nodiscard]] bool launches_kernels(std::string_view kernel) const;

    std::string_view bytes_;
    Elf64_Ehdr header_;
    std::map<std::string_view, std::size_t> section_index_;
};

} // namespace cubind::common
