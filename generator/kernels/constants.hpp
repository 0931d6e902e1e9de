#pragma once

#include "interface/interface.hpp"
#include "manifest/export.hpp"
#include "types/type_reader.hpp"

namespace cubind::generator {

/// Reads the numbers that the entries of `CONSTANTS` name or match. The unit must have been parsed with its macros.
class ConstantReader {
public:
    ConstantReader(const TranslationUnit& unit, std::vector<Export> entries, TypeReader& types, const Origins& origins,
                   Questions& questions);

    /// Adds the constants that belong to no kernel.
    void read_for_module(Interface& interface);
    /// Adds the static members of each bound instance's traits. Those are the classes among its template arguments, and
    /// those that an entry such as "Tile<T, N>::kBytes" makes from them.
    void read_for_instances(Interface& interface);

private:
    /// Something that may turn out to be a number.
    struct Candidate {
        std::string qualified;
        Place place;
    };

    /// A class whose members an entry asks for.
    struct Traits {
        /// As the entry or the kernel's template calls it.
        std::string label;
        /// As code at the end of the source can spell it.
        std::string type;
    };

    void collect(CXCursor parent, const std::string& prefix);
    void collect_members(CXCursor parent, const std::string& class_name);
    [[nodiscard]] std::vector<Traits> traits_of(const Export& entry, const Kernel& kernel, const Template& of) const;
    [[nodiscard]] std::vector<Constant> read_members(const Export& entry, const Traits& traits);
    [[nodiscard]] std::optional<Constant> read_constant(const Candidate& candidate);

    std::vector<Export> entries_;
    TypeReader& types_;
    const Origins& origins_;
    Questions& questions_;
    std::vector<Candidate> declared_;
    /// The static members and enumerators of the source's classes and class templates, by the class's plain name.
    std::map<std::string, std::set<std::string>> members_;
};

/// Throws `Failure` for an entry that gave no constant on any architecture. With `defers_instances`, one may wait for
/// an instance that is bound later.
void check_constants_found(const std::vector<Export>& entries, const Interface& interface, bool defers_instances,
                           const Place& source);

} // namespace cubind::generator
