// The layouts here are those of XLA's foreign function interface, which keeps them from release to release. They are
// declared so that building needs no JAX.

#include "xla.hpp"

#include "types.hpp"

#include <array>
#include <span>

namespace cubind::python {
namespace xla {
namespace {

struct Extension {
    std::size_t struct_size;
    int type;
    Extension* next;
};

/// Every other struct starts with this.
struct Header {
    std::size_t struct_size;
    Extension* extensions = nullptr;
};

struct Version {
    Header header;
    int major;
    int minor;
};

struct Metadata {
    std::size_t struct_size;
    Version version;
    std::uint32_t traits;
};

struct MetadataExtension {
    static constexpr int type = 1;
    Extension extension;
    Metadata* metadata;
};

struct NewError {
    Header header;
    const char* message;
    int code;
};

template <class Answer>
struct Question {
    Header header;
    void* context;
    Answer answer;
};

/// Its functions return an error or null.
struct Api {
    Header header;
    Version version;
    const void* internal;
    void* (*create_error)(NewError*);
    std::array<void*, 3> unused;
    void* (*get_stream)(Question<void*>*);
    std::array<void*, 12> also_unused;
    void* (*get_device)(Question<std::int32_t>*);
};

struct Array {
    Header header;
    int dtype;
    void* data;
    std::int64_t rank;
    const std::int64_t* shape;
};

struct Arrays {
    Header header;
    std::int64_t count;
    const int* kinds;
    const Array* const* items;
};

struct Text {
    const char* data;
    std::size_t size;
};

struct Attributes {
    Header header;
    std::int64_t count;
    const int* kinds;
    const Text* const* names;
    const void* const* values;
};

struct Call {
    Header header;
    const Api* api;
    void* context;
    int stage;
    Arrays operands;
    Arrays results;
    Attributes attributes;
};

constexpr int text_attribute = 4;
constexpr int invalid_argument = 3;
constexpr int newest_minor_version = 3;

void* make_error(const Call& call, const char* message) {
    NewError error{{offsetof(NewError, code) + sizeof(int)}, message, invalid_argument};
    return call.api->create_error(&error);
}

/// The address and the shape of each.
nb::list describe_arrays(const Arrays& arrays) {
    nb::list described;
    for (const Array* array : std::span(arrays.items, static_cast<std::size_t>(arrays.count))) {
        nb::list shape;
        for (const std::int64_t extent : std::span(array->shape, static_cast<std::size_t>(array->rank))) {
            shape.append(extent);
        }
        described.append(nb::make_tuple(reinterpret_cast<std::uintptr_t>(array->data), shape));
    }
    return described;
}

void* run(const Call& call) {
    if (call.api->header.struct_size < sizeof(Api) || call.attributes.count != 1 ||
        call.attributes.kinds[0] != text_attribute) {
        return make_error(call, "cubind cannot launch kernels from this release of XLA");
    }
    Question<void*> stream{{sizeof stream}, call.context, nullptr};
    Question<std::int32_t> device{{sizeof device}, call.context, 0};
    if (void* error = call.api->get_stream(&stream)) {
        return error;
    }
    if (void* error = call.api->get_device(&device)) {
        return error;
    }
    // As for JAX's own callbacks, no thread holds the GIL while it waits for XLA.
    const nb::gil_scoped_acquire acquire;
    try {
        const Text& plan = *static_cast<const Text*>(call.attributes.values[0]);
        hooks().run_for_xla(nb::str(plan.data, plan.size), reinterpret_cast<std::uintptr_t>(stream.answer),
                            device.answer, describe_arrays(call.operands), describe_arrays(call.results));
        return nullptr;
    } catch (nb::python_error& error) {
        return make_error(call, nb::str("{}: {}").format(nb::type_name(error.type()), error.value()).c_str());
    }
}

void* handle(Call* call) noexcept {
    if (Extension* extension = call->header.extensions;
        extension != nullptr && extension->type == MetadataExtension::type) {
        Metadata& metadata = *reinterpret_cast<MetadataExtension*>(extension)->metadata;
        const int minor = call->api != nullptr ? call->api->version.minor : newest_minor_version;
        metadata.version = {{sizeof(Version)}, 0, std::min(minor, newest_minor_version)};
        // With no traits, XLA does not record it in a CUDA graph.
        metadata.traits = 0;
        return nullptr;
    }
    try {
        return run(*call);
    } catch (const std::exception& error) {
        return make_error(*call, error.what());
    }
}

} // namespace
} // namespace xla

void* xla_handler() noexcept {
    return reinterpret_cast<void*>(xla::handle);
}

} // namespace cubind::python
