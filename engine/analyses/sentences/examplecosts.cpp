#include "engine/analyses/sentences/examplecosts.h"

#include "engine/analyses/sentences/sentencejob.h"
#include "engine/task/pairedruns.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

namespace headscope {
namespace {

double harmOf(Metric metric, const Outcome& original, const Outcome& masked) {
    if (metric == Metric::LogitDifference)
        return original.logitDifference - masked.logitDifference;
    return (metric == Metric::Loss ? masked.loss - original.loss : masked.divergence) / std::max(1, masked.predictions);
}

class HurtJob : public WorkspaceJob {
public:
    HurtJob(std::shared_ptr<Workspace> workspace, HurtRequest request, Listener<std::vector<HurtExample>> listener)
        : WorkspaceJob(std::move(workspace)), m_request(std::move(request)), m_listener(std::move(listener)) {}

private:
    State advance(const Cancellation& cancellation) override {
        const auto metric = sensitiveMetricOf(workspace().info());
        if (!m_runs) {
            const auto options = runOptionsFor({metric}, {}, workspace());
            m_original = workspace().runFor(Variant(workspace().model()), options);
            m_runs = std::make_unique<PairedRuns>(workspace(),
                                                  PairedRuns::Options{m_request.mask, {}, options, m_request.examples});
        }
        if (!m_runs->isComplete()) {
            m_runs->advance(cancellation);
            return State::Running;
        }
        std::vector<HurtExample> hurt;
        for (int position = 0; position < m_runs->done(); ++position)
            if (const double harm = harmOf(metric, *m_original->outcome(position), *m_runs->masked().outcome(position));
                harm > 0)
                hurt.push_back({workspace().corpus()[position].index, harm});
        std::ranges::stable_sort(hurt, std::greater(), &HurtExample::harm);
        m_listener.result(std::move(hurt));
        return State::Finished;
    }

    HurtRequest m_request;
    Listener<std::vector<HurtExample>> m_listener;
    std::unique_ptr<PairedRuns> m_runs;
    std::shared_ptr<Run> m_original;
};

class BlameJob : public Job {
public:
    BlameJob(std::shared_ptr<Workspace> workspace, BlameRequest request, Listener<Blame> listener)
        : m_whole(std::move(workspace)), m_request(std::move(request)), m_listener(std::move(listener)) {}

    Urgency urgency() const override { return Urgency::Foreground; }

    State step(const Cancellation& cancellation) override {
        if (!m_example)
            start();
        if (!m_job)
            m_job = createSentenceJob(m_example, {m_masks[m_damages.size()], m_request.decoding},
                                      {[this](const SentenceReport& report) {
                                          m_damages.push_back(report.rows.front().damage.value_or(0));
                                      }});
        if (m_job->step(cancellation) == State::Running)
            return State::Running;
        m_job.reset();
        if (m_damages.size() % 2 == 1)
            publish();
        return m_damages.size() == m_masks.size() ? State::Finished : State::Running;
    }

private:
    void start() {
        const auto& corpus = m_whole->corpus();
        const auto position =
            static_cast<int>(std::ranges::find(corpus, m_request.example, &EncodedExample::index) - corpus.begin());
        m_example =
            std::make_shared<Workspace>(*m_whole, m_whole->model(), std::vector{position}, m_whole->budget().pace());
        const auto all = m_request.mask.withOriginalWeights();
        m_masks = {all};
        for (const auto head : all.offHeads()) {
            m_masks.emplace_back().setOffAt(head, all.placesOf(head));
            m_masks.back().setAblation(all.ablation());
            m_masks.emplace_back(all).setOff(head, false);
        }
    }

    void publish() const {
        Blame blame{.damage = m_damages.front(), .total = m_request.mask.count()};
        for (std::size_t alone = 1; alone < m_damages.size(); alone += 2)
            blame.heads.push_back(
                {*m_masks[alone].offHeads().begin(), m_damages[alone], blame.damage - m_damages[alone + 1]});
        std::ranges::stable_sort(blame.heads, std::greater(), &HeadBlame::share);
        m_listener.progress({"Trying each head on the example", std::ssize(blame.heads), blame.total});
        m_listener.result(std::move(blame));
    }

    std::shared_ptr<Workspace> m_whole;
    BlameRequest m_request;
    Listener<Blame> m_listener;
    std::shared_ptr<Workspace> m_example;
    /// The whole mask; then, for each of its heads, that head alone and all the others.
    std::vector<HeadMask> m_masks;
    std::vector<double> m_damages;
    std::unique_ptr<Job> m_job;
};

} // namespace

Metric sensitiveMetricOf(const WorkspaceInfo& info) {
    const auto available = info.availableMetrics();
    if (available.front() == Metric::LogitDifference)
        return Metric::LogitDifference;
    return std::ranges::count(available, Metric::Loss) > 0 ? Metric::Loss : info.task->denseMetrics.back();
}

std::unique_ptr<Job> createHurtJob(std::shared_ptr<Workspace> workspace, HurtRequest request,
                                   Listener<std::vector<HurtExample>> listener) {
    return std::make_unique<HurtJob>(std::move(workspace), std::move(request), std::move(listener));
}

std::unique_ptr<Job> createBlameJob(std::shared_ptr<Workspace> workspace, BlameRequest request,
                                    Listener<Blame> listener) {
    return std::make_unique<BlameJob>(std::move(workspace), std::move(request), std::move(listener));
}

} // namespace headscope
