#include "engine/model/backwardrules.h"

#include "engine/model/attention/plainattention.h"

namespace headscope {
namespace {

/// `value`, with `slope` for its derivative by `x`.
template <typename Slope>
Tensor withSlope(const Tensor& value, const Tensor& x, const Slope& slope) {
    return value.detach() + (x - x.detach()) * slope;
}

} // namespace

Tensor BackwardRules::normalise(const Norm& norm, const Tensor& x) const {
    if (m_kind == Kind::Calculus || !norm.weight.defined())
        return norm.forward(x);
    // The deviation counts as a constant.
    const auto centred = norm.kind == NormKind::Layer ? x - x.mean(-1, true) : x;
    const auto scaled = centred * (centred.detach().square().mean(-1, true) + norm.epsilon).rsqrt() * norm.weight;
    return norm.kind == NormKind::Layer && norm.bias.defined() ? scaled + norm.bias : scaled;
}

Tensor BackwardRules::normaliseByHead(const Norm& norm, const Tensor& x) const {
    return norm.weight.defined() ? normalise(norm, x.unflatten(1, {-1, norm.weight.size(0)})).flatten(1) : x;
}

Tensor BackwardRules::activate(Activation activation, Tensor x) const {
    if (m_kind == Kind::Calculus)
        return headscope::activate(activation, std::move(x));
    const auto input = x.detach();
    const auto output = headscope::activate(activation, input.clone());
    return withSlope(output, x, (output / input).masked_fill_(input == 0, 0));
}

Tensor BackwardRules::activate(Activation activation, const Linear& linear, const Tensor& input) const {
    return m_kind == Kind::Calculus ? linear.activated(input, activation) : activate(activation, linear.forward(input));
}

Tensor BackwardRules::asProduct(Tensor product) const {
    return m_kind == Kind::Calculus ? std::move(product) : withSlope(product, product, 0.5);
}

Tensor BackwardRules::attend(AttentionInputs inputs, const AttentionPlan& plan) const {
    if (inputs.needsPlainWeights())
        return attendPlainly(inputs, plan, *this);
    if (m_kind == Kind::AttnLrp) {
        // Each product halves the gradient. Queries and keys pass two of them, values one.
        inputs.query = withSlope(inputs.query, inputs.query, 0.25);
        inputs.key = withSlope(inputs.key, inputs.key, 0.25);
        inputs.value = withSlope(inputs.value, inputs.value, 0.5);
    }
    return headscope::attend(inputs, plan);
}

} // namespace headscope
