#pragma once

#include "model.hpp"

#include <cubind/kernels/module.hpp>
#include <cubind/libraries/gemm.hpp>
#include <layers.hpp>

/// How the decoder multiplies.
enum class Products {
    /// With the shipped `matmul`, its epilogue and dependent launches.
    Fused,
    /// With `matmul`, and then a pass for the bias, the activation and the residual.
    Separate,
    /// With cuBLAS, and then that pass.
    Cublas
};

/// Generates tokens greedily, for up to `most_rows` sequences at once.
template <class T>
class Decoder {
public:
    Decoder(const cubind::Context& context, const Model& model, std::size_t most_rows)
        : context_(context), model_(model), most_rows_(most_rows) {
        unsigned seed = 0;
        for (const Tensor& tensor : model.tensors) {
            k_.randomize<T>(nullptr, cubind::LaunchConfig::for_num_elems(tensor.count),
                            weights_.slice(tensor.offset, tensor.count), tensor.count, ++seed, tensor.middle,
                            tensor.spread);
        }
        context.synchronize();
    }

    /// Queues the work that turns the rows' tokens at one position into those at the next. The queue may be a stream
    /// or the scope of a `Replay`.
    void step(const cubind::Queue& queue, Products products, std::size_t position, std::size_t rows) {
        using layers::constants::kChunk;
        using layers::constants::kHeadSize;
        // A Replay overlaps kernels by itself. On a stream, each launch has to ask for that.
        const auto on = [&](cubind::Dim3 grid, cubind::Dim3 block) {
            return cubind::LaunchConfig{.grid = grid, .block = block, .dependent_launch = products == Products::Fused};
        };
        const auto normalize = [&](const Norm& norm) {
            k_.normalize<T>(queue, on(rows, model_.width), x_, at(norm.gain), at(norm.shift), h_);
        };
        const auto apply = [&](const Linear& linear, Buffer& in, Buffer& out, bool has_gelu, bool accumulates) {
            if (products == Products::Fused) {
                using cubind::kernels::Activation;
                multiply(queue, products, linear, rows, in, out,
                         {.bias = at(linear.bias),
                          .activation = has_gelu ? Activation::GeluTanh : Activation::None,
                          .accumulate = accumulates});
                return;
            }
            multiply(queue, products, linear, rows, in, sums_);
            k_.finish<T>(queue, on({(linear.outputs + 255) / 256, rows}, 256), sums_, at(linear.bias), out,
                         linear.outputs, has_gelu, accumulates);
        };
        const std::size_t heads = model_.width / kHeadSize;
        const std::size_t length = position + 1;
        const std::size_t cache_size = cache_.size() / model_.layers.size();

        k_.embed<T>(queue, on(rows, model_.width), tokens(position), at(model_.words.weights),
                    at(model_.places).slice(position * model_.width, model_.width), x_);
        std::size_t cache_start = 0;
        for (const Layer& layer : model_.layers) {
            normalize(layer.before_attention);
            apply(layer.qkv, h_, wide_, false, false);
            // This grid grows with the cache.
            k_.attend<T>(queue, on({heads, (length + kChunk - 1) / kChunk, rows}, {32, kChunk}), wide_,
                         cache_.slice(cache_start, cache_size), partials_, length, most_rows_);
            k_.combine<T>(queue, on(heads * rows, kHeadSize), partials_, h_, length);
            apply(layer.attention_out, h_, x_, false, true);
            normalize(layer.before_feed_forward);
            apply(layer.up, h_, wide_, true, false);
            apply(layer.down, wide_, x_, false, true);
            cache_start += cache_size;
        }
        normalize(model_.last_norm);
        multiply(queue, products, model_.words, rows, h_, logits_);
        k_.pick<T>(queue, on(rows, 1024), logits_, tokens(position + 1), model_.words.outputs);
    }

    /// A token for each row. Those at position 0 are the prompt.
    [[nodiscard]] cubind::MemoryRef<int> tokens(std::size_t position) {
        return tokens_.slice(position * most_rows_, most_rows_);
    }
    /// Of the last step.
    [[nodiscard]] cubind::MemoryRef<const T> logits(std::size_t row) const {
        return logits_.slice(row * model_.words.outputs, model_.words.outputs);
    }
    [[nodiscard]] cubind::MemoryRef<const T> weights() const { return weights_; }

private:
    using Buffer = cubind::DeviceMemory<T>;

    [[nodiscard]] cubind::MemoryRef<const T> at(const Tensor& tensor) const {
        return weights_.slice(tensor.offset, tensor.count);
    }

    void multiply(const cubind::Queue& queue, Products products, const Linear& linear, std::size_t rows, Buffer& in,
                  Buffer& out, cubind::kernels::ProductOptions<T> options = {}) {
        using cubind::kernels::Layout;
        const auto lhs = in.slice(0, rows * linear.inputs);
        const auto result = out.slice(0, rows * linear.outputs);
        if (products == Products::Cublas) {
            cubind::libraries::gemm(context_, {.m = rows, .n = linear.outputs, .k = linear.inputs, .transpose_b = true},
                                    lhs, at(linear.weights), result, queue);
            return;
        }
        options.dependent_launch = products == Products::Fused;
        shipped_.matmul(queue, lhs, at(linear.weights), result,
                        {Layout::contiguous({rows, linear.inputs}),
                         Layout::contiguous({linear.outputs, linear.inputs}).transposed()},
                        options);
    }

    [[nodiscard]] Buffer per_row(std::size_t count) const { return Buffer::zeroes(context_, most_rows_ * count); }

    cubind::Context context_;
    Model model_;
    std::size_t most_rows_;
    layers::Kernels k_ = layers::Kernels::create(context_);
    cubind::kernels::Module shipped_ = cubind::kernels::Module::create(context_);

    Buffer weights_ = Buffer::uninitialized(context_, model_.weight_count);
    Buffer cache_ = per_row(model_.layers.size() * model_.positions * 2 * model_.width);
    /// The residual stream, and what is made from it.
    Buffer x_ = per_row(model_.width);
    Buffer h_ = per_row(model_.width);
    Buffer wide_ = per_row(4 * model_.width);
    Buffer sums_ = per_row(4 * model_.width);
    Buffer logits_ = per_row(model_.words.outputs);
    cubind::DeviceMemory<float> partials_ = cubind::DeviceMemory<float>::zeroes(
        context_, most_rows_* model_.width / layers::constants::kHeadSize *
                      (model_.positions / layers::constants::kChunk + 1) * layers::constants::kPartialSize);
    cubind::DeviceMemory<int> tokens_ = cubind::DeviceMemory<int>::zeroes(context_, most_rows_*(model_.positions + 1));
};
