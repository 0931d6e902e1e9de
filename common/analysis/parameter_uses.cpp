// Each register gathers the parameters that its values were computed from, by any instruction, wherever that stands.

#include "common/analysis/parameter_uses.hpp"

#include "common/ptx/access.hpp"

#include <algorithm>
#include <bitset>
#include <map>

namespace cubind::analysis {
namespace {

using bindings::MemoryAccess;

/// Later parameters are left unknown.
using Parameters = std::bitset<128>;
/// Stands for a pointer that was read from memory, which may lead into any argument.
constexpr std::size_t loaded = 127;

/// A bit for each word of a parameter that the code loads, in the order in which they are met.
using Words = std::bitset<128>;
/// Stands for all those that have no bit of their own.
constexpr std::size_t other_words = 127;
/// Stands for a word at an offset that is not constant.
constexpr std::size_t any_word = ~std::size_t{0};

struct Sources {
    /// The value is computed from these in some way.
    Parameters any;
    /// It may be one of these pointers plus an offset.
    Parameters pointers;
    /// It may be the address of one of these parameters, so that a load through it gives that parameter's value.
    Parameters places;
    /// Those of `places` to which an offset may have been added.
    Parameters moved_places;
    /// What `any` says, for each word.
    Words words;

    void add(const Sources& other, bool keeps_pointers) {
        any |= other.any;
        pointers |= keeps_pointers ? other.pointers : Parameters();
        places |= other.places;
        moved_places |= other.moved_places;
        words |= other.words;
    }
    friend bool operator==(const Sources&, const Sources&) = default;
};

class UseFinder {
public:
    explicit UseFinder(const KernelCode& code) : code_(code), registers_(code.register_bits.size()) {}

    std::vector<bindings::ParameterFacts> find() {
        constexpr int most_rounds = 32;
        for (int rounds = 0; spread();) {
            if (++rounds == most_rounds) {
                return {};
            }
        }
        facts_.assign(code_.function.parameters.size(), {MemoryAccess::None});
        for (const ptx::Statement& statement : code_.body.statements) {
            note_uses(statement);
        }
        for (std::size_t i = 0; i < facts_.size(); ++i) {
            if (i >= loaded || ((lost_[i] || written_[loaded]) && !written_[i])) {
                facts_[i].access = MemoryAccess::Unknown;
            } else if (written_[i] || read_[i]) {
                facts_[i].access = written_[i] ? MemoryAccess::Write : MemoryAccess::Read;
            }
            if (i < loaded && !passed_on_[i] && !written_[loaded]) {
                facts_[i].is_only_atomic = updated_[i] && !accessed_plainly_[i];
                if (!stored_other_[i] && stored_f32_[i] != stored_f64_[i]) {
                    facts_[i].stored_float_bits = stored_f32_[i] ? 32 : 64;
                }
            }
        }
        return std::move(facts_);
    }

    /// After `find`.
    [[nodiscard]] std::optional<std::vector<std::size_t>> written_words(std::size_t parameter) const {
        if (parameter >= loaded || written_[loaded] || lost_places_[parameter] || lost_words_[other_words]) {
            return std::nullopt;
        }
        std::vector<std::size_t> words;
        for (const auto& [place, bit] : word_bits_) {
            if (place.first == parameter && lost_words_[bit]) {
                words.push_back(place.second);
            }
        }
        return words.empty() || words.back() != any_word ? std::optional(std::move(words)) : std::nullopt;
    }

private:
    /// The words that a load through this address may give.
    [[nodiscard]] Words words_loaded(const ptx::Statement& load, std::string_view address, const Sources& given) {
        Words words;
        const auto add = [&](std::size_t parameter, std::size_t word) {
            words.set(
                word_bits_.try_emplace({parameter, word}, std::min(word_bits_.size(), other_words)).first->second);
        };
        const std::optional<std::uint64_t> offset = ptx::number_in(ptx::address_in(address).offset);
        const std::size_t bytes = load.bits() * load.lanes() / 8;
        for (std::size_t i = 0; i < code_.function.parameters.size() && i < loaded; ++i) {
            if (!given.places[i]) {
                continue;
            }
            if (!offset || bytes == 0 || given.moved_places[i] || *offset >= code_.function.parameters[i].bytes) {
                add(i, any_word);
                continue;
            }
            for (std::size_t word = *offset / 8; word * 8 < *offset + bytes; ++word) {
                add(i, word);
            }
        }
        return words;
    }

    [[nodiscard]] Sources sources_of(const ptx::Statement& statement, std::string_view operand) const {
        Sources sources;
        const auto add = [&](std::string_view word) {
            if (const auto index = code_.find_register(statement, word.substr(0, word.find('.')))) {
                sources.add(registers_[*index], true);
            } else if (const auto parameter = code_.find_parameter(statement, word); parameter && *parameter < loaded) {
                sources.places.set(*parameter);
            }
        };
        if (std::ranges::all_of(operand, ptx::is_in_name)) {
            add(operand);
        } else {
            std::ranges::for_each(ptx::words_of(operand), add);
        }
        return sources;
    }

    [[nodiscard]] Sources result_of(const ptx::Statement& statement) {
        Sources result;
        for (std::size_t i = 1; i < statement.operands.size(); ++i) {
            const std::string_view operand = statement.operands[i];
            const Sources given = sources_of(statement, operand);
            if (operand.starts_with('[')) {
                result.any |= given.places;
                result.words |= given.places.any() ? words_loaded(statement, operand, given) : Words();
                const bool is_first_word =
                    statement.bits() == 64 && statement.lanes() == 1 && ptx::address_in(operand).offset == "0";
                result.pointers |= is_first_word ? given.places : Parameters();
                result.pointers[loaded] = given.places.none() && statement.bits() >= 64 && !statement.has("f64");
            } else {
                const bool is_copy =
                    statement.is_one_of({"mov", "cvta"}) && std::ranges::all_of(operand, ptx::is_in_name);
                result.moved_places |= is_copy ? Parameters() : given.places;
                result.add(given, statement.is_one_of({"mov", "cvta", "add", "selp"}) ||
                                      (statement.is("sub") && i == 1) || (statement.is("mad") && i == 3));
            }
        }
        return result;
    }

    /// Returns whether any register has gained a source.
    bool spread() {
        bool has_grown = false;
        for (std::size_t i = 0; i < code_.results.size(); ++i) {
            const Sources result = code_.results[i].empty() ? Sources() : result_of(code_.body.statements[i]);
            for (const std::size_t index : code_.results[i]) {
                // A predicate holds too little to make an address of.
                if (const Sources before = registers_[index]; code_.register_bits[index] != 1) {
                    registers_[index].add(result, true);
                    has_grown = has_grown || registers_[index] != before;
                }
            }
        }
        return has_grown;
    }

    void note_texels(const ptx::Statement& statement, std::string_view operand) {
        const ptx::Words words = ptx::words_of(operand);
        const Parameters handles = sources_of(statement, words.empty() ? "" : words.front()).pointers;
        const std::size_t rank = statement.has("1d") ? 1 : (statement.has("2d") ? 2 : (statement.has("3d") ? 3 : 0));
        // A fetch names the type of its result, and then that of its coordinates.
        const auto type = std::ranges::find_if(statement.opcode, ptx::type_bits);
        const bool as_floats =
            statement.is_one_of({"tex", "tld4"}) && type != statement.opcode.end() && type->starts_with('f');
        for (std::size_t i = 0; i < std::min(facts_.size(), handles.size()); ++i) {
            facts_[i].texel_uses |= handles[i] ? bindings::texel_use(rank, as_floats) : std::uint8_t{0};
        }
    }

    /// For `is_only_atomic` and `stored_float_bits`.
    void note_manner(const ptx::Statement& statement, const Sources& given, bool is_address, bool only_reads) {
        if (!is_address) {
            // A float, or any narrow value, holds no pointer.
            const bool may_be_pointer = statement.is("call") || (statement.bits() >= 64 && !statement.has("f64"));
            passed_on_ |= may_be_pointer ? given.any | given.places : Parameters();
            return;
        }
        (statement.is_one_of({"atom", "red"}) ? updated_ : accessed_plainly_) |= given.any;
        if (!only_reads) {
            (statement.has("f32") ? stored_f32_ : (statement.has("f64") ? stored_f64_ : stored_other_)) |= given.any;
        }
    }

    void note_uses(const ptx::Statement& statement) {
        const auto is_address = [](std::string_view operand) { return operand.starts_with('['); };
        if (!statement.is("call") && std::ranges::none_of(statement.operands, is_address)) {
            return;
        }
        const std::optional<ptx::Access> access = ptx::access_of(statement, code_.body);
        const bool has_address = access && !access->address.base.empty();
        const bool only_reads = statement.is_one_of({"ld", "ldu", "tex", "tld4", "suld", "prefetch", "prefetchu"}) ||
                                (has_address && access->kind == ptx::Access::Kind::Read) ||
                                (statement.is("wmma") && statement.has("load"));
        const bool writes = !only_reads && (has_address || statement.is_one_of({"sust", "sured", "wmma"}));
        for (std::size_t i = statement.results().empty() ? 0 : 1; i < statement.operands.size(); ++i) {
            const Sources given = sources_of(statement, statement.operands[i]);
            note_manner(statement, given, is_address(statement.operands[i]), only_reads);
            if (is_address(statement.operands[i]) && only_reads) {
                read_ |= given.any;
                continue;
            }
            // A pointer that is stored or passed on is lost from sight, and so is one that only went into an index.
            lost_ |= given.any | given.places;
            lost_places_ |= given.places;
            lost_words_ |= given.words;
            written_ |= is_address(statement.operands[i]) && writes ? given.pointers : Parameters();
            // A function may write through what it is passed.
            written_[loaded] =
                written_[loaded] || (given.pointers[loaded] && (statement.has("param") || statement.is("call")));
        }
        if (statement.is_one_of({"tex", "tld4", "suld", "sust", "sured"})) {
            note_texels(statement, *std::ranges::find_if(statement.operands, is_address));
        }
    }

    const KernelCode& code_;
    std::vector<Sources> registers_;
    Parameters read_;
    Parameters written_;
    Parameters lost_;
    Parameters lost_places_;
    Words lost_words_;
    /// By parameter and word.
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> word_bits_;
    /// Stored, or given to a function.
    Parameters passed_on_;
    Parameters updated_;
    Parameters accessed_plainly_;
    Parameters stored_f32_;
    Parameters stored_f64_;
    Parameters stored_other_;
    std::vector<bindings::ParameterFacts> facts_;
};

} // namespace

void add_parameter_uses(const KernelCode& code, Facts& facts) {
    UseFinder finder(code);
    facts.parameters = finder.find();
    for (std::size_t i = 0; i < facts.parameters.size(); ++i) {
        facts.written_words.push_back(finder.written_words(i));
    }
}

} // namespace cubind::analysis
