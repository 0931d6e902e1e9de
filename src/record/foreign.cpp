// `cubind::foreign`: a user's callback as work.

#include "work/submit.hpp"

#include <cubind/foreign.hpp>

#include <memory_resource>

namespace cubind {

void ForeignKey::add_bytes(const void* bytes, std::size_t count) {
    if (size_ + count <= few_.size()) {
        std::memcpy(&few_[size_], bytes, count);
    } else {
        many_.append(few_.data(), many_.empty() ? size_ : 0).append(static_cast<const char*>(bytes), count);
    }
    size_ += count;
}

GraphNode detail::submit_foreign(const Queue& queue, const ForeignOptions& options, const CallSite& site,
                                 CallableRef<const StreamRef&> queue_work) {
    std::array<std::byte, 2048> room; // Enough that most calls allocate nothing.
    std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
    std::pmr::vector<Argument> ranges(options.reads.begin(), options.reads.end(), &memory);
    ranges.insert(ranges.end(), options.writes.begin(), options.writes.end());

    const StreamRef& given = Access::stream(queue);
    ContextState* context = context_of(queue);
    for (const Argument& range : ranges) {
        context = context == nullptr && range.owner != nullptr ? range.owner->context.get() : context;
    }
    const Context handle = context != nullptr ? context->handle() : given.context();
    ContextState& state = Access::state(handle);

    const bool has_key = !options.key.bytes().empty();
    std::pmr::string key(&memory);
    const auto add_to_key = [&](std::initializer_list<std::uintptr_t> words) {
        key.append(reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(std::uintptr_t));
    };
    add_to_key({site.callback, static_cast<std::uintptr_t>(site.line), has_key ? ranges.size() : 0});
    for (const Argument& range : std::span(ranges).first(has_key ? ranges.size() : 0)) {
        add_to_key({range.start, range.extent});
    }
    key += options.key.bytes();

    const auto queue_on = [&](CUstream stream) {
        const bool is_given = Access::sink(queue) == nullptr;
        queue_work(is_given ? given : Access::make<StreamRef>(stream, &state, nullptr, std::uint8_t{0}));
    };
    ForeignOperation operation("run the foreign work", key, queue_on,
                               has_key ? ForeignOperation::Key::Claimed : ForeignOperation::Key::CallSite);
    operation.unseen = ranges.empty() ? Unseen::Anything : Unseen::Nothing;
    operation.file = site.file;
    operation.line = site.line;
    return submit(queue, {operation, *state.device, ranges});
}

} // namespace cubind
