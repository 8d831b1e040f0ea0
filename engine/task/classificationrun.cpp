#include "engine/task/workspace.h"

namespace headscope {
namespace {

class ClassificationRun : public Run {
public:
    ClassificationRun(Workspace& workspace, Variant variant)
        : Run(workspace.corpus().size()), m_workspace(workspace), m_variant(std::move(variant)) {}

    void advance(const Run&, const Cancellation& cancellation) override {
        const auto batch = m_workspace.encodeBatchAt(finished(), {m_variant, cancellation});
        const auto logits = logitsOf(m_variant.model(), batch.encoded);
        const auto predicted = toIndices(logits.argmax(1));
        const auto logProbabilities = toFloats(logits.log_softmax(1));
        const auto& labels = m_workspace.info().labels;
        for (int position = finished(); position < batch.end; ++position) {
            const auto row = position - batch.begin;
            const auto gold = m_workspace.corpus()[position].target.front();
            record(position, {.output = labels[predicted[row]],
                              .isCorrect = predicted[row] == gold,
                              .loss = -logProbabilities[row * labels.size() + gold],
                              .predictions = 1});
        }
    }

private:
    Workspace& m_workspace;
    Variant m_variant;
};

} // namespace

std::shared_ptr<Run> createClassificationRun(Workspace& workspace, const Variant& variant) {
    return std::make_shared<ClassificationRun>(workspace, variant);
}

} // namespace headscope
