#include "parse/source_parser.hpp"

#include "libclang/rejected_bodies.hpp"
#include "parse/prelude.hpp"

#include <fmt/core.h>

namespace cubind::generator {

SourceParser::SourceParser(const Manifest& manifest, const Preprocessing& preprocessing)
    // The host compiler's own headers, so that the result does not depend on which libclang reads them.
    : manifest_(manifest), preprocessing_(preprocessing), flags_{"-nostdinc", "-std=gnu++17"},
      options_(manifest.host_headers.empty() && manifest.constants.empty()
                   ? CXTranslationUnit_None
                   : CXTranslationUnit_DetailedPreprocessingRecord) {
    flags_.insert(flags_.end(), preprocessing.flags.begin(), preprocessing.flags.end());
    for (const auto* folders : {&preprocessing.toolkit_directories, &preprocessing.system_directories}) {
        for (const fs::path& folder : *folders) {
            flags_.insert(flags_.end(), {"-isystem", folder.string()});
        }
    }
}

Questions SourceParser::first_questions() {
    wait_until_finished();
    return saved_flags_.empty() ? Questions() : first_questions_;
}

const TranslationUnit& SourceParser::parse(Questions& questions) {
    wait_until_finished();
    release_unit(true);
    if (saved_flags_.empty()) {
        first_questions_ = questions;
        parse_source(questions.begin_round());
    } else {
        unit_ =
            std::make_unique<TranslationUnit>(fmt::format("{}later.cpp", question_file_stem),
                                              questions.begin_round().substr(saved_length_), saved_flags_, options_);
        origins_->forget_handles();
    }
    return *unit_;
}

void SourceParser::parse_source(const std::string& questions) {
    std::string text(prelude);
    for (const std::string& include : preprocessing_.includes) {
        text += fmt::format("#include \"{}\"\n", include);
    }
    text.append(type_helpers).append(questions);
    saved_length_ = questions.size();
    const auto parse_with = [&](const std::map<std::string, std::string>& edited) {
        unit_.reset();
        unit_ = std::make_unique<TranslationUnit>(fmt::format("{}first.cpp", question_file_stem), text, flags_,
                                                  options_, edited);
        origins_ = std::make_unique<Origins>(*unit_, preprocessing_, manifest_.host_headers);
    };
    parse_with({});
    if (const auto edited = without_rejected_bodies(*unit_, *origins_); !edited.empty()) {
        parse_with(edited);
    }
}

void SourceParser::finish(bool may_read_again) {
    finishing_ = std::async(std::launch::async, [this, may_read_again] { release_unit(may_read_again); });
}

void SourceParser::wait_until_finished() {
    if (finishing_.valid()) {
        finishing_.get();
    }
}

void SourceParser::release_unit(bool may_read_again) {
    if (unit_ && may_read_again && saved_flags_.empty()) {
        saved_flags_ = unit_->save(scratch_.emplace().path() / "source.pch");
        saved_flags_.insert(saved_flags_.end(), saved_flags_.empty() ? flags_.end() : flags_.begin(), flags_.end());
    }
    unit_.reset();
}

} // namespace cubind::generator
