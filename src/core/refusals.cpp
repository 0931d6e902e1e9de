// The messages of the checks that public headers make inline.

#include "core/text.hpp"

#include <cubind/detail/count.hpp>
#include <cubind/dispatch.hpp>
#include <cubind/host_span.hpp>

namespace cubind::detail {
namespace {

std::string describe(const Choice& choice) {
    switch (choice.kind) {
    case Choice::Kind::Type:
        return std::string(name_of(static_cast<DType>(choice.magnitude)));
    case Choice::Kind::Bool:
        return choice.magnitude != 0 ? "true" : "false";
    default:
        return concat(choice.kind == Choice::Kind::Negative ? "-" : "", choice.magnitude);
    }
}

} // namespace

void refuse_choice(Choice given, std::initializer_list<Choice> choices) {
    std::vector<std::string> names;
    names.reserve(choices.size());
    for (const Choice& choice : choices) {
        names.push_back(describe(choice));
    }
    fail(ErrorCode::Unsupported, "cannot dispatch on ", describe(given), ": the choices are ", join(names));
}

void throw_negative_count(long long value) {
    fail(ErrorCode::InvalidArgument, "a size, stride or offset is ", value, ", and cannot be negative");
}

void throw_not_contiguous() {
    fail(ErrorCode::InvalidArgument, "the elements of this host range are not next to each other in memory");
}

} // namespace cubind::detail
