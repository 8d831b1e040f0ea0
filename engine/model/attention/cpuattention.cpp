#include "engine/model/attention/cpuattention.h"

#include "engine/model/attention/attentionkernel.h"

#include <ATen/Parallel.h>
#include <torch/csrc/autograd/custom_function.h>

namespace headscope {
namespace {

/// With fewer, whole spans would load the threads unequally.
constexpr std::int64_t spansPerThread = 4;

/// All but the tensors. The backward pass may outlive the plan.
struct Geometry : torch::CustomClassHolder {
    Geometry(const AttentionInputs& inputs, const AttentionPlan& plan)
        : spans(plan.spans()),
          keyValueOfHead(inputs.keyValueOfHead), shape{.heads = inputs.heads,
                                                       .headSize = inputs.query.size(1) / inputs.heads,
                                                       .scale = static_cast<float>(inputs.scale),
                                                       .isCausal = plan.options().isCausal,
                                                       .reach = plan.options().reach,
                                                       .isStepwise = plan.options().isStepwise} {}

    kernels::Attention problemOf(const Tensor& query, const Tensor& key, const Tensor& value,
                                 const Tensor& bias) const {
        auto problem = shape;
        problem.query = rowsOf(query);
        if (shape.isStepwise && key.scalar_type() == at::kBFloat16) {
            problem.halfKey = {static_cast<const kernels::Bfloat*>(key.const_data_ptr()), key.stride(0)};
            problem.halfValue = {static_cast<const kernels::Bfloat*>(value.const_data_ptr()), value.stride(0)};
        } else {
            problem.key = rowsOf(key);
            problem.value = rowsOf(value);
        }
        problem.keyValueOfHead = keyValueOfHead.defined() ? keyValueOfHead.const_data_ptr<std::int64_t>() : nullptr;
        problem.positionBias = rowsOf(bias);
        problem.biasReach = bias.defined() ? bias.size(1) / 2 : 0;
        return problem;
    }

    Tensor attend(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& bias) const {
        auto output = query.new_empty(query.sizes());
        auto problem = problemOf(query, key, value, bias);
        problem.output = output.mutable_data_ptr<float>();
        const auto count = std::ssize(spans);
        if (shape.isStepwise && count >= spansPerThread * at::get_num_threads()) {
            // Decoding waits for memory, which streams best in whole rows.
            std::atomic<std::int64_t> next = 0;
            at::parallel_for(0, count, 1, [&](std::int64_t, std::int64_t) {
                for (auto span = next++; span < count; span = next++)
                    kernels::attend(problem, spans[span], 0, shape.heads);
            });
            return output;
        }
        // Threads share heads, not spans, so that spans of unequal length load them equally.
        at::parallel_for(0, shape.heads * count, 1, [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t span = 0; span < count; ++span)
                kernels::attend(problem, spans[span], (begin - span + count - 1) / count,
                                (end - span + count - 1) / count);
        });
        return output;
    }

    /// From a gradient for each head to that of the keys, or the values, that they share.
    Tensor summedByGroup(const Tensor& gradient, const Tensor& shared) const {
        if (!keyValueOfHead.defined())
            return gradient;
        const auto byHead = [this](const Tensor& rows) { return rows.unflatten(1, {-1, shape.headSize}); };
        return byHead(shared.new_zeros(shared.sizes())).index_add_(1, keyValueOfHead, byHead(gradient)).flatten(1);
    }

    std::vector<AttentionSpan> spans;
    Tensor keyValueOfHead;
    kernels::Attention shape;
};

struct KernelAttention : torch::autograd::Function<KernelAttention> {
    using Context = torch::autograd::AutogradContext;
    using Tensors = torch::autograd::variable_list;

    static Tensor forward(Context* context, const Tensor& query, const Tensor& key, const Tensor& value,
                          const std::optional<Tensor>& bias, const c10::intrusive_ptr<Geometry>* geometry) {
        context->save_for_backward({query, key, value, bias.value_or(Tensor())});
        context->saved_data["geometry"] = c10::IValue::make_capsule(*geometry);
        return (*geometry)->attend(query, key, value, bias.value_or(Tensor()));
    }

    static Tensors backward(Context* context, const Tensors& given) {
        const auto inputs = context->get_saved_variables();
        const auto geometry = c10::static_intrusive_pointer_cast<Geometry>(context->saved_data["geometry"].toCapsule());
        const auto problem = geometry->problemOf(inputs[0], inputs[1], inputs[2], inputs[3]);
        Tensors sums(inputs.size() + 1);
        const auto sumOf = [&](std::size_t index) {
            sums[index] = inputs[index].new_zeros({inputs[index].size(0), inputs[index < 3 ? 0 : 3].size(1)});
            return sums[index].mutable_data_ptr<float>();
        };
        const auto output = given[0].contiguous();
        const kernels::AttentionGradients gradients{rowsOf(output), sumOf(0), sumOf(1), sumOf(2),
                                                    inputs[3].defined() && inputs[3].requires_grad() ? sumOf(3)
                                                                                                     : nullptr};
        // A head stays with one thread, so its sums come out the same every time.
        at::parallel_for(0, problem.heads, 1, [&](std::int64_t begin, std::int64_t end) {
            for (const auto& span : geometry->spans)
                for (auto head = begin; head < end; ++head)
                    kernels::attendBackward(problem, gradients, span, head);
        });
        for (const std::size_t index : {1, 2})
            sums[index] = geometry->summedByGroup(sums[index], inputs[index]);
        return sums;
    }
};

} // namespace

Tensor attendWithKernel(const AttentionInputs& inputs, const Tensor& positionBias, const AttentionPlan& plan) {
    const auto geometry = c10::make_intrusive<Geometry>(inputs, plan);
    const bool hasBias = positionBias.defined();
    if (!inputs.query.requires_grad() && !inputs.key.requires_grad() && !inputs.value.requires_grad() &&
        !(hasBias && positionBias.requires_grad()))
        return geometry->attend(inputs.query, inputs.key, inputs.value, positionBias);
    return KernelAttention::apply(inputs.query, inputs.key, inputs.value,
                                  hasBias ? std::optional(positionBias) : std::nullopt, &geometry);
}

} // namespace headscope
