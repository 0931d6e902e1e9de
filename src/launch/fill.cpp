// Fills with a value. Whether that is a memset or a kernel goes by the element's size and not by the value, so that a
// node, and a `Replay`, can take any later value.

#include "launch/built_in.hpp"
#include "launch/launch.hpp"
#include "memory/copy.hpp"

#include <cubind/copy.hpp>

namespace cubind::detail {
namespace {

/// Writes `bytes` of the value, from `offset` on, to the same place in every element.
GraphNode fill_part(ContextState& context, const Region& destination, const char* value, std::size_t offset,
                    std::size_t bytes, const Queue& queue) {
    const std::uintptr_t first = destination.address + offset;
    const std::size_t alignment = first | destination.element_size;
    const unsigned unit = alignment % 8 == 0 ? 8 : (alignment % 4 == 0 ? 4 : 1);
    FillPart part{destination.count, destination.element_size, static_cast<std::uint32_t>(bytes / unit), unit, {}};
    std::memcpy(part.value.data(), value + offset, bytes);

    constexpr std::size_t block = 256;
    constexpr std::size_t rows_a_thread = 4;
    constexpr std::size_t most_blocks = std::size_t{1} << 20U;
    const std::size_t threads = (part.rows + rows_a_thread - 1) / rows_a_thread * part.columns;
    const LaunchConfig config{std::min((threads + block - 1) / block, most_blocks), block};

    const bool is_small = destination.element_size <= FillPart::small_bytes;
    const std::array<Argument, 2> arguments{
        {{&first, sizeof first, Use{destination.owner, first, destination.bytes() - offset, true}},
         {&part, is_small ? FillPart::small_size : sizeof part, Use{}}}};
    return submit_launch(queue, built_in_kernel(context, is_small ? BuiltIn::FillSmall : BuiltIn::FillLarge), config,
                         arguments);
}

} // namespace

GraphNode fill(const Region& destination, const void* value, const Queue& queue) {
    const std::size_t size = destination.element_size;
    if (destination.count == 0) {
        return submit_nothing(queue);
    }
    if ((size == 1 || size == 2 || size == 4) && destination.address % size == 0) {
        FillPattern pattern{0, static_cast<unsigned>(size)};
        std::memcpy(&pattern.value, value, size);
        return fill_with_pattern(destination, pattern, queue);
    }
    const Context context = context_of(destination, queue);
    GraphNode last;
    for (std::size_t offset = 0; offset < size; offset += FillPart::most_bytes) {
        last = fill_part(Access::state(context), destination, static_cast<const char*>(value), offset,
                         std::min(size - offset, FillPart::most_bytes), queue);
    }
    return last;
}

void fill(const Region& destination, const void* value) {
    InsideCallback::refuse("make a blocking fill");
    if (destination.count != 0) {
        // Held until the wait is over, since borrowed memory has no other owner of its context.
        const Context context = context_of(destination, nullptr);
        fill(destination, value, nullptr);
        finish(*Access::state(context).device, CU_STREAM_LEGACY);
    }
}

} // namespace cubind::detail
