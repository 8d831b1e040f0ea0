#include "engine/task/pairedruns.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/task/workspace.h"

namespace headscope {
namespace {

/// Where nobody watches the estimates, the original's translations run so far ahead that they can serve as drafts.
constexpr int draftLead = 512;

OutputHealth healthOf(const std::vector<OutcomePair>& pairs) {
    OutputHealth health;
    BleuCounts counts;
    for (const auto& pair : pairs) {
        counts += pair.masked->bleu;
        health.empty += trimmed(pair.masked->output).empty() ? 1 : 0;
        health.capped += pair.masked->wasCapped ? 1 : 0;
    }
    health.lengthRatio = lengthRatio(counts);
    return health;
}

void requireAvailable(Metric metric, const WorkspaceInfo& info) {
    std::vector<std::string> names;
    for (const auto available : info.availableMetrics()) {
        if (available == metric)
            return;
        names.emplace_back(metricName(available));
    }
    throw InputError(info.hasAnswers ? "This model's task" : "Data without labels or references", " has no ",
                     metricName(metric), ". Ask for one of: ", join(names, ", "), ".");
}

} // namespace

RunOptions runOptionsFor(const std::vector<Metric>& metrics, const DecodingOptions& decoding,
                         const Workspace& workspace) {
    workspace.requireData();
    // Without references, the dense model's translations are what the masked model is compared on.
    RunOptions options{decoding, !workspace.info().hasAnswers, false};
    for (const auto metric : metrics) {
        requireAvailable(metric, workspace.info());
        if (comparesWithDense(metric))
            options.needsComparison = true;
        else
            (judgesWriting(metric) ? options.needsOutputs : options.needsLoss) = true;
    }
    return options;
}

PairedRuns::PairedRuns(Workspace& workspace, Options options)
    : m_workspace(workspace), m_options(std::move(options)), m_wanted(static_cast<int>(workspace.corpus().size())),
      m_dense(workspace.runFor(Variant(workspace.model()), m_options.run)),
      m_baseline(workspace.runFor(Variant(workspace.model(), m_options.baseline), m_options.run)),
      m_masked(workspace.runFor(Variant(workspace.model(), m_options.mask), m_options.run)) {
    if (m_options.examples > 0)
        m_wanted = std::min(m_wanted, m_options.examples);
    while (m_wanted > 0 && isLeftOut(m_wanted - 1))
        --m_wanted;
}

bool PairedRuns::isLeftOut(int position) const {
    return !m_options.isLeftOut.empty() && m_options.isLeftOut[m_workspace.corpus()[position].index];
}

PairedRuns::~PairedRuns() {
    // The baseline keeps its sentences in flight: the next mask needs it too.
    if (m_masked != m_baseline && m_masked != m_dense)
        m_masked->suspend();
}

void PairedRuns::advance(const Cancellation& cancellation) {
    const bool lendsDrafts = m_workspace.info().task->decodes && m_options.run.needsOutputs &&
                             m_workspace.budget().pace() == Pace::Throughput;
    const int due = std::min(m_wanted - 1, m_masked->finished() + (lendsDrafts ? draftLead : 0));
    if (auto& behind = m_baseline->finished() <= due ? *m_baseline : *m_masked; !isComplete())
        behind.advanceTowards(m_wanted, *m_dense, cancellation);
}

std::map<int, OutcomePair> PairedRuns::pairsByIndex() const {
    std::map<int, OutcomePair> byIndex;
    for (int position = 0; position < done(); ++position)
        if (!isLeftOut(position))
            byIndex[m_workspace.corpus()[position].index] = {m_baseline->outcome(position),
                                                             m_masked->outcome(position)};
    return byIndex;
}

std::vector<Estimate> PairedRuns::estimatesOf(const std::vector<Metric>& metrics, const std::vector<OutcomePair>& pairs,
                                              std::size_t total) const {
    // A language model's examples may all be too short to predict anything of.
    if (pairs.empty() || (m_workspace.info().task->predictsOwnText() &&
                          std::ranges::all_of(pairs, [](const auto& pair) { return pair.masked->predictions == 0; })))
        return {};
    const bool isOriginal = m_options.mask.isEmpty() && m_options.baseline.isEmpty();
    std::vector<Estimate> estimates;
    estimates.reserve(metrics.size());
    for (const auto metric : metrics)
        estimates.push_back(isOriginal ? measure(metric, pairs) : compare(metric, pairs, total));
    return estimates;
}

Evaluation PairedRuns::evaluate(const std::vector<Metric>& metrics, const std::vector<Slice>& slices) const {
    const auto byIndex = pairsByIndex();
    const auto leftOut = static_cast<int>(std::count(m_options.isLeftOut.begin(), m_options.isLeftOut.end(), true));
    Evaluation evaluation{.mask = m_options.mask,
                          .done = static_cast<int>(byIndex.size()),
                          .total = static_cast<int>(m_workspace.corpus().size()) - leftOut,
                          .beam = m_options.run.decoding.beam,
                          .leftOut = leftOut};
    std::vector<OutcomePair> pairs;
    for (const auto& [index, pair] : byIndex) {
        pairs.push_back(pair);
        evaluation.changedOutputs += pair.masked->output != pair.baseline->output ? 1 : 0;
    }
    evaluation.estimates = estimatesOf(metrics, pairs, std::min(m_wanted, evaluation.total));
    if (m_workspace.info().task->writes() && m_options.run.needsOutputs)
        evaluation.health = healthOf(pairs);
    else if (m_workspace.info().task->writes())
        evaluation.changedOutputs = 0;
    for (const auto& slice : slices) {
        pairs.clear();
        for (const int index : slice.examples)
            if (const auto found = byIndex.find(index); found != byIndex.end())
                pairs.push_back(found->second);
        const auto total = isComplete() ? pairs.size() : slice.examples.size();
        evaluation.slices.push_back({slice.name, static_cast<int>(pairs.size()), estimatesOf(metrics, pairs, total)});
    }
    return evaluation;
}

} // namespace headscope
