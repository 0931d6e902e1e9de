#pragma once

// The seed and its number decide what a `planted` kernel is made of. The host reads the same recipe to know what the
// report must say.

namespace planting {

enum class Walk { OneEach, GridStride, BumpedPointer, Backwards, Rows, Count };
enum class Touch { Read, ReadOnlyCache, Write, Volatile, Atomic, AsyncCopy, Count };
enum class Slip { InclusiveEnd, Next, Previous, Count };
enum class Route {
    Direct,
    Chosen,
    Swapped,
    Span,
    SpanField,
    Call,
    Shared,
    // These have only a `Bounds` to be held to.
    RawField,
    View,
    Table,
    List,
    Capture,
    CallByPointer,
    Count
};

constexpr unsigned draw(unsigned number, unsigned question, unsigned choices) {
    unsigned long long bits = (PLANTING_SEED * 1000ULL + number) * 8 + question + 1;
    for (int round = 0; round < 3; ++round) {
        bits = (bits ^ (bits >> 29U)) * 0x9e3779b97f4a7c15ULL;
    }
    return static_cast<unsigned>((bits >> 32U) % choices);
}

template <class Choice>
constexpr Choice draw(unsigned number, unsigned question) {
    return static_cast<Choice>(draw(number, question, static_cast<unsigned>(Choice::Count)));
}

/// Some instructions reach only global memory.
constexpr Touch fitting(Touch touch, Route route) {
    return route == Route::Shared && (touch == Touch::ReadOnlyCache || touch == Touch::AsyncCopy) ? Touch::Read : touch;
}

/// Of the memory that a kernel overruns.
constexpr int element_count = 101;

struct Recipe {
    constexpr explicit Recipe(unsigned number)
        : route(static_cast<Route>(number % static_cast<unsigned>(Route::Count))), walk(draw<Walk>(number, 0)),
          touch(fitting(draw<Touch>(number, 1), route)), slip(draw<Slip>(number, 2)),
          width(touch == Touch::Atomic || touch == Touch::Volatile ? 4U << draw(number, 4, 2)
                : touch == Touch::AsyncCopy                        ? 4U << draw(number, 4, 3)
                                                                   : 1U << draw(number, 4, 5)) {}

    Route route;
    Walk walk;
    Touch touch;
    Slip slip;
    /// Of an element, in bytes.
    unsigned width;
};

} // namespace planting
