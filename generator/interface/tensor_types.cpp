#include "interface/tensor_types.hpp"

#include <algorithm>
#include <limits>

namespace cubind::generator {
namespace {

/// 0 unless it is an integer type.
std::size_t size_of_index(const Type& type) {
    const std::string& name = underlying(type).name;
    const std::map<std::string_view, std::size_t> sizes{{"char", 1}, {"short", 2}, {"int", 4}, {"long", 8}};
    const auto size = sizes.find(name == "unsigned" ? "int" : std::string_view(name).substr(name.rfind(' ') + 1));
    return size != sizes.end() ? size->second : 0;
}

/// Null unless the type is a library's, which the host includes.
const Declaration* library_type(const Type& type, const Declarations& declarations) {
    const Type& plain = underlying(type);
    const Declaration* found = plain.kind == Type::Kind::Declared ? &declarations.at(plain.name) : nullptr;
    return found != nullptr && !found->header.empty() && !is_from_host_headers(*found) ? found : nullptr;
}

std::optional<ArrayView> read_mdspan(const std::vector<Type>& arguments, const Declarations& declarations) {
    const std::map<std::string_view, ArrayView::Order> orders{{"layout_stride", ArrayView::Order::Strided},
                                                              {"layout_right", ArrayView::Order::RowMajor},
                                                              {"layout_left", ArrayView::Order::ColumnMajor}};
    const Declaration* extents = library_type(arguments.at(1), declarations);
    const Declaration* layout = library_type(arguments.at(2), declarations);
    const Declaration* accessor = library_type(arguments.at(3), declarations);
    if (extents == nullptr || !extents->template_arguments || layout == nullptr || !orders.contains(layout->name) ||
        accessor == nullptr || accessor->name != "default_accessor") {
        return std::nullopt;
    }
    ArrayView view{.pointer = {.kind = Type::Kind::Pointer, .parts = {arguments.front()}},
                   .index = extents->template_arguments->front(),
                   .extents = {},
                   .order = orders.at(layout->name)};
    for (const Type& extent : *extents->template_arguments) {
        if (extent.kind == Type::Kind::Value) {
            const std::size_t value = std::stoull(extent.name);
            const bool is_dynamic = value == std::numeric_limits<std::size_t>::max();
            view.extents.push_back(is_dynamic ? std::nullopt : std::optional(value));
        }
    }
    return view;
}

std::size_t expected_size(const ArrayView& view) {
    const auto dynamic = static_cast<std::size_t>(
        std::ranges::count_if(view.extents, [](const std::optional<std::size_t>& extent) { return !extent; }));
    const std::size_t numbers = dynamic + (view.order == ArrayView::Order::Strided ? view.extents.size() : 0);
    return (sizeof(void*) + numbers * size_of_index(view.index) + alignof(void*) - 1) / alignof(void*) * alignof(void*);
}

} // namespace

std::optional<ArrayView> as_array_view(const Declaration& declaration, const Declarations& declarations) {
    const std::size_t size = declaration.record.size;
    std::optional<ArrayView> view;
    if (const std::vector<Type>& types = declaration.accessor_types; !types.empty() && size > sizeof(void*)) {
        const std::size_t axis_size = 2 * std::max<std::size_t>(size_of_index(types.back()), 1);
        view = {types.front(), types.back(), decltype(ArrayView::extents)((size - sizeof(void*)) / axis_size)};
    } else if (declaration.name == "mdspan" && declaration.template_arguments &&
               declaration.template_arguments->size() == 4 && !is_from_host_headers(declaration)) {
        view = read_mdspan(*declaration.template_arguments, declarations);
    }
    // A release of the library that stores anything else has another size.
    return view && size_of_index(view->index) != 0 && expected_size(*view) == size ? view : std::nullopt;
}

bool is_tensor_accessor(const Declaration& declaration) {
    return declaration.name == "GenericPackedTensorAccessor" && !declaration.scope.empty() &&
           (declaration.scope.front() == "at" || declaration.scope.front() == "torch");
}

bool is_from_c10(const Declaration& declaration) {
    return declaration.scope.size() == 1 && declaration.scope.front() == "c10";
}

} // namespace cubind::generator
