#pragma once

#include "engine/model/forcedbatch.h"

namespace headscope {

/// What a teacher-forced pass shows of a model.
struct Answers {
    /// A row for each prediction.
    Tensor predicting;
    /// After each layer.
    std::map<LayerId, Tensor> streams;
};

Answers answersOf(const ForcedBatch& batch, const Pass& pass);

/// A model whose outputs and residual streams another is trained to match.
class Teacher {
public:
    struct Options {
        /// The student's: a layer before one that is empty is not matched, since it must do the work of both.
        std::set<LayerId> emptyLayers;
        /// Of the training data, by which the input's tokens are weighed like predictions.
        double predictionsPerToken = 1;
        /// Of the loss on the outputs, what the data's own answers take.
        double labelShare = 0;
    };

    /// How far a student's outputs are off: summed over their rows, and the gradient of the loss.
    struct Comparison {
        Tensor divergence;
        Tensor gradient;
    };

    Teacher(Variant variant, Options options) : m_variant(std::move(variant)), m_options(std::move(options)) {}

    const Model& model() const { return m_variant.model(); }
    double labelShare() const { return m_options.labelShare; }
    /// With the rows that the student's pass has.
    Answers answer(const ForcedBatch& batch, const Pass& student) const;
    /// The relative squared error of the streams, as a mean over layers and a sum over predictions. Differentiable.
    Tensor streamLoss(const Answers& student, const Answers& own) const;
    /// `states` are the teacher's own for those rows. The divergence is KL, or for numbers a squared distance.
    Comparison compare(const Tensor& outputs, const Tensor& states) const;

private:
    Variant m_variant;
    Options m_options;
};

} // namespace headscope
