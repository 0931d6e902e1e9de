#include "common/cubin.hpp"

#include "common/text.hpp"

namespace cubind::common {
namespace {

std::string_view bytes_at(std::string_view bytes, std::size_t offset, std::size_t size = std::string_view::npos) {
    return bytes.substr(std::min(offset, bytes.size()), size);
}

std::string_view string_at(std::string_view table, std::size_t offset) {
    return bytes_at(table, offset).substr(0, bytes_at(table, offset).find('\0'));
}

} // namespace

Cubin::Cubin(std::string_view bytes) : bytes_(bytes), header_(read_at<Elf64_Ehdr>(bytes)) {
    const std::string_view names = section_at(header_.e_shstrndx).bytes;
    for (std::size_t i = 0; i < header_.e_shnum; ++i) {
        section_index_[string_at(names,
                                 read_at<Elf64_Shdr>(bytes, header_.e_shoff + i * header_.e_shentsize).sh_name)] = i;
    }
}

int Cubin::tier_of(const Elf64_Ehdr& header) noexcept {
    // The architecture moved from the flags' first byte to their second in version 8 of the format.
    return static_cast<int>((header.e_ident[EI_ABIVERSION] >= 8 ? header.e_flags >> 8U : header.e_flags) & 0xffU);
}

std::uint64_t Cubin::size_of(const Elf64_Ehdr& header) noexcept {
    const auto end = [](std::uint64_t offset, std::uint64_t size) { return std::max(offset, offset + size); };
    return std::max({std::uint64_t{sizeof header},
                     end(header.e_shoff, std::uint64_t{header.e_shnum} * header.e_shentsize),
                     end(header.e_phoff, std::uint64_t{header.e_phnum} * header.e_phentsize)});
}

Cubin::Section Cubin::section_at(std::size_t index) const {
    if (index >= header_.e_shnum) {
        return {};
    }
    const auto section = read_at<Elf64_Shdr>(bytes_, header_.e_shoff + index * header_.e_shentsize);
    return {section.sh_size, section.sh_type == SHT_NOBITS ? "" : bytes_at(bytes_, section.sh_offset, section.sh_size)};
}

Cubin::Section Cubin::section(std::string_view name) const {
    const auto found = section_index_.find(name);
    return found != section_index_.end() ? section_at(found->second) : Section{};
}

std::vector<Cubin::Symbol> Cubin::symbols() const {
    constexpr unsigned kernel_flag = 0x10;
    const std::string_view table = section(".symtab").bytes;
    const std::string_view names = section(".strtab").bytes;
    std::vector<Symbol> symbols;
    for (std::size_t at = 0; at < table.size(); at += sizeof(Elf64_Sym)) {
        const auto symbol = read_at<Elf64_Sym>(table, at);
        const std::string_view name = string_at(names, symbol.st_name);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_shndx != SHN_UNDEF) {
            const std::string_view bytes = bytes_at(section_at(symbol.st_shndx).bytes, symbol.st_value, symbol.st_size);
            symbols.push_back({name, false, {symbol.st_size, bytes}});
        } else if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & kernel_flag) != 0) {
            symbols.push_back({name, true});
        }
    }
    return symbols;
}

// `.nv.callgraph` is pairs of symbol indices. Its first list has a caller and a callee in each, and a pair whose caller
// is 0 comes before each list.
bool Cubin::launches_kernels(std::string_view kernel) const {
    const std::string_view pairs = section(".nv.callgraph").bytes;
    const auto name_of = [table = section(".symtab").bytes, names = section(".strtab").bytes](std::uint32_t index) {
        return string_at(names, read_at<Elf64_Sym>(table, index * sizeof(Elf64_Sym)).st_name);
    };
    using Call = std::array<std::uint32_t, 2>;
    std::multimap<std::string_view, std::string_view> unvisited;
    for (std::size_t at = sizeof(Call); read_at<Call>(pairs, at)[0] != 0; at += sizeof(Call)) {
        const auto [caller, callee] = read_at<Call>(pairs, at);
        unvisited.emplace(name_of(caller), name_of(callee));
    }
    std::vector<std::string_view> reached{kernel};
    for (std::size_t next = 0; next < reached.size(); ++next) {
        while (const auto call = unvisited.extract(reached[next])) {
            reached.push_back(call.mapped());
        }
    }
    return std::ranges::any_of(reached, [](std::string_view name) {
        return name.starts_with("__cudaCDP") && name.find("LaunchDevice") != std::string_view::npos;
    });
}

// A kernel's `.nv.info` section is a run of attributes: a format, a tag, and two bytes of value or of length.
std::vector<std::pair<char, std::string_view>> Cubin::attributes_of(std::string_view kernel) const {
    constexpr char has_length = 4;
    constexpr unsigned char newest_known_version = 8;
    const std::string_view info = section(concat(".nv.info.", kernel)).bytes;
    std::vector<std::pair<char, std::string_view>> attributes;
    for (std::size_t at = 0; at + 4 <= info.size() && header_.e_ident[EI_ABIVERSION] <= newest_known_version;) {
        const std::size_t length = info[at] == has_length ? read_at<std::uint16_t>(info, at + 2) : 0;
        attributes.emplace_back(info[at + 1],
                                info[at] == has_length ? info.substr(at + 4, length) : info.substr(at + 2, 2));
        at += 4 + length;
    }
    return attributes;
}

std::string_view Cubin::register_limit_of(std::string_view kernel) const {
    constexpr char register_limit = 0x1b;
    for (const auto& [tag, value] : attributes_of(kernel)) {
        if (tag == register_limit && value.size() == 2) {
            return value;
        }
    }
    return {};
}

std::optional<KernelHeader> Cubin::header_of(std::string_view kernel) const {
    enum Tag {
        LargestBlock = 0x05,
        Block = 0x10,
        Parameter = 0x17,
        Cluster = 0x3d,
        LargeParameter = 0x45,
        CountsClusters = 0x5b
    };
    const std::vector<std::pair<char, std::string_view>> attributes = attributes_of(kernel);
    if (attributes.empty()) {
        return std::nullopt;
    }
    KernelHeader header{.launches_kernels = launches_kernels(kernel)};
    for (const auto& [tag, value] : attributes) {
        if (tag == Parameter || tag == LargeParameter) {
            const std::size_t index = read_at<std::uint16_t>(value, 4);
            header.parameter_sizes.resize(std::max(header.parameter_sizes.size(), index + 1));
            header.parameter_sizes[index] = read_at<std::uint32_t>(value, 8) >> (tag == Parameter ? 18U : 0U);
        } else if (tag == LargestBlock) {
            header.largest_block = read_at<KernelHeader::Extent>(value);
        } else if (tag == Block) {
            header.required_block = read_at<KernelHeader::Extent>(value);
        } else if (tag == Cluster) {
            header.required_cluster = read_at<KernelHeader::Extent>(value);
        }
        header.grid_counts_clusters = header.grid_counts_clusters || tag == CountsClusters;
    }
    return header;
}

} // namespace cubind::common
