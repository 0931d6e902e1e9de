#include "memory/transfers.hpp"

#include "work/native_stream.hpp"

namespace cubind::detail {
namespace {

/// Throws the error of a transfer that the driver refused.
void check_transfer(Status status, const Work& work, CUstream stream = CU_STREAM_LEGACY) {
    if (!status.ok()) {
        check_foreign_stream(work.device, stream);
        check(status, work.action(), " on device ", work.device.ordinal());
    }
}

class CopyOperation final : public Operation {
public:
    constexpr CopyOperation() noexcept : Operation(Kind::Copy) {}

    [[nodiscard]] std::string action(const Work& work) const override {
        return concat("copy ", work.argument<std::size_t>(2), " bytes");
    }

    [[nodiscard]] std::string operand(const Work& /*work*/, std::size_t index) const override {
        return index == 0 ? "the destination buffer" : "the source buffer";
    }

    void run_on(CUstream stream, const Work& work) override {
        if (is_pitched(work)) {
            run_with_types(stream, work);
            return;
        }
        check_transfer(driver().memcpy_async(work.argument<CUdeviceptr>(0), work.argument<CUdeviceptr>(1),
                                             work.argument<std::size_t>(2), stream),
                       work, stream);
    }

    /// The driver refuses to update a node to other types of memory, and `cuMemcpyAsync` would leave one of no type.
    bool capture_on(CUstream stream, const Work& work) override {
        run_with_types(stream, work);
        return true;
    }

    CUgraphNode add_node(CUgraph graph, std::span<const CUgraphNode> after, const Work& work) override {
        const CUDA_MEMCPY3D copy = parameters(work);
        CUgraphNode node = nullptr;
        check_transfer(
            driver().graph_add_memcpy_node(&node, graph, after.data(), after.size(), &copy, work.device.context()),
            work);
        return node;
    }

    void update_node(CUgraphExec exec, CUgraphNode node, const Work& work) override {
        // The driver updates no pitched copy. All of one is in its fixed traits, so this node has it already.
        if (is_pitched(work)) {
            return;
        }
        const CUDA_MEMCPY3D copy = parameters(work);
        check_transfer(driver().exec_memcpy_node_set_params(exec, node, &copy, work.device.context()), work);
    }

private:
    static void run_with_types(CUstream stream, const Work& work) {
        const CUDA_MEMCPY3D copy = parameters(work);
        check_transfer(driver().memcpy_3d_async(&copy, stream), work, stream);
    }

    /// With the real types of memory. `CU_MEMORYTYPE_UNIFIED` is not allowed for managed memory on every system.
    static CUDA_MEMCPY3D parameters(const Work& work) {
        const RowLayout rows =
            is_pitched(work) ? work.argument<RowLayout>(3) : RowLayout{{}, {}, work.argument<std::size_t>(2), 1, 1};
        const auto place = [&](std::size_t index, Residence residence, const RowLayout::End& end, CUmemorytype& type,
                               auto& host, CUdeviceptr& device, CUarray& array) {
            if (is_pitched(work) && end.pitch == 0) {
                type = CU_MEMORYTYPE_ARRAY;
                array = work.argument<CUarray>(index);
            } else if (residence < Residence::Device) {
                type = CU_MEMORYTYPE_HOST;
                host = work.argument<void*>(index);
            } else {
                type = CU_MEMORYTYPE_DEVICE;
                device = work.argument<CUdeviceptr>(index);
            }
        };
        CUDA_MEMCPY3D copy{};
        place(0, destination_of(work.fixed_traits), rows.to, copy.dstMemoryType, copy.dstHost, copy.dstDevice,
              copy.dstArray);
        place(1, source_of(work.fixed_traits), rows.from, copy.srcMemoryType, copy.srcHost, copy.srcDevice,
              copy.srcArray);
        std::tie(copy.dstPitch, copy.dstHeight, copy.dstXInBytes, copy.dstY, copy.dstZ) =
            std::tie(rows.to.pitch, rows.to.slice_rows, rows.to.x, rows.to.y, rows.to.z);
        std::tie(copy.srcPitch, copy.srcHeight, copy.srcXInBytes, copy.srcY, copy.srcZ) =
            std::tie(rows.from.pitch, rows.from.slice_rows, rows.from.x, rows.from.y, rows.from.z);
        copy.WidthInBytes = rows.row_bytes;
        copy.Height = rows.height;
        copy.Depth = rows.depth;
        return copy;
    }
};

class FillOperation final : public Operation {
public:
    constexpr FillOperation() noexcept : Operation(Kind::Fill) {}

    [[nodiscard]] std::string action(const Work& work) const override {
        return concat(work.argument<FillPattern>(1).value == 0 ? "zero " : "fill ", work.argument<std::size_t>(2),
                      " bytes");
    }

    void run_on(CUstream stream, const Work& work) override {
        const CUDA_MEMSET_NODE_PARAMS fill = parameters(work);
        const auto run = [&](const auto& memset, auto value) {
            check_transfer(memset(fill.dst, value, fill.width, stream), work, stream);
        };
        if (fill.elementSize == 1) {
            run(driver().memset_async, static_cast<unsigned char>(fill.value));
        } else if (fill.elementSize == 2) {
            run(driver().memset_16_async, static_cast<unsigned short>(fill.value));
        } else {
            run(driver().memset_32_async, fill.value);
        }
    }

    CUgraphNode add_node(CUgraph graph, std::span<const CUgraphNode> after, const Work& work) override {
        const CUDA_MEMSET_NODE_PARAMS fill = parameters(work);
        CUgraphNode node = nullptr;
        check_transfer(
            driver().graph_add_memset_node(&node, graph, after.data(), after.size(), &fill, work.device.context()),
            work);
        return node;
    }

    void update_node(CUgraphExec exec, CUgraphNode node, const Work& work) override {
        const CUDA_MEMSET_NODE_PARAMS fill = parameters(work);
        check_transfer(driver().exec_memset_node_set_params(exec, node, &fill, work.device.context()), work);
    }

private:
    static CUDA_MEMSET_NODE_PARAMS parameters(const Work& work) {
        const auto pattern = work.argument<FillPattern>(1);
        CUDA_MEMSET_NODE_PARAMS fill{};
        fill.dst = work.argument<CUdeviceptr>(0);
        fill.value = pattern.value;
        fill.elementSize = pattern.width;
        fill.width = work.argument<std::size_t>(2) / pattern.width;
        fill.height = 1;
        return fill;
    }
};

constinit CopyOperation the_copy;
constinit FillOperation the_fill;

} // namespace

Operation& copy_operation() noexcept {
    return the_copy;
}

Operation& fill_operation() noexcept {
    return the_fill;
}

} // namespace cubind::detail
