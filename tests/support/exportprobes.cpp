#include "tests/support/exportprobes.h"

#include "engine/task/workspace.h"

#include <ATen/ops/arange.h>

namespace headscope::test {

HeadMask withPerturbedWeights(const WorkspaceHandle& workspace, HeadMask mask, double amount) {
    const auto& model = *workspace->model();
    int phase = 0;
    const auto perturbed = [&](const Tensor& values) {
        return values + (at::arange(values.numel(), values.options()) + ++phase).sin().view(values.sizes()) * amount;
    };
    std::map<BranchId, Linear> projections;
    for (const auto branch : branchesOf(model)) {
        const auto& [weight, bias] = outputProjection(model, branch);
        Linear changed{{weight.inputs(), weight.outputs(), Matrix::Use::Products, model.device()},
                       bias.defined() ? perturbed(bias) : Tensor()};
        changed.weight.fill(0, perturbed(weight.dense()).t());
        projections[branch] = std::move(changed);
    }
    const auto overrides = std::make_shared<Overrides>(model, std::move(projections));
    mask.setWeights({"perturbed for a test", overrides->bytes(), overrides});
    return mask;
}

} // namespace headscope::test
