#pragma once

#include "engine/model/attention/attention.h"
#include "engine/model/layers.h"

namespace headscope {

/// How gradients pass the model's nonlinear steps. The values that the steps compute are the same under any rules.
class BackwardRules {
public:
    enum class Kind {
        Calculus,
        /// Achtibat et al.'s, under which an activation times its gradient is its relevance.
        AttnLrp
    };

    explicit BackwardRules(Kind kind = Kind::Calculus) : m_kind(kind) {}

    Tensor normalise(const Norm& norm, const Tensor& x) const;
    /// Each head of [tokens, heads * head size].
    Tensor normaliseByHead(const Norm& norm, const Tensor& x) const;
    /// May overwrite `x`.
    Tensor activate(Activation activation, Tensor x) const;
    Tensor activate(Activation activation, const Linear& linear, const Tensor& input) const;
    /// Of two activations.
    Tensor multiply(const Tensor& left, const Tensor& right) const { return asProduct(left * right); }
    /// What any product of two activations has given.
    Tensor asProduct(Tensor product) const;
    Tensor attend(AttentionInputs inputs, const AttentionPlan& plan) const;

private:
    Kind m_kind;
};

} // namespace headscope
