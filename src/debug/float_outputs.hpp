#pragma once

#include "debug/scanner.hpp"

namespace cubind::detail {

/// The floating buffers that one kernel, or one library call, may write.
class FloatOutputs {
public:
    /// Null if the work has none. A kernel's are worked out on first use. The context must be current.
    [[nodiscard]] static std::shared_ptr<const FloatOutputs> of(const Work& work);
    explicit FloatOutputs(const Work& work);

    /// How many scans go before the work, and as many after it. It is the same for every launch of a kernel.
    [[nodiscard]] std::size_t scan_count() const noexcept;

    /// The scans before the work. Their marks count from 0, and need `marks_bytes` in all.
    [[nodiscard]] std::vector<Scan> scans_of(const Work& work, std::size_t& marks_bytes) const;

    Ref<Scanner> scanner;

private:
    /// A `bool` in an argument, and a value of it.
    struct Flag {
        std::size_t argument;
        std::size_t offset;
        bool is_set;
    };

    /// One kind of value to look for, behind one pointer.
    struct Output {
        std::size_t argument;
        std::size_t field = 0;
        std::optional<Flag> only_if{};
        std::size_t float_size = 0;
        ScanRange sought{};
    };

    [[nodiscard]] bool add_shipped_result(const Work& work, std::size_t index);
    void add_parameter(const Work& work, std::size_t index);
    void add(const Work& work, Output output, DType floats, Scanner::Label label);

    std::vector<Output> outputs_;
};

} // namespace cubind::detail
