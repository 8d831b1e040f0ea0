#pragma once

#include "engine/model/forcedbatch.h"
#include "engine/model/search/search.h"
#include "engine/task/stepbudget.h"

namespace headscope {

/// A batch of seeded random tokens, and how it is cut into steps.
struct Workload {
    Workload(const Architecture& architecture, const StepBudget& budget, int batchSize, int length, std::uint64_t seed);

    std::vector<Encoding> examples;
    std::int64_t lastPosition = 0;
    /// So many examples go through the layers together, so many layers in a step.
    int examplesPerPart = 0;
    int layersPerStep = 0;
};

/// One batch through a model, from tokens to predictions, in steps whose times are summed.
/// A translator writes as many tokens as it reads. A language model predicts at its last position.
class TimedRun {
public:
    /// The workload must outlive it.
    TimedRun(const Model& model, const Workload& workload);

    /// True once the batch is done.
    bool step(const Cancellation& cancellation);
    double seconds() const { return m_seconds; }
    /// Labels or tokens, so far.
    std::int64_t predictions() const { return m_predictions; }

private:
    bool translates() const { return m_variant.model().architecture.task->decodes; }
    void beginPart();
    void advancePart(const Pass& pass);
    /// The next layers of a classifier's decoder.
    void handToSearch();

    Variant m_variant;
    const Workload& m_workload;
    /// Examples before the current part.
    int m_done = 0;
    std::optional<ForcedBatch> m_part;
    Stream m_stream;
    /// Defined once the part has left the input stack.
    Tensor m_encoded;
    std::unique_ptr<Search> m_search;
    std::int64_t m_predictions = 0;
    double m_seconds = 0;
};

} // namespace headscope
