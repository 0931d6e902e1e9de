#include "check/checked_kernel.hpp"

#include "check/messages.hpp"
#include "common/symbols.hpp"
#include "lengths/allowed_range.hpp"
#include "lengths/parameter_names.hpp"

#include <cstring>

namespace cubind::detail {

using checking::Limits;

/// The arguments of one launch.
class CheckedKernel::Launch {
public:
    Launch(const CheckedKernel& kernel, std::span<const Argument> arguments, std::span<const FieldUse> fields) noexcept
        : kernel_(kernel), arguments_(arguments), fields_(fields) {}

    Limits limits_of(const checking::Bound& bound) {
        Use use = use_behind(bound);
        const std::uintptr_t pointer = use.start;
        const bool is_compared = bound.compared != checking::Compared::Never;
        if (use.extent == 0 || (is_compared && (use.extent != Use::unbounded || !use.writes))) {
            use = bound.compared == checking::Compared::ForEquality && use.extent != 0
                      ? allowed_range(use, possible_equals(use), bound.compared)
                      : allowed_range(use, others(), bound.compared);
        }
        const bool is_raw = use.extent == Use::unbounded || pointer == 0;
        ByteRange range{use.start, use.extent};
        if (is_raw && kernel_.first_format_ == nullptr) {
            if (last_pointer_ != pointer) { // A pointer's bounds often follow one another.
                last_range_ = known_memory().range_for(pointer);
                last_pointer_ = pointer;
            }
            range = last_range_;
        } else if (use.extent == Use::unbounded) {
            range = {};
        }
        return limits_for(bound, range, pointer, (use.writes ? 0U : Limits::read_only) | (is_raw ? Limits::raw : 0U));
    }

    static Limits limits_for(const checking::Bound& bound, ByteRange range, std::uintptr_t pointer, unsigned flags) {
        const bool may_access = range.size >= bound.width && (pointer & (bound.alignment - 1)) == 0 &&
                                !(bound.writes && (flags & Limits::read_only) != 0);
        return {range.start, may_access ? range.size - bound.width + 1 : 0, range.size, flags, pointer};
    }

    [[nodiscard]] Survey::Leads leads(std::span<std::uintptr_t> room) const noexcept {
        std::size_t count = 0;
        const auto add = [&](std::uintptr_t word) {
            if (word >= checking::above_null && word >> 48U == 0 && count < room.size()) {
                room[count++] = word;
            }
        };
        for (const checking::Bound& bound : kernel_.own_.bounds) {
            add(word_at(bound.parameter, bound.offset));
        }
        const std::size_t pointers = count;
        for (std::size_t parameter = 0; parameter < arguments_.size(); ++parameter) {
            for (std::size_t at = 0; at < arguments_[parameter].size; at += sizeof(void*)) {
                add(word_at(parameter, at));
            }
        }
        return {room.first(pointers), room.subspan(pointers, count - pointers)};
    }

private:
    [[nodiscard]] std::uintptr_t word_at(std::size_t parameter, std::size_t offset) const noexcept {
        return parameter < arguments_.size() ? detail::word_at(arguments_[parameter], offset) : 0;
    }

    /// A pointer that no argument or field declares a use for is a raw one.
    [[nodiscard]] Use use_behind(const checking::Bound& bound) const noexcept {
        const std::uintptr_t pointer = word_at(bound.parameter, bound.offset);
        if (pointer != 0 && bound.offset == 0 && arguments_[bound.parameter].start == pointer) {
            return arguments_[bound.parameter];
        }
        for (const FieldUse& field : fields_) {
            if (pointer != 0 && field.parameter == bound.parameter && field.offset == bound.offset) {
                return field.use;
            }
        }
        return {nullptr, pointer, Use::unbounded, true};
    }

    std::span<const Argument> others() {
        if (others_.empty()) {
            others_.assign(arguments_.begin(), arguments_.end());
            for (const FieldUse& field : fields_) {
                others_.emplace_back(nullptr, 0, field.use);
            }
            for (const checking::Bound& bound : kernel_.own_.bounds) {
                others_.emplace_back(nullptr, 0, use_behind(bound));
            }
        }
        return others_;
    }

    /// Leaves out the arguments elsewhere whose own bounds show that they are not what it is compared with.
    std::vector<Argument> possible_equals(const Use& own) {
        std::vector<Argument> equals;
        std::ranges::copy_if(others(), std::back_inserter(equals), [&](const Argument& other) {
            return other.start == own.start ||
                   std::ranges::none_of(kernel_.own_.bounds, [&](const checking::Bound& its) {
                       return its.compared != checking::Compared::ForEquality &&
                              word_at(its.parameter, its.offset) == other.start;
                   });
        });
        return equals;
    }

    const CheckedKernel& kernel_;
    std::span<const Argument> arguments_;
    std::span<const FieldUse> fields_;
    std::vector<Argument> others_;
    std::optional<std::uintptr_t> last_pointer_;
    ByteRange last_range_;
};

CheckedKernel::CheckedKernel(const StoredPlan& plan, std::size_t index, checking::Report& report, DeviceTable* table)
    : plan_(plan), own_(plan.kernels[index]),
      first_format_(plan.first_format.empty() ? nullptr : &plan.first_format[index]),
      header_size_(first_format_ != nullptr ? offsetof(checking::LaunchHeader, table) : sizeof(checking::LaunchHeader)),
      limits_size_(first_format_ != nullptr ? offsetof(Limits, pointer) : sizeof(Limits)), report_(report),
      table_(table) {}

void CheckedKernel::set_names(std::string label, std::span<const ParameterInfo> parameters) {
    label_ = std::move(label);
    parameters_ = parameters;
}

bool CheckedKernel::fits(std::span<const ParameterInfo> parameters) const noexcept {
    // The first format has bounds for variables too, in kernels that may have no parameter.
    return (first_format_ != nullptr && parameters.empty() && first_format_->variables.size() == own_.bounds.size()) ||
           std::ranges::all_of(own_.bounds, [&](const checking::Bound& bound) {
               return bound.parameter < parameters.size() && bound.offset < parameters[bound.parameter].size;
           });
}

void CheckedKernel::write_limits(std::byte* out, std::span<const Argument> arguments, std::span<const FieldUse> fields,
                                 bool is_recorded) const {
    Launch launch(*this, arguments, fields);
    checking::LaunchHeader header{reinterpret_cast<std::uint64_t>(&report_)};
    if (own_.uses_table) {
        std::array<std::uintptr_t, 512> room; // Filled as far as it is read.
        header.table = table_->address();
        header.stamp = known_memory().stamp_for(*table_, launch.leads(room), is_recorded);
    }
    std::memcpy(out, &header, header_size_);
    for (std::size_t index = 0; const checking::Bound& bound : own_.bounds) {
        const bool is_variable = first_format_ != nullptr && first_format_->variables.contains(index);
        const Limits limits = is_variable
                                  ? Launch::limits_for(bound, {0, first_format_->variables.at(index).bytes}, 0, 0)
                                  : launch.limits_of(bound);
        std::memcpy(out + header_size_ + index++ * limits_size_, &limits, limits_size_);
    }
}

std::string CheckedKernel::describe(std::uint32_t site_number, checking::BadAccess access) const {
    const auto known_site = plan_.sites.find(site_number);
    checking::Site site = known_site != plan_.sites.end() ? known_site->second : checking::Site{"accessed"};
    std::optional<checking::VariableName> holder;
    if (first_format_ != nullptr) {
        site = first_format_->sites.at(site_number / checking::Holder::most_bounds);
        access.holder = site_number % checking::Holder::most_bounds;
        access.flags &= Limits::read_only;
    }
    if (first_format_ != nullptr && first_format_->variables.contains(access.holder)) {
        holder = first_format_->variables.at(access.holder).name;
    } else if (access.holder < own_.bounds.size()) {
        const checking::Bound& bound = own_.bounds[access.holder];
        const ParameterInfo parameter =
            bound.parameter < parameters_.size() ? parameters_[bound.parameter] : ParameterInfo{};
        holder = {name_at(parameter, bound.parameter, bound.offset), element_size_at(parameter, bound.offset)};
    } else if (const auto variable = plan_.variables.find(static_cast<std::uint32_t>(access.holder));
               variable != plan_.variables.end()) {
        holder = variable->second;
    }
    return describe_bad_access(label_.empty() ? source_name(own_.symbol) : label_, site, holder ? &*holder : nullptr,
                               access);
}

/// A report that changes while it is read is of a launch that is still running, and is left for the next wait.
void CheckedKernel::take_report(Reports::Messages& messages) {
    const std::uint32_t version = report_.version;
    if (version == version_taken_ || version % 2 != 0) {
        return;
    }
    const std::uint32_t site = report_.site;
    const checking::BadAccess access = report_.access;
    std::atomic_thread_fence(std::memory_order_acquire);
    if (report_.version == version) {
        messages.emplace(access.time, describe(site, access));
        version_taken_ = version;
        report_.rank = checking::Report::no_rank;
    }
}

} // namespace cubind::detail
