#include "engine/probe/referencejob.h"

#include "engine/core/errors.h"
#include "engine/model/replacements.h"
#include "engine/model/runtime/devices.h"
#include "engine/probe/analysisbatch.h"
#include "engine/probe/tracedbatch.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

#include <ATen/ops/cat.h>

namespace headscope {
namespace {

class ReferenceJob : public WorkspaceJob {
public:
    ReferenceJob(std::shared_ptr<Workspace> workspace, AblationRequest request, Listener<Ablation> listener)
        : WorkspaceJob(std::move(workspace)), m_request(request), m_listener(std::move(listener)) {}

    Urgency urgency() const override { return Urgency::Prompt; }

private:
    State advance(const Cancellation& cancellation) override {
        if (!needsReference(m_request.kind)) {
            m_listener.result({m_request.kind});
            return State::Finished;
        }
        workspace().requireData();
        const auto all = static_cast<int>(workspace().corpus().size());
        const int size = m_request.examples > 0 ? std::min(m_request.examples, all) : all;
        if (!hasTargets(size, cancellation)) {
            m_listener.progress({"Running the reference set", 0, size});
            return State::Running;
        }
        if (m_items.empty())
            gatherItems(size);
        m_listener.progress({"Running the reference set", std::ssize(m_donors), std::ssize(m_items)});
        if (m_donors.size() < m_items.size()) {
            addBatch(analysisBatch(std::span(m_items).subspan(m_donors.size()), workspace().budget(),
                                   StepBudget::Work::Weights),
                     cancellation);
            return State::Running;
        }
        publish(size);
        return State::Finished;
    }

    /// Without references, a translator's decoder reads the dense model's translations.
    bool hasTargets(int size, const Cancellation& cancellation) {
        if (!workspace().info().task->decodes || workspace().info().hasAnswers)
            return true;
        if (!m_dense)
            m_dense = workspace().runFor(Variant(workspace().model()), {.needsLoss = false});
        if (m_dense->finished() < size)
            m_dense->advanceTowards(size, *m_dense, cancellation);
        return m_dense->finished() >= size;
    }

    void gatherItems(int size) {
        for (int position = 0; position < size; ++position) {
            std::ranges::copy(separateItemsOf(workspace().corpus()[position]), std::back_inserter(m_items));
            if (m_dense)
                m_items.back().target = m_dense->outcome(position)->tokens;
        }
    }

    void addBatch(const std::vector<Item>& items, const Cancellation& cancellation) {
        const Variant original(workspace().model());
        const ForcedBatch batch(original.model(), items);
        auto parts = m_parts;
        std::int64_t bytes = m_bytes;
        watchBranches(batch.sources, batch.decoderInputs, {original, cancellation}, [&](const BranchTrace& branch) {
            if (!branch.hasHeads())
                return;
            auto& own = parts[branch.attention->id];
            own.push_back(isMean() ? branch.hidden.sum(0, true, at::kDouble) : branch.hidden);
            bytes += static_cast<std::int64_t>(own.back().nbytes());
        });
        if (bytes > freeMemoryOn(workspace().info().device) / 2)
            throw InputError("The head outputs of ", m_donors.size() + items.size(), " reference examples take ",
                             bytes / 1'000'000, " MB, too much of the free memory. Use fewer (--reference-size).");
        m_parts = std::move(parts);
        m_bytes = bytes;
        for (std::size_t index = 0; index < items.size(); ++index) {
            const auto& input = batch.sources.spans[index];
            const auto written = batch.decoderInputs.spans.empty() ? 0 : batch.decoderInputs.spans[index].queries;
            m_donors.push_back({input.sourceKey, {m_inputRows, input.queries}, {m_decoderRows, written}});
            m_inputRows += input.queries;
            m_decoderRows += written;
        }
    }

    void publish(int examples) const {
        const auto& info = workspace().info();
        const auto inputKind = workspace().model()->architecture.inputKind();
        std::map<LayerId, Tensor> outputs;
        for (const auto& [layer, parts] : m_parts) {
            const auto rows = static_cast<double>(layer.kind == inputKind ? m_inputRows : m_decoderRows);
            outputs[layer] = isMean() ? (at::cat(parts).sum(0, true) / rows).to(at::kFloat) : at::cat(parts);
        }
        m_listener.result({m_request.kind, info.request.data.path.filename().string(), examples, info.request.seed,
                           std::make_shared<const Replacements>(
                               workspace().model(), std::move(outputs),
                               isMean() ? std::vector<Replacements::Donor>() : m_donors, info.request.seed)});
    }

    bool isMean() const { return m_request.kind == AblationKind::Mean; }

    AblationRequest m_request;
    Listener<Ablation> m_listener;
    std::shared_ptr<Run> m_dense;
    std::vector<Item> m_items;
    /// Each batch's head outputs, or for means their sum.
    std::map<LayerId, std::vector<Tensor>> m_parts;
    std::int64_t m_bytes = 0;
    std::vector<Replacements::Donor> m_donors;
    std::int64_t m_inputRows = 0;
    std::int64_t m_decoderRows = 0;
};

} // namespace

std::unique_ptr<Job> createReferenceJob(std::shared_ptr<Workspace> workspace, AblationRequest request,
                                        Listener<Ablation> listener) {
    return std::make_unique<ReferenceJob>(std::move(workspace), request, std::move(listener));
}

} // namespace headscope
