#include "config.hpp"

#include "core/text.hpp"
#include "encoder.hpp"
#include "numbers.hpp"

#include <array>
#include <limits>
#include <utility>

namespace cubind::python {
namespace {

class ConfigReader {
public:
    explicit ConfigReader(const std::string& label) noexcept : label_(label) {}

    template <class... Parts>
    [[noreturn]] void refuse(const Parts&... reason) const {
        detail::fail(ErrorCode::InvalidLaunch, "cannot launch ", label_, ": ", reason...);
    }

    template <class T>
    [[nodiscard]] T integer(nb::handle given, const char* name, const char* axis = "") const {
        int overflow = 0;
        const long small = PyLong_CheckExact(given.ptr()) ? PyLong_AsLongAndOverflow(given.ptr(), &overflow) : -1;
        return small >= 0 && std::in_range<T>(small) ? static_cast<T>(small) : unusual_integer<T>(given, name, axis);
    }

    [[nodiscard]] Dim3 sizes(nb::handle given, const char* name) const {
        if (PyLong_CheckExact(given.ptr()) || (!PyTuple_Check(given.ptr()) && !PyList_Check(given.ptr()))) {
            return {integer<unsigned>(given, name)};
        }
        constexpr std::array axes{".x", ".y", ".z"};
        const nb::tuple items(given);
        const std::size_t count = items.size();
        if (count == 0 || count > axes.size()) {
            refuse(name, " has ", count, " sizes; pass one, two or three");
        }
        std::array<unsigned, 3> values{1, 1, 1};
        for (std::size_t i = 0; i < count; ++i) {
            values.at(i) = integer<unsigned>(items[i], name, axes.at(i));
        }
        return {values[0], values[1], values[2]};
    }

    [[nodiscard]] NamedStream stream(nb::handle given) const {
        // The last stream that had an owner. The reference keeps another object from getting its address.
        static auto* const last = new NamedStream;
        if (given.is(last->owner)) {
            return *last;
        }
        if (std::uintptr_t number = 0; PyLong_CheckExact(given.ptr()) && nb::try_cast(given, number)) {
            return {stream_from(given)};
        }
        const nb::object answer = hooks().describe_stream(given);
        if (answer.is_none()) {
            refuse("stream is ", describe(given), "; pass a framework's stream, or its handle as an int");
        }
        CUstream_st* const handle = stream_from(tuple_item(answer, 0));
        if (!nb::cast<bool>(tuple_item(answer, 1))) {
            return {handle};
        }
        return *last = {handle, nb::borrow(given)};
    }

private:
    template <class T>
    [[nodiscard, gnu::cold]] T unusual_integer(nb::handle given, const char* name, const char* axis) const {
        const nb::object number = as_number(given);
        T value{};
        if (!number || !PyLong_Check(number.ptr()) || !nb::try_cast(number, value)) {
            refuse(name, axis, " is ", describe(given), "; pass an int from ", std::numeric_limits<T>::min(), " to ",
                   std::numeric_limits<T>::max());
        }
        return value;
    }

    const std::string& label_;
};

} // namespace

LaunchConfig read_config(nb::handle config, const std::string& label, Arrays& arrays) {
    // The order of the fields of `cubind.LaunchConfig`, which is a tuple too.
    enum Item : std::uint8_t { Grid, Block, SharedBytes, Stream, Cluster, Cooperative, Dependent, Priority, Device };
    const ConfigReader reader(label);
    const std::size_t count = PyTuple_Check(config.ptr()) ? tuple_size(config) : 0;
    const bool has_options = config.type().is(hooks().launch_config);
    if (count <= Block || (count > Cluster && !has_options)) {
        reader.refuse("its first argument must be (grid, block), with shared bytes and a stream after them if needed, "
                      "or a cubind.LaunchConfig");
    }
    const auto item = [&](Item which) { return which < count ? tuple_item(config, which) : nb::handle(Py_None); };

    LaunchConfig result{reader.sizes(item(Grid), "grid"), reader.sizes(item(Block), "block")};
    if (count > SharedBytes) {
        result.shared_bytes = reader.integer<std::size_t>(item(SharedBytes), "shared_bytes");
    }
    if (!item(Stream).is_none()) {
        arrays.named_stream = reader.stream(item(Stream));
    }
    if (has_options) {
        result.cooperative = static_cast<bool>(nb::bool_(item(Cooperative)));
        result.dependent_launch = static_cast<bool>(nb::bool_(item(Dependent)));
        if (!item(Cluster).is_none()) {
            result.cluster = reader.sizes(item(Cluster), "cluster");
        }
        if (!item(Priority).is_none()) {
            result.priority = reader.integer<int>(item(Priority), "priority");
        }
        if (!item(Device).is_none()) {
            arrays.device = reader.integer<int>(item(Device), "device");
        }
    }
    return result;
}

} // namespace cubind::python
