#include "work/active_capture.hpp"

#include "driver/stream_status.hpp"
#include "driver/topology.hpp"
#include "work/inside_callback.hpp"

#include <algorithm>

namespace cubind::detail {
namespace {

struct CaptureList {
    std::recursive_mutex mutex;
    std::vector<ActiveCapture*> captures;
};

CaptureList& capture_list() {
    return process_wide<CaptureList>("captures");
}

} // namespace

ActiveCapture::Lock ActiveCapture::lock() {
    return Lock(capture_list().mutex);
}

ActiveCapture::Found ActiveCapture::of(CUstream stream) {
    InsideCallback::refuse_overtaking(stream);
    const CaptureInfo info = process().captures != 0 ? capture_info(stream) : CaptureInfo{};
    if (info.status == CU_STREAM_CAPTURE_STATUS_NONE) {
        return {};
    }
    Lock held = lock();
    for (ActiveCapture* capture : capture_list().captures) {
        // The driver gives no id for a capture that has been spoiled.
        if (info.status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? capture->id_ == info.id : capture->origin_ == stream) {
            return {std::move(held), capture};
        }
    }
    return {};
}

bool ActiveCapture::is_under_way(cuuint64_t id) {
    const Lock held = lock();
    return std::ranges::any_of(capture_list().captures, [&](const ActiveCapture* each) { return each->id_ == id; });
}

bool ActiveCapture::owns_memory_on_this_thread() {
    const Lock held = lock();
    return std::ranges::any_of(capture_list().captures, [](const ActiveCapture* each) {
        return each->thread_ == std::this_thread::get_id() && owns_memory(capture_info(each->origin_).graph);
    });
}

void ActiveCapture::enlist(CUstream origin) {
    origin_ = origin;
    id_ = capture_info(origin).id;
    const Lock held = lock();
    capture_list().captures.push_back(this);
    ++process().captures;
}

void ActiveCapture::delist() noexcept {
    const Lock held = lock();
    process().captures -= static_cast<unsigned>(std::erase(capture_list().captures, this));
}

} // namespace cubind::detail
