#include "record/work_log.hpp"

#include <algorithm>
#include <cstring>

namespace cubind::detail {
namespace {

constexpr std::size_t word_size = sizeof(std::uint64_t);

constexpr std::size_t words_for(std::size_t bytes) {
    return (bytes + word_size - 1) / word_size;
}

constexpr std::uint64_t pair_of(unsigned low, unsigned high) {
    return low | std::uint64_t{high} << 32U;
}

constexpr unsigned low_of(std::uint64_t word) {
    return static_cast<unsigned>(word);
}

constexpr unsigned high_of(std::uint64_t word) {
    return static_cast<unsigned>(word >> 32U);
}

/// Pads with zeros. The two usual sizes are copied without a call.
std::uint64_t* write_words(std::uint64_t* to, const Argument& argument) {
    if (argument.size == word_size) {
        std::memcpy(to, argument.address, word_size);
        return to + 1;
    }
    if (argument.size == word_size / 2) {
        std::uint32_t half = 0;
        std::memcpy(&half, argument.address, sizeof half);
        *to = half; // Every host that CUDA supports is little-endian.
        return to + 1;
    }
    to[words_for(argument.size) - 1] = 0;
    std::memcpy(to, argument.address, argument.size);
    return to + words_for(argument.size);
}

/// The first of a sorted list's records that is for this entry or a later one.
auto records_from(auto& records, std::size_t index) {
    return std::partition_point(records.begin(), records.end(), [&](const auto& each) { return each.index < index; });
}

} // namespace

void WorkLog::append(const Work& work) {
    const LaunchConfig& config = work.config;
    const std::size_t start = start_of(size());
    // Room for arguments of a word each, which is checked again only for a larger one.
    std::size_t end = start + leading_words + work.arguments.size();
    make_room(end);
    Word* next = &words_[start];
    *next++ = pair_of(config.grid.x, config.grid.y);
    *next++ = pair_of(config.grid.z, config.block.x);
    *next++ = pair_of(config.block.y, config.block.z);
    *next++ = config.shared_bytes;
    for (const Argument& argument : work.arguments) {
        if (argument.size > word_size) [[unlikely]] {
            const std::ptrdiff_t written = next - words_.data();
            make_room(end += words_for(argument.size) - 1);
            next = words_.data() + written;
        }
        next = write_words(next, argument);
    }
    if (!work.is(Operation::Kind::Kernel) || has_options(config)) [[unlikely]] {
        append_signature(work);
    }
    Entry& entry = entries_.emplace_back();
    entry.operation = &work.operation;
    entry.end = end;
}

[[gnu::noinline]] void WorkLog::append_signature(const Work& work) {
    signatures_.push_back({size(), NodeSignature(work)});
    if (!work.is(Operation::Kind::Kernel)) {
        words_[start_of(size())] = reinterpret_cast<std::uintptr_t>(work.resource);
        for (const Argument& argument : work.arguments) {
            sizes_.push_back({size(), argument.size});
        }
    }
}

void WorkLog::truncate(std::size_t first) noexcept {
    entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(first), entries_.end());
    signatures_.erase(records_from(signatures_, first), signatures_.end());
    sizes_.erase(records_from(sizes_, first), sizes_.end());
    std::erase_if(bodies_, [&](const Body& body) { return body.first > first; });
}

Work WorkLog::work(std::size_t index) {
    arguments_.clear();
    if (is_launch(index)) {
        return launch_at(index);
    }
    const Word* words = &words_[start_of(index)];
    const Word* next = words + leading_words;
    for (auto part = records_from(sizes_, index); part != sizes_.end() && part->index == index; ++part) {
        arguments_.emplace_back(next, part->size, Use{});
        next += words_for(part->size);
    }
    auto* resource = reinterpret_cast<Object*>(words[0]);
    return {*entries_[index].operation, *device_, arguments_, resource, no_geometry, signature(index).fixed_traits};
}

Work WorkLog::launch_at(std::size_t index) {
    if (const auto found = records_from(signatures_, index); found != signatures_.end() && found->index == index) {
        config_ = found->signature.options;
    } else if (has_options(config_)) {
        config_ = {};
    }
    const Word* next = &words_[start_of(index)];
    config_.grid = {low_of(next[0]), high_of(next[0]), low_of(next[1])};
    config_.block = {high_of(next[1]), low_of(next[2]), high_of(next[2])};
    config_.shared_bytes = next[3];
    next += leading_words;

    auto& kernel = static_cast<Kernel&>(*entries_[index].operation);
    for (const ParameterInfo& parameter : kernel.info().parameters) {
        arguments_.emplace_back(next, parameter.size, Use{});
        next += words_for(parameter.size);
    }
    // A checked kernel's ranges follow its declared parameters.
    if (const Word* end = words_.data() + start_of(index + 1); next != end) [[unlikely]] {
        arguments_.emplace_back(next, static_cast<std::size_t>(end - next) * word_size, Use{});
    }
    return launch_of(kernel, config_, arguments_);
}

bool WorkLog::has_sequence_of(const WorkLog& other) const noexcept {
    return entries_ == other.entries_ && signatures_ == other.signatures_ && sizes_ == other.sizes_ &&
           bodies_ == other.bodies_;
}

bool WorkLog::has_shape_of(const WorkLog& other) const {
    bool fits = size() == other.size() && sizes_ == other.sizes_ && bodies_ == other.bodies_;
    for (std::size_t i = 0; fits && i < size(); ++i) {
        fits = !signature(i).conflict_with(other.signature(i), KernelSwap::WithinModule);
    }
    return fits;
}

std::size_t WorkLog::count_reshaped(const WorkLog& other) const noexcept {
    std::size_t count = 0;
    for (std::size_t i = 0; i < std::min(size(), other.size()); ++i) {
        const std::size_t bytes = (is_launch(i) ? leading_words : 1) * word_size;
        count += entries_[i].operation == other.entries_[i].operation &&
                         std::memcmp(&words_[start_of(i)], &other.words_[other.start_of(i)], bytes) != 0
                     ? 1U
                     : 0U;
    }
    return count;
}

NodeSignature WorkLog::signature(std::size_t index) const {
    const auto found = records_from(signatures_, index);
    return found != signatures_.end() && found->index == index ? found->signature
                                                               : NodeSignature({*entries_[index].operation, *device_});
}

} // namespace cubind::detail
