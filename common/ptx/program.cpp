#include "common/ptx/program.hpp"

#include "common/text.hpp"

#include <set>

namespace cubind::ptx {
namespace {

/// Every other character keeps its place.
std::string with_blank_comments(std::string_view ptx) {
    std::string text(ptx);
    for (Cursor cursor(ptx); !cursor.rest().empty();) {
        cursor.take_through("/");
        const std::string_view rest = cursor.rest();
        if (rest.starts_with('/') || rest.starts_with('*')) {
            const std::size_t end = std::min(rest.starts_with('/') ? rest.find('\n') : rest.find("*/", 1), rest.size());
            const std::size_t length = cursor.take(end + (rest.starts_with('*') ? 2 : 0)).size() + 1;
            text.replace(ptx.size() - rest.size() - 1, length, length, ' ');
        }
    }
    return text;
}

/// The values of a directive that has no semicolon, such as ".target sm_90, debug".
Words take_directive(Cursor& cursor) {
    constexpr std::string_view blanks = " \t\r\n";
    Words values;
    cursor.take_through(blanks);
    do {
        cursor.take(cursor.rest().starts_with(',') ? 1 : 0);
        cursor.skip_blanks();
        values.push_back(cursor.take(cursor.rest().find_first_of(", \t\r\n")));
    } while (cursor.skip_blanks() && cursor.rest().starts_with(','));
    return values;
}

/// From ".func (.param .b32 result) name(parameters)": the first name outside parentheses.
std::string_view name_of_function(std::string_view header) {
    for (const std::string_view piece : common::split(header, ")")) {
        for (const std::string_view word : words_of(piece.substr(0, piece.find('(')))) {
            if (word.front() != '.') {
                return word;
            }
        }
    }
    return {};
}

} // namespace

common::KernelHeader DefinedFunction::kernel_header() const {
    const Words words = words_of(header.substr(header.find(')') + 1));
    const auto directive = [&](std::string_view name) -> std::optional<common::KernelHeader::Extent> {
        auto word = std::ranges::find(words, name);
        if (word == words.end()) {
            return std::nullopt;
        }
        common::KernelHeader::Extent numbers{1, 1, 1};
        for (unsigned& number : numbers) {
            ++word;
            if (word == words.end() || word->starts_with('.')) {
                break;
            }
            number = static_cast<unsigned>(number_in(*word).value_or(1));
        }
        return numbers;
    };
    common::KernelHeader declared{.largest_block = directive(".maxntid"),
                                  .min_blocks = directive(".minnctapersm").value_or(common::KernelHeader::Extent{})[0],
                                  .required_block = directive(".reqntid"),
                                  .required_cluster = directive(".reqnctapercluster"),
                                  .grid_counts_clusters = directive(".blocksareclusters").has_value()};
    for (const Variable& parameter : parameters) {
        declared.parameter_sizes.push_back(parameter.bytes);
    }
    return declared;
}

Program::Program(std::string_view text) : text_(with_blank_comments(text)) {
    for (Cursor cursor(text_); cursor.skip_blanks();) {
        if (cursor.is_at(".file")) {
            read_file_directive(cursor.take_through("\n"));
        } else if (cursor.is_at(".version")) {
            version = take_directive(cursor).front();
        } else if (cursor.is_at(".target")) {
            target = take_directive(cursor);
        } else if (cursor.is_at(".address_size")) {
            take_directive(cursor);
        } else {
            read_definition(cursor);
        }
    }
}

void Program::read_file_directive(std::string_view line) {
    const Words words = words_of(line);
    if (const std::size_t open = line.find('"'); words.size() > 1 && open < line.rfind('"')) {
        files[words[1]] = line.substr(open + 1, line.rfind('"') - open - 1);
    }
}

void Program::read_definition(Cursor& cursor) {
    const std::string_view start = cursor.rest();
    const auto so_far = [&] { return start.substr(0, start.size() - cursor.rest().size()); };
    cursor.take_through(";{=");
    // A pragma between a kernel's parameters and its body has a semicolon of its own.
    while (so_far().ends_with("\";") && !start.starts_with(".pragma") && !cursor.rest().empty()) {
        cursor.take_through(";{");
    }
    if (so_far().ends_with('{')) {
        read_function(so_far(), cursor);
        return;
    }
    if (so_far().ends_with('=')) {
        cursor.take_through(";");
    }
    is_cut_short = !so_far().ends_with(';');
    const std::vector<Variable> declared = variables_in(so_far());
    for (const Variable& variable : declared) {
        variables.insert_or_assign(variable.name, variable);
    }
    if (start.starts_with(".extern")) {
        external_symbols.push_back(declared.empty() ? name_of_function(so_far()) : declared.front().name);
    }
}

/// `opening` ends with the body's first brace.
void Program::read_function(std::string_view opening, Cursor& cursor) {
    const char* const brace = &opening.back();
    for (int depth = 1; depth > 0;) {
        const std::string_view piece = cursor.take_through("{}");
        if (!piece.ends_with('{') && !piece.ends_with('}')) {
            is_cut_short = true;
            return;
        }
        depth += piece.ends_with('{') ? 1 : -1;
    }
    const std::string_view header = common::trim({opening.begin(), brace});
    const Words leading = words_of(header.substr(0, header.find('(')));
    DefinedFunction function{
        name_of_function(header), common::contains(leading, ".entry"), header, {brace, cursor.rest().begin()}};
    if (function.symbol.empty() || (!function.is_kernel && !common::contains(leading, ".func"))) {
        return; // A section of debug information.
    }
    if (const std::size_t open = header.find('('); function.is_kernel && open < header.find(')')) {
        for (const std::string_view each : operands_in(header.substr(open + 1, header.find(')') - open - 1))) {
            std::ranges::copy(variables_in(each), std::back_inserter(function.parameters));
        }
    }
    function_index_[function.symbol] = functions.size();
    has_device_functions_ = has_device_functions_ || !function.is_kernel;
    functions.push_back(std::move(function));
}

int Program::tier() const {
    const std::string_view name = target.empty() ? "" : target.front();
    const std::size_t digits = std::min(name.find_first_of("0123456789"), name.size());
    const std::string_view number = name.substr(digits, name.find_first_not_of("0123456789", digits) - digits);
    return static_cast<int>(number_in(number).value_or(0));
}

const DefinedFunction* Program::find_function(std::string_view symbol) const {
    const auto found = function_index_.find(symbol);
    return found != function_index_.end() ? &functions[found->second] : nullptr;
}

std::vector<const DefinedFunction*> Program::functions_named_by(const DefinedFunction& caller) const {
    std::vector<const DefinedFunction*> found{&caller};
    if (has_device_functions_) {
        std::set<const DefinedFunction*> seen{&caller};
        for (std::size_t i = 0; i < found.size(); ++i) {
            for (const std::string_view word : words_of(found[i]->body)) {
                const DefinedFunction* named = word.starts_with('%') ? nullptr : find_function(word);
                if (named != nullptr && !named->is_kernel && seen.insert(named).second) {
                    found.push_back(named);
                }
            }
        }
    }
    return {found.begin() + 1, found.end()};
}

const Variable* Program::find_variable(std::string_view name) const {
    const auto found = variables.find(name);
    return found != variables.end() ? &found->second : nullptr;
}

} // namespace cubind::ptx
