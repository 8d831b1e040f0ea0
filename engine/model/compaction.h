#pragma once

#include "engine/jobs/steps.h"
#include "engine/model/variant.h"

namespace headscope {

/// Makes a model that computes what a variant does under zero ablation, with the heads that are off cut out and other
/// gates folded in. It shares every tensor that it does not cut. It is for running only: its files are the source's.
class Compaction {
public:
    explicit Compaction(Variant variant);

    /// The memory that the layers still to be cut will take.
    std::int64_t bytes() const;
    /// Cuts one layer. True once none is left.
    bool step();
    /// Whole once step() has returned true.
    std::shared_ptr<const Model> model() const { return m_model; }

private:
    Variant m_variant;
    std::shared_ptr<Model> m_model;
    std::vector<Attention*> m_uncut;
};

/// All the steps of a Compaction.
Steps compact(Variant variant, std::shared_ptr<const Model>& model);

} // namespace headscope
