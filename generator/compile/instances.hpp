#pragma once

#include "compile/ptx.hpp"

namespace cubind::generator {

/// The instances of the wanted templates that the PTX defines and no export asked for. They are sorted by
/// their text, which does not depend on the toolkit.
[[nodiscard]] std::vector<FoundInstance> find_instances(const std::vector<Template>& templates, const Ptx& ptx);

/// A guess from a source's text, which decides only what is tried first: does it launch or instantiate a template?
[[nodiscard]] bool seems_to_have_instances(std::string_view source);

} // namespace cubind::generator
