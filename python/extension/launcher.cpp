#include "launcher.hpp"

#include "config.hpp"
#include "launch/launch.hpp"
#include "tuning.hpp"

namespace cubind::python {
namespace {

using detail::concat;

/// The end of a message. A template may have hundreds of instances, so it shows only a few.
std::string first_lines(const std::vector<std::string>& lines) {
    constexpr std::size_t most = 6;
    std::string text;
    for (const std::string& line : std::span(lines).first(std::min(most, lines.size()))) {
        text += concat("\n  ", line);
    }
    return lines.size() > most ? concat(text, "\n  and ", lines.size() - most, " more") : text;
}

/// A framework has usually made its device's context current already.
bool is_current(const detail::Device& device) {
    CUcontext current = nullptr;
    return detail::driver().ctx_get_current(&current).ok() && current == device.context() && !device.was_reset();
}

/// It does not look inside structs and lists, where the encoder finds one at a higher cost.
bool has_output(nb::handle arguments, nb::handle keywords) {
    const nb::handle output = hooks().output;
    for (std::size_t i = 1; i < tuple_size(arguments); ++i) {
        if (tuple_item(arguments, i).type().is(output)) {
            return true;
        }
    }
    PyObject* value = nullptr;
    for (Py_ssize_t at = 0; keywords && PyDict_Next(keywords.ptr(), &at, nullptr, &value) != 0;) {
        if (nb::handle(value).type().is(output)) {
            return true;
        }
    }
    return false;
}

} // namespace

/// One launch. What it needs is on the stack, unless the kernel's parameters are unusually large.
class Launcher::Call {
public:
    /// `arguments` is a tuple that starts with the config.
    Call(const Launcher& launcher, nb::handle arguments, nb::handle keywords)
        : launcher_(launcher), keywords_(keywords), arrays_(memory_),
          config_(
              read_config(tuple_size(arguments) == 0 ? Py_None : tuple_item(arguments, 0), launcher.label_, arrays_)),
          arguments_(arguments), positional_count_(tuple_size(arguments) - 1) {}

    const Signature& rehearse(bool& uses_other_memory) {
        arrays_.is_rehearsal = true;
        const Signature& signature = choose_and_encode();
        uses_other_memory = signature.uses_variables || arrays_.has_raw_pointers;
        return signature;
    }

    void run(bool has_new_arrays) {
        arrays_.is_checked = launcher_.module_->is_checked();
        const Signature& signature = choose_and_encode();
        if (arrays_.may_be_for_jax() && is_jax_tracing()) {
            throw NeedsPython();
        }
        const StreamRef stream = arrays_.prepare_stream(has_new_arrays);
        const RawModule& loaded = launcher_.module_->on(arrays_.context()).raw();
        detail::Kernel& kernel = detail::Access::state(loaded).bound_kernel(signature.index);
        if (Candidate* candidate = Candidate::current()) [[unlikely]] {
            detail::submit_launch(candidate->queue_for(arrays_, stream), kernel, config_, encoded_, fields_);
            return;
        }
        {
            // A launch blocks when the device's queue is full.
            const nb::gil_scoped_release release;
            detail::submit_launch(stream, kernel, config_, encoded_, fields_,
                                  detail::Access::native(stream) == CU_STREAM_LEGACY && is_current(kernel.device()));
        }
        // A framework's own synchronisation would not report what a checked kernel or a scan for NaNs found.
        arrays_.finish_launch(kernel.checked != nullptr ||
                              detail::is_observed(detail::Watch::Nan | detail::Watch::Inf));
    }

private:
    const Signature& choose_and_encode() {
        const Signature& signature = launcher_.candidates_.size() == 1 ? *launcher_.candidates_.front() : choose();
        encode(signature);
        return signature;
    }

    /// Finds each parameter's value, or says why it cannot.
    std::optional<std::string> match(const Signature& signature) {
        const std::vector<Member>& parameters = signature.parameters;
        if (positional_count_ > parameters.size()) {
            return concat("it takes ", parameters.size(), " arguments after the config (", names_of(parameters),
                          "), and was given ", positional_count_);
        }
        values_.assign(parameters.size(), nullptr);
        for (std::size_t i = 0; i < positional_count_; ++i) {
            values_[i] = tuple_item(arguments_, i + 1).ptr();
        }
        PyObject* key = nullptr;
        PyObject* value = nullptr;
        for (Py_ssize_t at = 0; keywords_ && PyDict_Next(keywords_.ptr(), &at, &key, &value) != 0;) {
            const std::size_t place = place_of(parameters, key);
            if (place == parameters.size()) {
                return concat("it has no parameter ", nb::repr(key).c_str(), "; it has ", names_of(parameters));
            }
            if (std::exchange(values_[place], value) != nullptr) {
                return concat("parameter '", parameters[place].name, "' was given twice");
            }
        }
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            values_[i] = values_[i] != nullptr ? values_[i] : parameters[i].default_value.ptr();
            if (values_[i] == nullptr) {
                return concat("parameter '", parameters[i].name, "' was given no argument");
            }
        }
        return std::nullopt;
    }

    void encode(const Signature& signature) {
        if (const std::optional<std::string> obstacle = match(signature)) {
            detail::fail(ErrorCode::ArgumentMismatch, "cannot ", signature.action, ": ", *obstacle);
        }
        auto* const bytes = static_cast<std::byte*>(memory_.allocate(signature.bytes + 1));
        std::memset(bytes, 0, signature.bytes);
        Encoder encoder(arrays_, signature.action, "parameter");
        encoded_.reserve(values_.size());
        for (std::size_t i = 0; i < values_.size(); ++i) {
            const Member& parameter = signature.parameters[i];
            std::byte* const own = bytes + parameter.bit_offset / 8;
            detail::Argument& argument = encoded_.emplace_back(own, parameter.type->size, detail::Use{});
            encoder.write_parameter(parameter, i, values_[i], own, argument, fields_);
        }
    }

    std::optional<unsigned> distance(const Signature& signature) {
        if (match(signature)) {
            return std::nullopt;
        }
        Encoder encoder(arrays_, signature.action, "parameter");
        unsigned total = 0;
        for (std::size_t i = 0; i < values_.size(); ++i) {
            const Member& parameter = signature.parameters[i];
            if (values_[i] == parameter.default_value.ptr() && i >= positional_count_) {
                continue;
            }
            const std::optional<unsigned> each = encoder.distance(parameter, values_[i]);
            if (!each) {
                return std::nullopt;
            }
            total += *each;
        }
        return total;
    }

    const Signature& choose() {
        if (launcher_.candidates_.empty()) {
            detail::fail(ErrorCode::ArgumentMismatch, "cannot launch ", launcher_.label_,
                         ": give its template arguments in brackets");
        }
        std::pmr::vector<const Signature*> best(&memory_);
        unsigned least = ~0U;
        for (const Signature* candidate : launcher_.candidates_) {
            const std::optional<unsigned> each = distance(*candidate);
            if (each && *each < least) {
                least = *each;
                best.clear();
            }
            if (each == least) {
                best.push_back(candidate);
            }
        }
        if (best.size() == 1) {
            return *best.front();
        }
        std::vector<std::string> rivals;
        rivals.reserve(best.size());
        for (const Signature* rival : best) {
            rivals.push_back(rival->name);
        }
        detail::fail(ErrorCode::ArgumentMismatch, "cannot launch ", launcher_.label_,
                     best.empty()
                         ? ": none of its kernels takes these arguments" + first_lines(refusals())
                         : ": these kernels fit equally well, so give template arguments in brackets, or export "
                           "one with an alias:" +
                               first_lines(rivals));
    }

    /// A line for each candidate.
    std::vector<std::string> refusals() {
        std::vector<std::string> lines;
        for (const Signature* candidate : launcher_.candidates_) {
            try {
                encode(*candidate);
            } catch (const Error& refusal) {
                lines.emplace_back(refusal.what());
            }
        }
        return lines;
    }

    std::array<std::byte, 4096> stack_;
    std::pmr::monotonic_buffer_resource memory_{stack_.data(), stack_.size()};
    const Launcher& launcher_;
    nb::handle keywords_;
    Arrays arrays_;
    LaunchConfig config_;
    nb::handle arguments_;
    std::size_t positional_count_;
    std::pmr::vector<PyObject*> values_{&memory_};
    // Braces would make an argument of the resource.
    std::pmr::vector<detail::Argument> encoded_ = std::pmr::vector<detail::Argument>(&memory_);
    std::pmr::vector<detail::FieldUse> fields_{&memory_};
};

Launcher::Launcher(Module& module, std::string label, const std::vector<std::size_t>& kernels)
    : module_(&module), label_(std::move(label)) {
    for (const std::size_t index : kernels) {
        candidates_.push_back(&module.signature(index));
    }
}

nb::object Launcher::call(nb::handle self, nb::handle arguments, nb::handle keywords) const {
    const Torch* torch = imported<Torch>();
    const bool is_traced = torch != nullptr && torch->may_be_traced() && !torch->tracer().empty();
    if (!is_traced && !has_output(arguments, keywords) && launch(arguments, keywords, false)) [[likely]] {
        return nb::none();
    }
    return hooks().call_indirectly(self, arguments, keywords ? keywords : nb::handle(Py_None), is_traced);
}

bool Launcher::launch(nb::handle arguments, nb::handle keywords, bool has_new_arrays) const {
    try {
        Call(*this, arguments, keywords).run(has_new_arrays);
        return true;
    } catch (const NeedsPython&) {
        return false;
    }
}

std::tuple<std::size_t, bool, bool> Launcher::rehearse(nb::handle arguments, nb::handle keywords) const {
    bool uses_other_memory = false;
    const Signature& chosen = Call(*this, arguments, keywords).rehearse(uses_other_memory);
    const auto candidate = static_cast<std::size_t>(std::ranges::find(candidates_, &chosen) - candidates_.begin());
    return {candidate, module_->is_checked(), uses_other_memory};
}

Launcher Launcher::only(std::size_t candidate) const {
    return {*module_, label_, {candidates_.at(candidate)->index}};
}

} // namespace cubind::python
