#pragma once

#include "engine/model/attention/attentionspan.h"
#include "engine/model/model.h"

namespace headscope {

/// What every head put out on a reference set, to stand in for heads that are off. Immutable.
class Replacements {
public:
    /// One reference example's rows of the outputs.
    struct Donor {
        std::uint64_t sourceKey = 0;
        AttentionSpan input;
        /// Only with both stacks.
        AttentionSpan decoder;
    };

    /// Each of `outputs` is [rows, features]. Without donors, its one row is the mean.
    Replacements(std::shared_ptr<const Model> model, std::map<LayerId, Tensor> outputs, std::vector<Donor> donors,
                 std::uint64_t seed);

    const Model& model() const { return *m_model; }
    /// Differs for every instance, even one at the address of an earlier one.
    std::uint64_t serial() const { return m_serial; }

    const std::map<LayerId, Tensor>& allOutputs() const { return m_outputs; }
    const std::vector<Donor>& donors() const { return m_donors; }

    /// For each query of the spans, the row that it draws in the stack of that kind. Undefined for means.
    Tensor rowsFor(const std::vector<AttentionSpan>& spans, AttentionKind kind) const;
    /// [rows, features], or [1, features] for means.
    Tensor outputs(LayerId layer, const Tensor& rows = {}) const;

private:
    const Donor& donorFor(std::uint64_t sourceKey) const;

    std::shared_ptr<const Model> m_model;
    std::map<LayerId, Tensor> m_outputs;
    std::vector<Donor> m_donors;
    std::uint64_t m_seed;
    std::uint64_t m_serial;
};

} // namespace headscope
