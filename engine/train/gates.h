#pragma once

#include "engine/model/forcedbatch.h"
#include "engine/train/gaterequest.h"
#include "engine/train/optimiser.h"

namespace headscope {

/// A run's Hard Concrete gates. They learn for `learningSteps`; then they are fixed, and the weights settle.
class Gates {
public:
    /// The request's `steps` are set. In the control no gate learns, and only the heads that are off are closed.
    Gates(const GatesRequest& request, int learningSteps, const Model& model, std::uint64_t seed);

    /// As Variant takes them, for a batch of that step. `exampleKeys` has one for each sentence.
    std::map<LayerId, Tensor> draw(const ForcedBatch& batch, const std::vector<std::uint64_t>& exampleKeys,
                                   int step) const;
    const Tensor& gradients() const { return m_optimiser.gradients(); }
    /// Before the first step.
    void close(const std::set<HeadId>& heads);
    /// Adds the penalty's gradient to the loss's, and takes the step.
    void update(int step);

    // These are as of so many steps done.
    /// Zero once the gates are fixed.
    double lambda(int step) const;
    /// For each head that is not wholly open; zero for those that go.
    std::map<HeadId, float> values(int step) const;
    HeadScores openProbability(int step) const;
    std::map<HeadId, int> closedAt() const;
    /// As Optimiser's.
    NamedTensors state() const;

private:
    const Tensor& logOdds() const { return m_optimiser.parameters().begin()->second; }
    /// By how much more heads are open than the schedule has, as the logarithm of their ratio.
    double excess(int step) const;
    /// The gates that the penalty acts on.
    std::vector<std::int64_t> penalised() const;
    Tensor noise(const std::vector<std::uint64_t>& exampleKeys, int step) const;

    HeadLayout m_layout;
    std::vector<HeadId> m_heads;
    std::set<HeadId> m_off;
    std::optional<double> m_lambda;
    /// Of the gated heads.
    std::optional<int> m_wanted;
    int m_openAtStart;
    int m_learningSteps;
    double m_learningRate;
    bool m_drawsPerBatch;
    std::uint64_t m_seed;
    int m_modules = 0;
    Optimiser m_optimiser;
    /// The controller's slow part of the logarithm of one head's price.
    Tensor m_logPrice;
    /// Zero for a gate that is open.
    Tensor m_closedAt;
};

} // namespace headscope
