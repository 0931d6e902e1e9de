#pragma once

// What the JSON and the C++ spelling of a manifest share.

#include "manifest/manifest.hpp"

#include <array>

namespace cubind::generator {

/// A list that is kept as it was written, and has one name as a JSON key and as a clause.
struct SettingList {
    std::string_view name;
    std::vector<Setting> Manifest::* member;
};

constexpr std::array<SettingList, 7> setting_lists{{{"exports", &Manifest::exports},
                                                    {"constants", &Manifest::constants},
                                                    {"definitions", &Manifest::definitions},
                                                    {"architectures", &Manifest::architectures},
                                                    {"nvcc_args", &Manifest::nvcc_args},
                                                    {"nvrtc_args", &Manifest::nvrtc_args},
                                                    {"forms", &Manifest::forms}}};

/// A keyword that is on or off.
struct Switch {
    std::string_view name;
    bool Manifest::* member;
};

inline constexpr std::array switches{Switch{"relocatable", &Manifest::relocatable},
                                     Switch{"jit", &Manifest::jit},
                                     Switch{"checked", &Manifest::checked},
                                     Switch{"python", &Manifest::python},
                                     Switch{"torch", &Manifest::torch},
                                     Switch{"host_code", &Manifest::host_code}};

/// Null if no switch has that name.
[[nodiscard]] bool Manifest::* switch_named(std::string_view name);

/// The names that `set_list` and `switch_named` know, after `others`.
[[nodiscard]] std::vector<std::string> with_list_names(std::vector<std::string> others);

/// Sets one of `setting_lists`, "host_headers" or "include_directories". Paths start from `folder`.
void set_list(Manifest& manifest, std::string_view name, const std::vector<Setting>& values, const fs::path& folder);

[[nodiscard]] Input input_file(const Setting& path, const fs::path& folder);

/// Throws `Failure` for a key or a clause that is not among `known`, and suggests the nearest that is.
void check_known(const Setting& word, std::string_view role, const std::vector<std::string>& known);

/// A file's text, without the byte-order mark and carriage returns that an editor or a checkout may have added.
[[nodiscard]] std::string read_plain_text(const fs::path& path);

/// The same for a manifest or a DSL file. Throws `LimitExceeded`, without reading it, for one that is too large.
[[nodiscard]] std::string read_manifest_text(const fs::path& path);

} // namespace cubind::generator
