#include "standin/scan.hpp"

#include "debug/scan_layout.hpp"

#include <bit>

namespace cubind::standin {

void run_scan_kernel(const Work& launch) {
    detail::ScanReport& report = *launch.argument<detail::ScanReport*>(0);
    const auto scan = launch.argument<detail::Scan>(1);
    for (unsigned row = 0; const detail::ScanRange& range : scan.ranges) {
        const bool is_after = (scan.after_bits >> row++ & 1U) != 0;
        const std::size_t size = static_cast<std::size_t>(std::countr_zero(range.sign_bits)) / 8 + 1;
        for (std::size_t offset = 0; offset + size <= range.bytes; offset += size) {
            std::uint64_t magnitude = 0;
            std::memcpy(&magnitude, reinterpret_cast<const void*>(range.start + offset), size);
            magnitude &= ~range.sign_bits;
            const bool is_sought = ((magnitude + range.add_low) & ~(magnitude + range.add_high) & range.sign_bits) != 0;
            const std::size_t last = offset + size - 1;
            std::uint8_t& marks = *reinterpret_cast<std::uint8_t*>(range.marks + last / 8);
            const unsigned mark = 1U << last % 8;
            if (!is_after) {
                marks = static_cast<std::uint8_t>(is_sought ? marks | mark : marks & ~mark);
            } else if (is_sought && (marks & mark) == 0 && report.written == report.taken) {
                report.label = range.label;
                report.pointer = range.pointer;
                report.address = range.start + last;
                report.written = report.taken + 1;
            }
        }
    }
}

} // namespace cubind::standin
