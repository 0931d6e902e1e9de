#pragma once

#include "work/work.hpp"

#include <array>

namespace cubind::detail {

/// A library call takes its workspace by the series of its capture (see `ActiveCapture::series`), so two calls of one
/// series must not run side by side. This deals out series to the foreign work that `Order::ByData` may run so.
class ScratchLanes {
public:
    struct Lane {
        std::uint64_t series;
        /// A range that stands for the workspace, which the work must be taken to write. It may be empty.
        Use workspace{};
    };

    void begin_run() noexcept { library_calls_ = others_ = 0; }

    /// Library calls take turns on a few lanes, since each workspace is large. A user's callback seldom needs one, so
    /// each gets a lane of its own.
    [[nodiscard]] Lane take(bool is_library_call) {
        const std::size_t index = is_library_call ? library_calls_++ % shared_.size() : shared_.size() + others_++;
        while (series_.size() <= index) {
            series_.push_back(unique_id());
        }
        if (!is_library_call) {
            return {series_[index]};
        }
        return {series_[index], {nullptr, reinterpret_cast<std::uintptr_t>(&shared_[index]), 1, true}};
    }

private:
    /// Only their addresses matter.
    std::array<char, 4> shared_{};
    std::vector<std::uint64_t> series_;
    std::size_t library_calls_ = 0;
    std::size_t others_ = 0;
};

} // namespace cubind::detail
