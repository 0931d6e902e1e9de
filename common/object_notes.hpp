#pragma once

// What an object file from `cubind instrument` tells the runtime about its kernels. It has no bindings to do that.

#include "common/analysis/facts.hpp"

#include <optional>

namespace cubind::common {

/// These two are as `FieldInfo` and `ParameterInfo`. Only `size` is sure to be known.
struct FieldNotes {
    std::string path{};
    std::size_t offset = 0;
    std::size_t element_size = 0;
};
struct ParameterNotes {
    std::size_t size = 0;
    std::string name{};
    /// Of what it points to, if it is a pointer.
    std::string type{};
    bool is_pointer = false;
    bool is_const = false;
    std::size_t element_size = 0;
    std::vector<FieldNotes> fields{};
};

struct KernelNotes {
    std::string symbol{};
    std::vector<ParameterNotes> parameters{};
    analysis::Facts facts{};
};

/// Of the code that was made from one file of PTX.
struct ImageNotes {
    /// The symbol of an empty kernel that only this code has. It shows which image the CUDA runtime has loaded.
    std::string signature{};
    int tier = 0;
    /// As in `src/check/plan.hpp`.
    std::string plan{};
    std::vector<KernelNotes> kernels{};
    /// One of its functions may call itself, so the driver cannot know how much stack it needs.
    bool recurses = false;
};

[[nodiscard]] std::string write_notes(std::vector<ImageNotes> images);

/// Nothing if the text is damaged, or of another format.
[[nodiscard]] std::optional<std::vector<ImageNotes>> read_notes(std::string_view text);

} // namespace cubind::common
