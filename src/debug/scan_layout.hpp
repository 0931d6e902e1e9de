#pragma once

// What the host and the scan kernel of `CUBIND_DEBUG=nan` exchange. `scan.ptx` spells out these offsets, and the
// stand-in driver does the same work on the host.

#include <array>
#include <cstdint>

namespace cubind::detail {

/// Floats to look through. In a word of 8 bytes, an element is one of those sought if adding `add_low` to its magnitude
/// carries into its sign bit, and adding `add_high` does not.
struct ScanRange {
    std::uint64_t start = 0;
    std::uint64_t bytes = 0;
    /// Device memory with a bit for each byte of the 16-byte blocks that hold the range. The scan before a kernel sets
    /// the bit of each such element's last byte, and the scan after it reports an element that has no bit.
    std::uint64_t marks = 0;
    std::uint64_t sign_bits = 0;
    std::uint64_t add_low = 0;
    std::uint64_t add_high = 0;
    /// These two are only copied to the report.
    std::uint64_t label = 0;
    std::uint64_t pointer = 0;
};

struct Scan {
    std::array<ScanRange, 4> ranges{};
    /// A bit for each range that is scanned after its kernel. The others are scanned before theirs.
    std::uint64_t after_bits = 0;
};

/// In pinned memory. A scan writes a report only while `written` equals `taken`, so the first one stays.
struct ScanReport {
    volatile std::uint32_t written = 0;
    volatile std::uint32_t taken = 0;
    std::uint64_t label = 0;
    std::uint64_t pointer = 0;
    /// Of the last byte of the lowest such element, in the first range that has one.
    std::uint64_t address = 0;
};

inline constexpr unsigned scan_threads = 256;

} // namespace cubind::detail
