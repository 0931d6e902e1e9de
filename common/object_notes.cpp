// The text is a heading and then numbers, each followed by a space. A string is its length and its bytes, and a list is
// its length and its items.

#include "common/object_notes.hpp"

#include <algorithm>
#include <charconv>

namespace cubind::common {
namespace {

constexpr std::string_view notes_heading = "cubind notes 1\n";

struct NotesWriter {
    void number(std::int64_t value) { text += std::to_string(value) + " "; }
    void length(std::size_t& size) { number(static_cast<std::int64_t>(size)); }
    void bytes(const std::string& value) { text += value; }

    std::string text{notes_heading};
};

struct NotesReader {
    void number(std::int64_t& value) {
        const std::size_t end = rest.find(' ');
        is_sound = is_sound && end != std::string_view::npos &&
                   std::from_chars(&rest.front(), &rest[end], value).ptr == &rest[end];
        rest.remove_prefix(is_sound ? end + 1 : rest.size());
    }
    void length(std::size_t& size) {
        std::int64_t value = 0;
        number(value);
        is_sound = is_sound && static_cast<std::size_t>(value) <= rest.size();
        size = is_sound ? static_cast<std::size_t>(value) : 0;
    }
    void bytes(std::string& value) {
        value = rest.substr(0, value.size());
        rest.remove_prefix(value.size());
    }

    std::string_view rest;
    bool is_sound = true;
};

/// Writes or reads the value, so that the two cannot disagree on the order.
template <class Archive, class T>
void transfer(Archive& archive, T& value) {
    const auto each = [&](auto&... members) { (transfer(archive, members), ...); };
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        auto number = static_cast<std::int64_t>(value);
        archive.number(number);
        value = static_cast<T>(number);
    } else if constexpr (requires { value.resize(0); }) {
        std::size_t size = value.size();
        archive.length(size);
        value.resize(size);
        if constexpr (std::is_same_v<T, std::string>) {
            archive.bytes(value);
        } else {
            std::for_each(value.begin(), value.end(), each);
        }
    } else if constexpr (std::is_same_v<T, ImageNotes>) {
        each(value.signature, value.tier, value.plan, value.kernels, value.recurses);
    } else if constexpr (std::is_same_v<T, KernelNotes>) {
        analysis::Facts& facts = value.facts;
        each(value.symbol, value.parameters);
        each(facts.waits, facts.uses_variables, facts.parameters, facts.steps, facts.reaches);
        for (bindings::Reach& reach : facts.reaches) {
            std::string array = reach.array;
            each(array);
            reach.array = facts.keep(std::move(array));
        }
    } else if constexpr (std::is_same_v<T, ParameterNotes>) {
        each(value.size, value.name, value.type, value.is_pointer, value.is_const, value.element_size, value.fields);
    } else if constexpr (std::is_same_v<T, FieldNotes>) {
        each(value.path, value.offset, value.element_size);
    } else {
        std::apply(each, analysis::numbers_of(value));
    }
}

} // namespace

std::string write_notes(std::vector<ImageNotes> images) {
    NotesWriter writer;
    transfer(writer, images);
    return std::move(writer.text);
}

std::optional<std::vector<ImageNotes>> read_notes(std::string_view text) {
    if (!text.starts_with(notes_heading)) {
        return std::nullopt;
    }
    NotesReader reader{text.substr(notes_heading.size())};
    std::vector<ImageNotes> images;
    transfer(reader, images);
    return reader.is_sound && reader.rest.empty() ? std::optional(std::move(images)) : std::nullopt;
}

} // namespace cubind::common
