#include "compile/host_bodies.hpp"

#include <algorithm>
#include <initializer_list>

namespace cubind::generator {
namespace {

/// What takes a body's place puts this into the PTX.
constexpr std::string_view left_out_body = "cubind_left_out_body";

bool is_one_of(std::string_view token, std::initializer_list<std::string_view> choices) {
    return std::ranges::find(choices, token) != choices.end();
}

bool is_word_letter(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
           letter == '_' || static_cast<unsigned char>(letter) >= 0x80;
}

/// Splits preprocessed text into words, literals and single characters of punctuation.
class PreprocessedTokens {
public:
    explicit PreprocessedTokens(std::string_view text) : text_(text) {}

    /// Empty at the end.
    std::string_view next() {
        skip_space_and_directives();
        const std::size_t start = at_;
        if (at_ < text_.size() && is_word_letter(text_[at_])) {
            // A number may have quotes between its digits.
            const bool is_number = text_[at_] >= '0' && text_[at_] <= '9';
            while (at_ < text_.size() && (is_word_letter(text_[at_]) || (is_number && text_[at_] == '\''))) {
                ++at_;
            }
            if (text_[at_ - 1] == 'R' && text_.substr(at_).starts_with('"') &&
                is_one_of(text_.substr(start, at_ - start), {"R", "LR", "uR", "UR", "u8R"})) {
                skip_past(")" + std::string(text_.substr(at_ + 1, text_.find('(', at_) - at_ - 1)) + '"');
            }
        } else if (at_ < text_.size()) {
            if (const char first = text_[at_++]; first == '"' || first == '\'') {
                while (at_ < text_.size() && text_[at_] != first) {
                    at_ += text_[at_] == '\\' ? 2U : 1U;
                }
                at_ = std::min(at_ + 1, text_.size());
            }
        }
        return text_.substr(start, at_ - start);
    }

    [[nodiscard]] std::string_view peek() const { return PreprocessedTokens(*this).next(); }
    /// Just after the last token.
    [[nodiscard]] std::size_t position() const { return at_; }
    [[nodiscard]] bool is_in_system_header() const { return is_in_system_header_; }

private:
    void skip_past(const std::string& end) {
        const std::size_t found = text_.find(end, at_);
        at_ = found == std::string_view::npos ? text_.size() : found + end.size();
    }

    void skip_space_and_directives() {
        while (at_ < text_.size() && (text_[at_] == '#' || static_cast<unsigned char>(text_[at_]) <= ' ')) {
            if (text_[at_++] == '#') {
                const std::string_view line = text_.substr(at_, text_.find('\n', at_) - at_);
                at_ += line.size();
                // A line marker is a number, a file's name and flags, of which 3 stands for a system header.
                if (line.starts_with(' ') && line.find('"') != std::string_view::npos) {
                    is_in_system_header_ = line.find('3', line.rfind('"')) != std::string_view::npos;
                }
            }
        }
    }

    std::string_view text_;
    std::size_t at_ = 0;
    bool is_in_system_header_ = false;
};

/// What the tokens of one declaration have shown so far.
struct DeclarationSoFar {
    bool is_template = false;
    bool is_kernel = false;
    /// Device code or a constant expression may need what is between its braces.
    bool is_needed = false;
    /// Its braces hold more declarations.
    bool is_scope = false;
    bool is_operator = false;
    bool has_parentheses = false;
    /// A macro of a system header can put single tokens of that header into any file, so all of them must be.
    bool is_in_system_header = true;
    std::string_view last_token{};

    void add(std::string_view token) {
        is_template = is_template || token == "template";
        is_operator = is_operator || token == "operator";
        is_needed = is_needed || is_one_of(token, {"constexpr", "consteval", "auto", "enum", "requires", "try"}) ||
                    (token == "=" && !is_operator);
        is_scope = is_scope || is_one_of(token, {"namespace", "struct", "class", "union"});
        last_token = token;
    }

    /// Of a token inside parentheses, where the attributes are.
    void add_inner(std::string_view token) {
        is_kernel = is_kernel || token == "global";
        is_needed = is_needed || is_kernel || token == "auto" || (token == "device" && is_attribute());
    }

    [[nodiscard]] bool is_attribute() const { return last_token == "__attribute__"; }
    [[nodiscard]] bool opens_scope() const { return is_scope || last_token.starts_with('"'); }
    [[nodiscard]] bool opens_body() const {
        return has_parentheses && is_one_of(last_token, {")", "}", "&", "const", "noexcept", "override", "final"});
    }
};

class BodyRemover {
public:
    explicit BodyRemover(std::string_view text) : text_(text), tokens_(text) {}

    std::string run() {
        for (std::string_view token = tokens_.next(); !token.empty(); token = tokens_.next()) {
            if (declaration_.is_template && declaration_.is_kernel) {
                break;
            }
            declaration_.is_in_system_header = declaration_.is_in_system_header && tokens_.is_in_system_header();
            if (token == ";" || token == "}") {
                declaration_ = {};
            } else if (token == "(") {
                skip_parentheses();
            } else if (token == "{") {
                read_braces();
            } else {
                declaration_.add(token);
            }
        }
        return std::move(result_.append(text_.substr(copied_)));
    }

private:
    void skip_parentheses() {
        for (int depth = 1; depth > 0;) {
            const std::string_view token = tokens_.next();
            depth += token == "(" ? 1 : token == ")" || token.empty() ? -1 : 0;
            if (declaration_.is_attribute() || token == "auto") {
                declaration_.add_inner(token);
            }
        }
        declaration_.has_parentheses = true;
        declaration_.last_token = ")";
    }

    void read_braces() {
        const bool is_kept = declaration_.is_template || declaration_.is_needed;
        if (!is_kept && declaration_.opens_scope()) {
            declaration_ = {};
            return;
        }
        const std::size_t start = tokens_.position();
        for (int depth = 1; depth > 0;) {
            const std::string_view token = tokens_.next();
            depth += token == "{" ? 1 : token == "}" || token.empty() ? -1 : 0;
        }
        if (!is_kept && declaration_.opens_body() && declaration_.is_in_system_header) {
            leave_out(start, tokens_.position() - 1);
        }
        // Braces may also have held a constructor's initializer, or a value in a template's arguments.
        if (is_one_of(tokens_.peek(), {",", "{", ".", ">", "&", "|"})) {
            declaration_.last_token = "}";
        } else {
            declaration_ = {};
        }
    }

    /// Keeps the ends of lines, and the directives.
    void leave_out(std::size_t start, std::size_t end) {
        result_.append(text_.substr(copied_, start - copied_));
        result_.append("for (;;) __asm__ volatile(\"// ").append(left_out_body).append("\");");
        for (std::size_t at = text_.find('\n', start); at < end; at = text_.find('\n', at + 1)) {
            const bool is_marker = text_.substr(at + 1).starts_with("# ");
            result_.append(text_.substr(at, is_marker ? text_.find('\n', at + 1) - at : 1));
        }
        copied_ = end;
    }

    std::string_view text_;
    PreprocessedTokens tokens_;
    DeclarationSoFar declaration_;
    std::string result_;
    std::size_t copied_ = 0;
};

} // namespace

std::string without_host_bodies(std::string_view preprocessed) {
    return BodyRemover(preprocessed).run();
}

bool uses_left_out_body(std::string_view ptx) {
    return ptx.find(left_out_body) != std::string_view::npos;
}

bool is_users_error(std::string_view log, std::string_view preprocessed) {
    const std::size_t error = log.find("): error");
    if (error == std::string_view::npos) {
        return false;
    }
    const std::size_t start = log.rfind('\n', error) + 1;
    const std::string file(log.substr(start, log.rfind('(', error) - start));
    // The line marker with which a system header starts.
    return preprocessed.find('"' + file + "\" 1 3") == std::string_view::npos;
}

} // namespace cubind::generator
