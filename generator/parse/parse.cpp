#include "parse/parse.hpp"

#include "host_headers/host_macros.hpp"
#include "host_headers/implied_headers.hpp"
#include "kernels/constants.hpp"
#include "kernels/kernel_reader.hpp"
#include "kernels/linked_names.hpp"
#include "kernels/selection.hpp"
#include "kernels/template_reader.hpp"
#include "parse/merge.hpp"
#include "parse/source_parser.hpp"
#include "support/limits.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

/// Reads the source for one architecture.
class ArchitectureReader {
public:
    ArchitectureReader(const Manifest& manifest, const std::vector<Export>& exports, const HostView& host,
                       const Preprocessing& preprocessing, SourceParser& parser, Extras& extras)
        : manifest_(manifest), exports_(exports), host_(host), preprocessing_(preprocessing), parser_(parser),
          extras_(extras), questions_(parser.first_questions()) {}

    Interface read_until_answered() {
        ask_about_instances(exports_, extras_.found(preprocessing_.architecture), questions_);
        while (questions_.round() < limits::parses) {
            const TranslationUnit& unit = parser_.parse(questions_);
            try {
                if (Interface parsed = read(unit); !questions_.has_new_questions()) {
                    // nvcc's output may show instances of these, which another attempt then reads.
                    parser_.finish(std::ranges::any_of(parsed.templates, &Template::is_wanted));
                    return parsed;
                }
            } catch (const LimitExceeded&) {
                throw;
            } catch (const Failure&) {
                if (!questions_.has_new_questions()) {
                    parser_.finish(false);
                    throw;
                }
            }
        }
        throw LimitExceeded(
            source_place(manifest_),
            fmt::format("the types take more than {} parses to read, which is cubind's limit", limits::parses),
            {"pass the most deeply nested ones through void pointers"});
    }

private:
    Interface read(const TranslationUnit& unit) {
        const Origins& origins = parser_.origins();
        const Scan found = scan(unit, origins, questions_);
        check_namespace(found);
        Selection selection = select(found.kernels, exports_, extras_.found(preprocessing_.architecture), questions_,
                                     manifest_.source_index.has_value());
        if (selection.kernels.size() > limits::kernels) {
            throw LimitExceeded(source_place(manifest_),
                                fmt::format("the module has {} kernels, and cubind's limit is {}",
                                            selection.kernels.size(), limits::kernels),
                                {"export fewer, or split the source"});
        }

        Interface interface;
        interface.architectures = {preprocessing_.architecture};
        interface.skipped = std::move(selection.skipped);
        interface.templates = std::move(selection.templates);
        for (const KernelName& kernel : found.kernels) {
            interface.seen_kernels.push_back(kernel.qualified);
        }
        TypeReader types(origins, host_, questions_);
        // First, so that the parse that answers the kernels' questions answers theirs too.
        ConstantReader constants(unit, parse_constants(manifest_.constants), types, origins, questions_);
        constants.read_for_module(interface);
        read_kernels(selection.kernels, types, origins, interface);
        constants.read_for_instances(interface);
        for (const Variable& variable : variables_of(found, interface)) {
            try {
                if (!is_excluded(variable.qualified, exports_)) {
                    interface.globals.push_back(read_global(variable, types, origins, questions_));
                }
            } catch (const Unbindable& obstacle) {
                interface.skipped.push_back(
                    {variable.qualified, fmt::format("the variable {}; {}", obstacle.reason, obstacle.cure)});
            }
        }
        for (const std::string& name : found.variable_templates) {
            if (!is_excluded(name, exports_)) {
                interface.skipped.push_back(
                    {name, "the variable is a template; declare a plain one for each instance that the host needs"});
            }
        }
        interface.declarations = std::move(types.declarations);
        interface.typedefs = std::move(types.typedefs);
        interface.matched_exports = std::move(selection.matched);
        if (manifest_.relocatable) {
            interface.linked_names = read_linked_names(unit, origins, preprocessing_.architecture);
        }
        return interface;
    }

    /// Without relocatable code, nvcc takes a variable that is only declared for one of the source's own. That is what
    /// `extern "C" __constant__ float gain;` asks for. Any other is noted, so that no kernel gets to use it.
    std::vector<Variable> variables_of(const Scan& found, Interface& interface) const {
        std::vector<Variable> variables = found.variables;
        for (const Variable& variable : manifest_.relocatable ? std::vector<Variable>() : found.undefined_variables) {
            if (clang_Cursor_getStorageClass(variable.cursor) != CX_SC_Extern) {
                variables.push_back(variable);
            } else {
                interface.undefined_variables.push_back(
                    {.symbol = take_string(clang_Cursor_getMangling(variable.cursor)),
                     .name = variable.qualified,
                     .architecture = preprocessing_.architecture,
                     .place = place_of(variable.cursor)});
            }
        }
        return variables;
    }

    /// A kernel may fail only because a question has no answer yet. The rest are still read, so that the next parse
    /// answers the questions of them all.
    void read_kernels(std::vector<Selected>& selected, TypeReader& types, const Origins& origins,
                      Interface& interface) {
        std::exception_ptr first_failure;
        for (Selected& each : selected) {
            Kernel& kernel = each.kernel;
            const bool is_instance = each.template_arguments.has_value();
            try {
                read_kernel(kernel, each.declarations, types, origins, questions_);
                if (each.is_overload) {
                    kernel.source_name = kernel.origin + readable_signature(kernel);
                    kernel.address =
                        fmt::format("static_cast<{}>({})", pointer_to(kernel, types.declarations), kernel.address);
                }
                if (each.template_arguments) {
                    add_instance(each, *each.template_arguments, types);
                }
                if (const std::optional<std::string> failure =
                        kernel.is_named_by_export ? std::nullopt : extras_.admit(kernel)) {
                    skip_kernel(kernel, is_instance, *failure, interface);
                } else {
                    interface.kernels.push_back(std::move(kernel));
                }
            } catch (const Failure& failure) {
                // nvcc would be slow over a source that is past a limit, so that is a refusal.
                const bool is_past_limit = dynamic_cast<const LimitExceeded*>(&failure) != nullptr;
                if (kernel.is_optional || (!kernel.is_named_by_export && !is_past_limit)) {
                    skip_kernel(kernel, is_instance, failure.what(), interface);
                } else if (!first_failure) {
                    first_failure = std::current_exception();
                }
            }
        }
        if (first_failure) {
            std::rethrow_exception(first_failure);
        }
    }

    /// A kernel that has a name to itself can do without being a member template, so there that too is an extra.
    void add_instance(Selected& selected, const std::vector<std::string>& arguments, TypeReader& types) {
        Kernel& kernel = selected.kernel;
        try {
            if (!kernel.has_forms || extras_.admit_instance_data()) {
                kernel.instance = read_instance(kernel, selected.declarations.back(), arguments, types, questions_);
            }
        } catch (const Failure&) {
            if (!kernel.has_forms) {
                throw;
            }
        }
    }

    void check_namespace(const Scan& found) const {
        const auto& [path, place] = manifest_.cpp_namespace;
        if (const std::string outermost(split(path, "::").front()); found.library_names.contains(outermost)) {
            throw Failure(place,
                          fmt::format("'{}' cannot be the module's namespace, since the C library has taken that name",
                                      outermost),
                          {"choose another with NAMESPACE"});
        }
    }

    const Manifest& manifest_;
    const std::vector<Export>& exports_;
    const HostView& host_;
    const Preprocessing& preprocessing_;
    SourceParser& parser_;
    Extras& extras_;
    Questions questions_;
};

[[noreturn]] void refuse_export(const Manifest& manifest, const Export& entry,
                                const std::vector<std::string>& kernels) {
    const std::vector<std::string> names = nearest(entry.name, kernels);
    throw Failure(
        entry.written.place.file.empty() ? source_place(manifest) : entry.written.place,
        fmt::format("the export '{}' names no kernel", entry.written.value),
        {names.empty() ? "the source has no __global__ function" : "the nearest names are " + join(names, ", ")});
}

} // namespace

Place source_place(const Manifest& manifest) {
    const Input& source = manifest.sources.front();
    return source.text ? source.place : Place{source.path.string()};
}

Parser::Parser(const Manifest& manifest, const std::vector<Preprocessing>& architectures)
    : manifest_(manifest), architectures_(architectures) {
    for (const Preprocessing& preprocessing : architectures_) {
        sources_.push_back(std::make_unique<SourceParser>(manifest, preprocessing));
    }
}

Parser::~Parser() = default;

Interface Parser::parse(Extras& extras) {
    const std::vector<Export> exports = parse_exports(manifest_.exports);
    const HostView host(manifest_);
    std::vector<Interface> parts(architectures_.size());
    in_parallel(parts.size(), [&](std::size_t i) {
        parts[i] =
            ArchitectureReader(manifest_, exports, host, architectures_[i], *sources_[i], extras).read_until_answered();
    });

    Interface interface;
    interface.module = manifest_.name.value;
    interface.cpp_namespace = manifest_.cpp_namespace.value;
    interface.forms = choose_forms(manifest_.forms);
    for (const Input& header : manifest_.host_headers) {
        interface.host_headers.push_back(header.name);
    }
    interface.implied_headers = implied_headers(host);
    interface.host_definitions = host_definitions(manifest_);
    interface.matched_exports.resize(exports.size());
    for (Interface& part : parts) {
        merge(interface, std::move(part));
    }
    return interface;
}

void check_names_are_found(const Manifest& manifest, const Interface& interface) {
    const std::vector<Export> exports = parse_exports(manifest.exports);
    for (std::size_t i = 0; i < exports.size(); ++i) {
        if (!interface.matched_exports[i]) {
            refuse_export(manifest, exports[i], interface.seen_kernels);
        }
    }
    check_constants_found(parse_constants(manifest.constants), interface, manifest.defers_instances,
                          source_place(manifest));
}

} // namespace cubind::generator
