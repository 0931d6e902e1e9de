#include "link/images.hpp"

#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <span>

namespace cubind::generator {
namespace {

/// All of one architecture's image but its code.
Image without_code(const std::vector<Unit>& units, std::size_t architecture) {
    Image whole = units.front().images[architecture];
    whole.ptx.clear();
    whole.cubin.clear();
    for (const Unit& unit : std::span(units).subspan(1)) {
        const Image& part = unit.images[architecture];
        whole.check_plan += part.check_plan;
        for (std::size_t i = 0; i < part.symbols.size(); ++i) {
            if (const std::string& symbol = part.symbols[i]; !symbol.empty()) {
                whole.symbols[i] = symbol;
                if (i < part.facts.size()) {
                    whole.facts[i] = part.facts[i];
                }
                if (const auto used = part.resources.find(symbol); used != part.resources.end()) {
                    whole.resources[symbol] = used->second;
                }
            }
        }
    }
    return whole;
}

std::string object_name(std::size_t unit) {
    return fmt::format("source_{}.o", unit);
}

/// Turns nvlink's messages, which name symbols and object files, into ones that name the source's own.
class LinkLog {
public:
    LinkLog(const std::vector<Unit>& units, std::string architecture)
        : units_(units), architecture_(std::move(architecture)) {}

    [[nodiscard]] std::string explain(std::string_view line) const {
        const std::size_t colon = line.find(" : ");
        const std::string_view heading = trim(line.substr(0, colon));
        const std::string_view message = colon == std::string_view::npos ? line : line.substr(colon + 3);
        if (heading.ends_with("info") || message.starts_with("merge_elf failed") || trim(line).empty()) {
            return {};
        }
        // Every second piece is what stood in quotes: the symbol, and then object files.
        const std::vector<std::string_view> pieces = split(message, "'");
        const std::string symbol(pieces.size() > 1 ? pieces[1] : "");
        const std::vector<const Unit*> named = units_in(message);
        if (message.starts_with("Undefined reference to") && !named.empty()) {
            const Place place = place_of(symbol, *named.front());
            return diagnostic(place, "error",
                              fmt::format("'{}' is used by {}, and no source defines it for architecture {}",
                                          readable_symbol(symbol), name_of(*named.front()), architecture_)) +
                   diagnostic(place, "note",
                              "add the file that defines it to SOURCES, and do not make it static there; or link its "
                              "library");
        }
        if (message.starts_with("Multiple definition of") && named.size() == 2) {
            const Place place = place_of(symbol, *named.back());
            return diagnostic(place, "error",
                              fmt::format("'{}' is defined by both {} and {}", readable_symbol(symbol),
                                          name_of(*named.front()), name_of(*named.back()))) +
                   diagnostic(place_of(symbol, *named.front()), "note", "the first definition is here") +
                   diagnostic(place, "note", "define it in one source, or make it static or inline");
        }
        std::string text(message);
        for (std::size_t unit = 0; unit < units_.size(); ++unit) {
            for (const std::string_view piece : pieces) {
                text =
                    piece.ends_with("/" + object_name(unit)) ? replace_all(text, piece, name_of(units_[unit])) : text;
            }
        }
        return diagnostic(place_of(symbol, named.empty() ? units_.front() : *named.back()),
                          heading.ends_with("warning") ? "warning" : "error",
                          fmt::format("nvlink, for architecture {}: {}", architecture_, text));
    }

private:
    /// In the order of the module's sources.
    [[nodiscard]] std::vector<const Unit*> units_in(std::string_view message) const {
        std::vector<const Unit*> named;
        for (std::size_t unit = 0; unit < units_.size(); ++unit) {
            if (message.find("/" + object_name(unit)) != std::string_view::npos) {
                named.push_back(&units_[unit]);
            }
        }
        return named;
    }

    /// Its last declaration there, which is its definition if the source has one.
    [[nodiscard]] static Place place_of(const std::string& symbol, const Unit& unit) {
        const std::vector<LinkedName>& names = unit.interface.linked_names;
        const auto found =
            std::find_if(names.rbegin(), names.rend(), [&](const LinkedName& name) { return name.symbol == symbol; });
        return found != names.rend() ? found->place : unit.place;
    }

    const std::vector<Unit>& units_;
    std::string architecture_;
};

/// Returns nvlink's warnings.
std::string link_image(Image& image, const std::vector<Unit>& units, std::size_t index, const Nvcc& nvcc,
                       const fs::path& folder) {
    const std::string& architecture = image.architecture.name;
    std::vector<fs::path> objects;
    for (const Unit& unit : units) {
        objects.push_back(folder / architecture / object_name(objects.size()));
        write_file(objects.back(), unit.images[index].cubin);
    }
    const fs::path cubin = folder / architecture / "linked.cubin";
    const Outcome outcome = nvcc.link(objects, architecture, cubin);
    const LinkLog log(units, architecture);
    std::string messages;
    for (const std::string_view line : split(outcome.output, "\n")) {
        messages += log.explain(line);
    }
    if (!outcome.succeeded) {
        throw Failure(messages.empty() ? diagnostic({}, "error", "nvlink failed for architecture " + architecture)
                                       : messages);
    }
    image.cubin = read_file(cubin);
    // The driver takes PTX only as a whole program.
    image.architecture = {architecture, true, false};
    read_linked_resources(outcome.output, image.resources);
    // Only the linker sees a recursion that runs through several sources.
    for (std::size_t i = 0; i < image.facts.size(); ++i) {
        if (outcome.output.find("'" + image.symbols[i] + "' cannot be statically determined") != std::string::npos) {
            image.facts[i].has_unbounded_stack = true;
        }
    }
    return messages;
}

std::string as_part(const std::string& symbols, const std::string& code) {
    constexpr std::size_t alignment = 16;
    std::string part = fmt::format("cubind part 1 {}\n{}", code.size(), symbols);
    part.append(alignment - part.size() % alignment, '\0').append(code);
    return part.append(alignment - part.size() % alignment, '\0');
}

} // namespace

std::vector<Image> link_images(const std::vector<Unit>& units, const Nvcc& nvcc, const fs::path& folder,
                               std::string& warnings) {
    std::vector<Image> images(units.front().images.size());
    std::vector<std::string> messages(images.size());
    in_parallel(images.size(), [&](std::size_t i) {
        images[i] = without_code(units, i);
        messages[i] = link_image(images[i], units, i, nvcc, folder);
    });
    warnings += join(messages, "");
    return images;
}

std::vector<Image> bundle_images(const std::vector<Unit>& units) {
    std::vector<Image> images;
    for (std::size_t i = 0; i < units.front().images.size(); ++i) {
        Image& whole = images.emplace_back(without_code(units, i));
        // Sources may have symbols in common. One that is bound belongs to the part that its binding was made for.
        std::set<std::string> listed(whole.symbols.begin(), whole.symbols.end());
        for (const Unit& unit : units) {
            const Image& part = unit.images[i];
            std::string symbols;
            for (const std::string& symbol : part.symbols) {
                symbols += symbol.empty() ? "" : symbol + "\n";
            }
            for (const auto& [symbol, entry] : read_ptx(part.ptx).entries) {
                symbols += listed.insert(symbol).second ? symbol + "\n" : "";
            }
            whole.ptx += as_part(symbols, part.ptx);
            whole.cubin += as_part(symbols, part.cubin);
        }
    }
    return images;
}

} // namespace cubind::generator
