#pragma once

#include "libclang/origins.hpp"
#include "libclang/questions.hpp"
#include "support/files.hpp"

#include <future>

namespace cubind::generator {

/// Parses one source for one architecture as often as its questions need. The source and its headers are read once and
/// saved, and later parses read only the questions that came after.
class SourceParser {
public:
    SourceParser(const Manifest& manifest, const Preprocessing& preprocessing);

    /// The questions that are saved with the source. Reading starts from a copy of these.
    [[nodiscard]] Questions first_questions();

    /// Begins a round of the questions. The result lasts until the next call, or until `finish`.
    [[nodiscard]] const TranslationUnit& parse(Questions& questions);
    /// Of that parse.
    [[nodiscard]] const Origins& origins() const { return *origins_; }

    /// Frees the last parse. If the source may be read again, it is saved first. Both happen on another thread, so that
    /// nvcc need not wait.
    void finish(bool may_read_again);

private:
    void release_unit(bool may_read_again);
    void wait_until_finished();
    void parse_source(const std::string& questions);

    const Manifest& manifest_;
    const Preprocessing& preprocessing_;
    std::vector<std::string> flags_;
    unsigned options_;
    std::unique_ptr<TranslationUnit> unit_;
    std::unique_ptr<Origins> origins_;
    std::optional<ScratchFolder> scratch_;
    /// What makes a parse go on from the saved one. Empty until one is saved.
    std::vector<std::string> saved_flags_;
    Questions first_questions_;
    std::size_t saved_length_ = 0;
    /// Last, so that the others outlive its thread.
    std::future<void> finishing_;
};

} // namespace cubind::generator
