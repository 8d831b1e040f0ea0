#include "engine/analyses/gates/gatesjob.h"

#include "engine/analyses/gates/gatesettings.h"
#include "engine/analyses/roles/rolesjob.h"
#include "engine/prune/datasplit.h"
#include "engine/prune/labelcheck.h"
#include "engine/prune/pruner.h"
#include "engine/prune/stagedjob.h"
#include "engine/task/workspace.h"
#include "engine/train/background.h"
#include "engine/train/gatefolding.h"
#include "engine/train/heldout.h"
#include "engine/train/student.h"
#include "engine/train/teacher.h"
#include "engine/train/trainer.h"

namespace headscope {
namespace {

/// Of the steps: the first warm the learning rate up, and in the last the weights settle to the fixed gates.
constexpr double warmUpShare = 0.05;
constexpr double settlingShare = 0.25;
/// The running held-out figure is taken so often, on so many examples.
constexpr int checksPerRun = 8;
constexpr int examplesPerCheck = 200;
/// Beside a teacher, of the loss on the outputs.
constexpr double shareOfLabels = 0.5;
/// `refit` ranks anew so often.
constexpr int refittingRounds = 3;

class GatesJob : public StagedJob {
public:
    GatesJob(std::shared_ptr<Workspace> data, GatesRequest request, Listener<GatesUpdate> listener)
        : StagedJob(listener.progress), m_data(std::move(data)), m_request(std::move(request)),
          m_listener(std::move(listener)) {}

    void interrupt() override {
        if (m_isPrepared)
            m_trainer->save();
    }

private:
    Steps& steps() override { return m_steps; }
    std::string outOfMemoryMessage() const override { return Trainer::outOfMemoryMessage; }

    Steps run() {
        co_yield requireSoundLabels(m_data, m_stage, m_labelWarning);
        co_yield requireSoundLabels(m_request.evaluation, m_stage, m_labelWarning);
        const std::function<void()> prepare = [this] { this->prepare(); };
        co_yield inBackground(prepare);
        m_trainer->joinRanks(m_notes, m_stage.cancellation);
        if (m_request.startsFromRefit && !m_request.target.isControl() && m_trainer->step() == 0) {
            if (m_data->ranks()->isFirst())
                co_yield startFromRefit();
            m_trainer->adoptFirstRanks(m_stage.cancellation);
        }
        publish();
        const HeadMask original;
        co_yield findRoles(original, m_level.rolesBefore);
        while (true) {
            const int every = (m_request.training.steps + checksPerRun - 1) / checksPerRun;
            if ((m_trainer->step() % every == 0 || m_trainer->isFinished()) && !m_trainer->point().heldOut)
                co_yield check();
            publish();
            if (m_trainer->isFinished())
                break;
            co_yield m_trainer->takeStep(m_stage);
        }
        co_yield m_trainer->saveInBackground();
        co_yield conclude();
    }

    std::optional<WeightScope> scope() const {
        if (m_request.mode == GateMode::Frozen)
            return std::nullopt;
        return m_request.mode == GateMode::Encoder ? WeightScope::Encoder : WeightScope::Whole;
    }

    void prepare() {
        if (const auto precision = m_data->model()->precision; precision != Precision::Fp32)
            throw InputError("Training starts from exact weights, and the model is open in ", precisionName(precision),
                             ". Open it in fp32; training has a precision of its own.");
        auto split = splitForTraining(*m_data, m_request.evaluation, m_request.heldOutExamples);
        m_split = split.summary;
        m_request = settled(m_request, *m_data, split.training, *m_split.reportingSet);
        m_level = {.target = m_request.target, .gated = gatedHeads(m_request, m_data->info().layout)};
        auto later = m_request;
        for (const auto& target : m_request.laterTargets) {
            later.target = target;
            gatedHeads(later, m_data->info().layout);
        }
        // What the first rank does with the result, it does alone.
        if (m_data->ranks()->count() > 1)
            m_split.reportingSet = sharedCopyOf(*m_split.reportingSet, std::make_shared<Ranks>());

        const auto& options = m_request.training;
        const double steps = options.steps;
        const int learningSteps = static_cast<int>(std::ceil(steps * (scope() ? 1 - settlingShare : 1)));
        m_gates.emplace(m_request, learningSteps, *m_data->model(), m_data->info().request.seed);
        const auto rate = [steps, peak = options.learningRate.value_or(m_request.relativeRate)](int step) {
            return peak * std::min({1.0, step / (warmUpShare * steps), (steps + 1 - step) / (settlingShare * steps)});
        };
        const auto settings = settingsOf(m_request, *m_data, split.training);
        // A folder that exists is checked before its state is read. A new one is made once the run is sure to start.
        if (fs::exists(options.folder))
            m_folder.emplace(options.folder, settings, options.resumes, *m_data->ranks());
        if (m_request.startsFromRefit)
            m_calibration = calibrationFrom(*m_data, split.training);
        if (m_request.distils && !m_request.target.isControl())
            m_teacher.emplace(Variant(m_data->model(), m_request.control.value_or(HeadMask())),
                              Teacher::Options{{}, predictionsPerToken(*m_data, split.training), shareOfLabels});
        m_trainer.emplace(Trainer::Setup{.data = m_data,
                                         .positions = std::move(split.training),
                                         .options = options,
                                         .scope = scope(),
                                         .learningRate = rate,
                                         .scalesRates = !options.learningRate,
                                         .gates = &*m_gates,
                                         .stateFile = m_request.stateFile(),
                                         .cancellation = m_stage.cancellation,
                                         .teacher = m_teacher ? &*m_teacher : nullptr});
        if (!m_folder)
            m_folder.emplace(options.folder, settings, options.resumes, *m_data->ranks());
        m_notes = m_folder->notes();
        m_isPrepared = true;
    }

    Steps startFromRefit() {
        const auto pruner = createRefitPruner(std::move(m_calibration), m_stage);
        auto candidates = m_level.gated;
        const int open = openAtStart(m_request, m_data->info().layout);
        HeadMask mask(m_request.off);
        for (int round = refittingRounds; round > 0 && std::ssize(candidates) > open; --round) {
            const int count = (static_cast<int>(candidates.size()) - open + round - 1) / round;
            co_yield pruner->rank(mask, count, candidates);
            for (const auto head : std::span(candidates).first(count))
                mask.setOff(head);
            candidates.erase(candidates.begin(), candidates.begin() + count);
            co_yield pruner->compensate(mask);
        }
        m_trainer->assign(refittedTensorsOf(Variant(m_data->model(), mask)));
        m_gates->close(mask.offHeads());
    }

    Steps takeSnapshot(HeadMask& mask) {
        const std::function<void()> fold = [&] {
            const auto description =
                concat(scope() ? "trained" : "scaled by gates that were trained", " for ", m_trainer->step(),
                       " steps on ", m_data->info().request.data.path.filename().string());
            mask = foldedMask(*m_data->model(), m_gates->values(m_trainer->step()), m_trainer->snapshot(),
                              scope().value_or(WeightScope::Whole), description);
        };
        co_yield inBackground(fold);
    }

    TrialsRequest trialOf(const HeadMask& mask, const HeadMask& baseline) const {
        return {"Measuring", {mask}, baseline, m_request.training.metrics, m_request.training.decoding};
    }

    Steps check() {
        HeadMask mask;
        co_yield takeSnapshot(mask);
        // As its own baseline, it is the only model that runs.
        auto request = trialOf(mask, mask);
        request.metrics.resize(1);
        request.examples = examplesPerCheck;
        const auto set = sharedCopyOf(*m_split.reportingSet, m_data->ranks());
        Evaluation result;
        co_yield measure(set, request, m_stage, result);
        if (!result.estimates.empty())
            m_trainer->point().heldOut = result.estimates.front().value;
    }

    Steps findRoles(const HeadMask& mask, HeadRoles& roles) {
        if (!m_data->ranks()->isFirst())
            co_return;
        const RoleRequest request{.mask = mask, .conllu = m_request.conllu, .sentences = GatesRequest::roleSentences};
        const auto keep = [&roles](const RoleReport& report) {
            for (const auto& score : report.scores)
                if (score.hasRole)
                    roles[score.head].insert(score.role);
        };
        const auto job = createRolesJob(m_split.reportingSet, request, {keep, m_stage.progress});
        co_yield stepsOf(*job, m_stage);
    }

    Steps conclude() {
        HeadMask mask;
        co_yield takeSnapshot(mask);
        auto request = trialOf(mask, {});
        const auto set = sharedCopyOf(*m_split.reportingSet, m_data->ranks());
        co_yield measure(set, request, m_stage, m_level.evaluation);
        if (m_request.control) {
            request.baseline = *m_request.control;
            Evaluation compared;
            co_yield measure(set, request, m_stage, compared);
            m_level.againstControl = compared.estimates;
        }
        co_yield findRoles(mask, m_level.roles);
        m_level.closedAt = m_gates->closedAt();
        m_level.evaluation.labelWarning = m_labelWarning;
        m_level.headline.sentence = headline();
        if (const auto& compared = m_level.againstControl; !compared.empty())
            m_level.headline.brief =
                concat(metricTitle(compared.front().metric), " against the control ", spellChange(compared.front()));
        publish(m_level);
    }

    std::string headline() const {
        const auto& overall = m_level.evaluation.estimates.front();
        const bool hasControl = !m_level.againstControl.empty();
        const auto& estimate = hasControl ? m_level.againstControl.front() : overall;
        const auto file = m_split.reportingSet->info().request.data.path.filename().string();
        const auto figures = concat(
            m_level.mask().count(), " of ", m_data->info().layout.heads().size(), " heads, ",
            spellFromTo(estimate, m_level.evaluation.total, file, m_request.off.empty() && m_request.locked.empty()),
            ' ', spellChange(estimate), '.');
        if (hasControl)
            return concat("Against the control, which trained as long with all its heads: without ", figures,
                          " Before training it was ", spellFigure(overall.baseline, overall.metric),
                          ": both have adapted to this data, and may do worse on other text.");
        return concat("Without ", figures,
                      scope() ? " That includes what training on this data gains, which can hide what pruning costs."
                              : "");
    }

    void publish(std::optional<GateLevel> result = {}) const {
        const int step = m_trainer->step();
        HeadMask closed;
        for (const auto& [head, value] : m_gates->values(step))
            closed.setOff(head, value == 0);
        m_listener.result(
            {m_split, m_notes, m_trainer->history(), m_gates->openProbability(step), closed, std::move(result)});
    }

    std::shared_ptr<Workspace> m_data;
    GatesRequest m_request;
    Listener<GatesUpdate> m_listener;
    DataSplit m_split;
    std::vector<std::string> m_notes;
    std::string m_labelWarning;
    GateLevel m_level;
    std::optional<RunFolder> m_folder;
    std::optional<Gates> m_gates;
    std::shared_ptr<Workspace> m_calibration;
    std::optional<Teacher> m_teacher;
    std::optional<Trainer> m_trainer;
    std::atomic<bool> m_isPrepared = false;
    Steps m_steps = run();
};

} // namespace

std::unique_ptr<Job> createGatesJob(std::shared_ptr<Workspace> data, GatesRequest request,
                                    Listener<GatesUpdate> listener) {
    return std::make_unique<GatesJob>(std::move(data), std::move(request), std::move(listener));
}

} // namespace headscope
