#include "common/check/accesses.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

namespace cubind::checking {
namespace {

using Kind = ptx::Access::Kind;

/// ldmatrix.sync.aligned.m8n8.x4.shared.b16 {results}, [row]; and stmatrix, whose operands are the other way round.
Access matrix_rows(const ptx::Statement& statement) {
    const bool reads = statement.is("ldmatrix");
    Access access{{.kind = reads ? Kind::Read : Kind::Write, .width = 16, .is_shared = statement.has("shared")}, 16};
    if (statement.has("m8n8") && statement.operands.size() == 2) {
        access.address = ptx::address_in(statement.operands[reads ? 1 : 0]);
        access.lanes = statement.has("x4") ? 32 : (statement.has("x2") ? 16 : 8);
    }
    return access;
}

/// The number after a letter of a shape such as "m16n16k8", or 0.
std::size_t dimension(const ptx::Statement& statement, char letter) {
    std::uint16_t size = 0;
    for (const std::string_view part : statement.opcode) {
        const std::size_t at = part.find(letter);
        if (part.starts_with('m') && part.find('k') != std::string_view::npos && at != std::string_view::npos) {
            std::from_chars(part.data() + at + 1, part.data() + part.size(), size);
        }
    }
    return size;
}

/// wmma.load.a.sync.aligned.row.m16n16k16.global.f16 {results}, [first], stride; and wmma.store.d [first], {values}.
Access whole_matrix(const ptx::Statement& statement) {
    const bool reads = statement.has("load");
    Access access{{.kind = reads ? Kind::Read : Kind::Write, .is_shared = statement.has("shared")}, 16};
    std::size_t rows = dimension(statement, statement.has("b") ? 'k' : 'm');
    std::size_t columns = dimension(statement, statement.has("a") ? 'k' : 'n');
    if (statement.has("col")) {
        std::swap(rows, columns);
    }
    access.element_bytes = statement.has("tf32") ? 4 : statement.bits() / 8;
    if (statement.operands.size() >= 2 && rows * columns * access.element_bytes != 0) {
        const bool has_stride = statement.operands.size() > 2;
        access.address = ptx::address_in(statement.operands[reads ? 1 : 0]);
        access.width = columns * access.element_bytes * (has_stride ? 1 : rows);
        access.stride = has_stride ? statement.operands[2] : "";
        access.rows_before = rows - 1;
        // The driver asks for more, but the hardware runs whatever is aligned to its elements.
        access.alignment = access.element_bytes;
    }
    return access;
}

std::vector<Access> ends_of_copy(const ptx::Statement& statement, const ptx::Access& global) {
    const bool is_bulk = statement.has("bulk");
    const std::size_t copied = ptx::number_in(statement.operands[2]).value_or(1);
    const std::size_t alignment = is_bulk ? 16 : std::bit_floor(std::clamp<std::size_t>(copied, 1, 16));
    const bool is_load = global.kind == Kind::Read;
    Access shared{global, alignment};
    shared.kind = is_load ? Kind::Write : Kind::Read;
    shared.address = ptx::address_in(statement.operands[is_load ? 0 : 1]);
    shared.is_shared = true;
    if (!is_bulk) { // What it does not read, it fills with zeros.
        shared.width = alignment;
        shared.size = shared.unless = {};
    }
    return {{global, alignment}, shared};
}

} // namespace

std::vector<Access> accesses_of(const ptx::Statement& statement, const ptx::Body& body) {
    if (statement.is_one_of({"ldmatrix", "stmatrix"})) {
        return {matrix_rows(statement)};
    }
    if (statement.is("wmma") && !statement.has("mma")) {
        return {whole_matrix(statement)};
    }
    const std::optional<ptx::Access> found = ptx::access_of(statement, body);
    if (!found) {
        return {};
    }
    if (statement.is("cp") && !found->address.base.empty()) {
        return ends_of_copy(statement, *found);
    }
    Access access{*found, std::bit_floor(std::max<std::size_t>(found->width, 1))};
    access.is_in_hardware = statement.has("tensor") || statement.is_one_of({"tex", "tld4", "suld", "sust", "sured"});
    // A barrier counts the bytes of these, and would wait for ever for one that was skipped.
    if (statement.has("async")) {
        access.address = {};
    }
    return {access};
}

} // namespace cubind::checking
