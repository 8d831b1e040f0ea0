#include "engine/task/maskgroup.h"

#include "engine/task/workspace.h"

namespace headscope {

std::unique_ptr<MaskGroup> MaskGroup::create(Workspace& workspace, std::span<const HeadMask> masks,
                                             const RunOptions& options, int examples) {
    Cost cost;
    for (const auto& example : std::span(workspace.corpus()).first(examples))
        cost += costOf(wholeItemOf(example), StepBudget::Work::Inference, workspace.budget());
    const bool decodes = workspace.info().task->writes() && options.needsOutputs;
    // The outcomes wait in the memo, beside those of the original, the baseline and the user's mask.
    const int lanes = std::min(workspace.budget().lanesFor(cost, examples, decodes ? options.decoding.beam : 0),
                               workspace.memoisedRuns() - 3);
    if (lanes <= 1 || workspace.ranks()->count() > 1)
        return nullptr;

    std::vector<HeadMask> group;
    for (const auto& mask : masks.first(std::min<std::size_t>(lanes, masks.size()))) {
        if (mask.isEmpty() || mask.weights() || !mask.places().empty() || mask.ablation() != masks.front().ablation() ||
            workspace.runFor(Variant(workspace.model(), mask), options)->finished() >= examples)
            break;
        group.push_back(mask);
    }
    return group.size() > 1 ? std::make_unique<MaskGroup>(workspace, std::move(group), options, examples) : nullptr;
}

MaskGroup::MaskGroup(Workspace& workspace, std::vector<HeadMask> masks, const RunOptions& options, int examples)
    : m_workspace(workspace), m_masks(std::move(masks)), m_options(options), m_examples(examples),
      m_lanes(std::make_unique<Workspace>(workspace, examples, static_cast<int>(m_masks.size()))),
      m_dense(m_lanes->runFor(Variant(workspace.model()), options)),
      m_run(m_lanes->runFor(Variant::sideBySide(workspace.model(), m_masks), options)) {
    const auto dense = workspace.runFor(Variant(workspace.model()), options);
    for (int lane = 0; lane < std::ssize(m_masks); ++lane)
        m_dense->adopt(*dense, 0, lane * examples, examples);
}

MaskGroup::~MaskGroup() = default;

bool MaskGroup::advance(const Cancellation& cancellation) {
    m_run->advance(*m_dense, cancellation);
    if (!m_run->isComplete())
        return false;
    for (int lane = 0; lane < std::ssize(m_masks); ++lane)
        m_workspace.runFor(Variant(m_workspace.model(), m_masks[lane]), m_options)
            ->adopt(*m_run, lane * m_examples, 0, m_examples);
    return true;
}

} // namespace headscope
