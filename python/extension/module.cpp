#include "module.hpp"

#include "core/text.hpp"
#include "encoder.hpp"

#include <cubind/copy.hpp>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace cubind::python {
namespace {

std::string text_of(nb::handle item, const char* key) {
    return nb::cast<std::string>(item[key]);
}

std::string architectures_of(nb::handle item) {
    return nb::cast<std::string>(nb::str(", ").attr("join")(item["architectures"]));
}

/// 0 if the key is missing.
std::size_t number_of(nb::handle item, const char* key) {
    return nb::cast<std::size_t>(item.attr("get")(key, 0));
}

/// Null if the key is missing.
nb::object object_of(nb::handle item, const char* key) {
    return nb::borrow<nb::dict>(item).contains(key) ? nb::object(item[key]) : nb::object();
}

/// Enough for the runtime's messages to show a value as a number or an address, and for it to find NaNs.
detail::TypeId id_of(const Type& type) {
    if (type.kind == Type::Kind::Pointer) {
        return {element_name_of(type), true, type.is_const};
    }
    const bool is_wide = type.size == sizeof(std::int64_t);
    if (is_wide && (type.kind == Type::Kind::Int || type.kind == Type::Kind::UInt)) {
        return type.kind == Type::Kind::Int ? detail::type_id<std::int64_t> : detail::type_id<std::uint64_t>;
    }
    return {type.name};
}

void refuse_if_traced(const std::string& action) {
    const Torch* torch = imported<Torch>();
    std::string tracer = torch != nullptr ? torch->tracer() : "";
    if (tracer.empty() && is_jax_tracing()) {
        tracer = "jax.jit";
    }
    if (!tracer.empty()) {
        detail::fail(ErrorCode::Unsupported, "cannot ", action, " under ", tracer,
                     ": the trace would leave it out; do it outside the traced function");
    }
}

/// The stream for reading or writing a variable.
StreamRef stream_for(Arrays& arrays, const std::string& action) {
    const StreamRef stream = arrays.prepare_stream();
    if (arrays.is_captured()) {
        detail::fail(ErrorCode::CaptureViolation, "cannot ", action, " while the current stream is being captured");
    }
    return stream;
}

} // namespace

Module::Module(const nb::dict& description) : facts_(description) {
    interface_.name = keep(text_of(description, "module"));
    for (const nb::handle type : description["types"]) {
        types_.push_back(read_type(type));
    }
    for (const nb::handle kernel : description["kernels"]) {
        add_kernel(kernel);
    }
    for (const nb::handle variable : description["variables"]) {
        variables_.push_back(read_member(variable));
        global_infos_.push_back({keep(variables_.back().name), keep(architectures_of(variable))});
    }
    for (const nb::handle image : description["images"]) {
        const auto code = nb::cast<nb::bytes>(image["code"]);
        images_.push_back({text_of(image, "kind") == "ptx" ? bindings::ImageKind::Ptx : bindings::ImageKind::Cubin,
                           keep(text_of(image, "architecture")), keep({code.c_str(), code.size()}), code.size(),
                           keep(text_of(image, "sha256")), keep(text_of(image, "symbols")),
                           facts_.of_image(text_of(image, "architecture"))});
    }
    // The plan of a module's checks follows a line for each kernel and each variable.
    is_checked_ = std::ranges::any_of(images_, [&](const bindings::Image& image) {
        return std::cmp_greater(std::ranges::count(std::string_view(image.symbols), '\n'),
                                signatures_.size() + variables_.size());
    });
    interface_.kernels = kernel_infos_;
    interface_.globals = global_infos_;
}

Member Module::read_member(nb::handle described) const {
    std::string name = text_of(described, "name");
    nb::object key = interned(name.c_str());
    return {.name = std::move(name),
            .key = std::move(key),
            .type = &types_.at(number_of(described, "type")),
            .bit_offset = number_of(described, "bit_offset"),
            .bit_width = number_of(described, "bit_width"),
            .default_value = object_of(described, "default_value"),
            .is_required = number_of(described, "is_required") != 0};
}

Type Module::read_type(nb::handle described) const {
    using enum Type::Kind;
    static const std::map<std::string, Type::Kind> kinds{
        {"bool", Bool},       {"int", Int},   {"uint", UInt},   {"float", Float},   {"bfloat", Bfloat},
        {"pointer", Pointer}, {"span", Span}, {"array", Array}, {"struct", Struct}, {"bytes", Bytes}};
    Type type{.kind = kinds.at(text_of(described, "kind")),
              .name = text_of(described, "name"),
              .size = number_of(described, "size"),
              .python_class = object_of(described, "python_class")};
    if (type.kind == Array) {
        type.element = &types_.at(number_of(described, "element"));
        type.count = number_of(described, "count");
        type.is_complex = number_of(described, "is_complex") != 0;
    } else if (const nb::object view = object_of(described, "view")) {
        using enum ViewLayout::Order;
        static const std::map<std::string, ViewLayout::Order> orders{
            {"strided", Strided}, {"row_major", RowMajor}, {"column_major", ColumnMajor}};
        type.kind = View;
        type.element = &types_.at(number_of(view, "pointer"));
        type.view = {&types_.at(number_of(view, "index")), nb::cast<decltype(ViewLayout::extents)>(view["extents"]),
                     orders.at(text_of(view, "order"))};
    } else if (type.kind == Struct) {
        for (const nb::handle field : described["fields"]) {
            type.fields.push_back(read_member(field));
        }
    } else if (type.kind == Pointer || type.kind == Span) {
        for (const nb::handle dtype : described["dlpack_types"]) {
            type.dtypes.push_back({nb::cast<std::uint8_t>(dtype[0]), nb::cast<std::uint8_t>(dtype[1])});
        }
        type.element_size = number_of(described, "element_size");
        type.element_alignment = number_of(described, "element_alignment");
        type.is_const = number_of(described, "writes") == 0;
        type.element = object_of(described, "table_of") ? &types_.at(number_of(described, "table_of")) : nullptr;
    }
    return type;
}

void Module::add_kernel(nb::handle described) {
    const std::string name = text_of(described, "name");
    Signature signature{signatures_.size(), name, detail::concat("launch ", interface_.name, "::", name)};
    std::vector<ParameterInfo>& infos = parameter_infos_.emplace_back();
    for (const nb::handle each : described["parameters"]) {
        Member& parameter = signature.parameters.emplace_back(read_member(each));
        parameter.bit_offset = signature.bytes * 8;
        signature.bytes += (parameter.type->size + 15) / 16 * 16;
        parameter.access = facts_.access(signature.index, infos.size(), described["architectures"]);
        parameter.written_words = facts_.written_words(signature.index, infos.size(), described["architectures"]);
        const Type& type = *parameter.type;
        const bool is_memory = type.kind == Type::Kind::Pointer || type.kind == Type::Kind::Span;
        infos.push_back({keep(parameter.name), type.name, type.size, id_of(type), is_memory ? type.element_size : 0,
                         facts_.fields_of(type)});
    }
    signature.uses_variables = facts_.uses_variables(signature.index, described["architectures"]);
    kernel_infos_.push_back({keep(name), infos, keep(architectures_of(described))});
    signatures_.push_back(std::move(signature));
}

const bindings::Module& Module::on(const Context& context) {
    const int device = context.device().ordinal;
    if (const auto found = loaded_.find(device); found != loaded_.end()) {
        return found->second;
    }
    return loaded_
        .try_emplace(device, context, interface_, bindings::Code{images_.data(), images_.size()}, LoadOptions{})
        .first->second;
}

nb::bytes Module::read(std::size_t variable, std::optional<int> device) {
    const std::string action = detail::concat("read ", interface_.name, "::", variables_.at(variable).name);
    refuse_if_traced(action);
    Arrays arrays(*std::pmr::get_default_resource());
    arrays.device = device;
    const StreamRef stream = stream_for(arrays, action);
    const DeviceSpan<std::byte> memory = on(arrays.context()).global<std::byte>(variable);
    std::vector<std::byte> bytes(memory.size());
    {
        const nb::gil_scoped_release release;
        copy(bytes, memory, stream);
        stream.synchronize();
    }
    return nb::bytes(bytes.data(), bytes.size());
}

void Module::write(std::size_t variable, nb::handle value, std::optional<int> device) {
    const Member& member = variables_.at(variable);
    const std::string action = detail::concat("write ", interface_.name, "::", member.name);
    refuse_if_traced(action);
    Arrays arrays(*std::pmr::get_default_resource());
    arrays.device = device;
    const DeviceSpan<std::byte> memory = on(arrays.context()).global<std::byte>(variable);

    // Only the loaded code knows how long an array is.
    const Type& element = *member.type;
    const std::size_t count = memory.size() / element.size;
    const Type whole{.kind = Type::Kind::Array,
                     .name = detail::concat(element.name, "[", count, "]"),
                     .size = memory.size(),
                     .element = &element,
                     .count = count};
    std::vector<std::byte> bytes(memory.size());
    Encoder(arrays, action, "variable")
        .write(count == 1 ? element : whole, value, bytes.data(), {nullptr, &member.name});

    const StreamRef stream = stream_for(arrays, action);
    const nb::gil_scoped_release release;
    copy(memory, bytes, stream);
    stream.synchronize();
}

} // namespace cubind::python
