#include "app/cli/studyentries.h"

#include "engine/api/curves.h"
#include "engine/api/session.h"
#include "engine/core/errors.h"

#include <algorithm>

namespace headscope::cli {
namespace {

void goTo(Study& study, const HeadMask& mask) {
    study.goTo({concat("Command line: ", mask.count(), " off"), mask});
}

} // namespace

void addEntry(Study& study, const WorkspaceHandle& set, const EvaluationRequest& request,
              const Evaluation& evaluation) {
    goTo(study, request.mask);
    study.results.evaluations.push_back({set, request.decoding, evaluation});
}

void addEntry(Study& study, const WorkspaceHandle& set, const ScoreRequest& request, const ScoreMap& map) {
    goTo(study, request.mask);
    study.results.scores.push_back({set, request.slice, map});
    if (request.slice)
        return;
    auto& choice = study.scoring.emplace(
        ScoringChoice{.mask = request.mask, .isPerToken = map.isPerToken, .isOnSecondSet = set != study.sets.front()});
    if (map.total < map.available)
        choice.sample = std::min(choice.sample, static_cast<int>(map.total));
}

void addEntry(Study& study, const WorkspaceHandle& set, const RoleRequest& request, const RoleReport& report) {
    goTo(study, request.mask);
    study.results.roles.push_back({set, std::make_shared<const RoleReport>(report)});
}

void addEntry(Study& study, const WorkspaceHandle& set, const SentenceRequest& request, const SentenceReport& report) {
    goTo(study, request.mask);
    SentenceTable table({set, &infoOf(set)}, !request.mask.isEmpty());
    table.add(report);
    study.results.sentences.push_back({set, request.mask, request.decoding, std::move(table)});
}

void addEntry(Study& study, SavedSweep sweep) {
    goTo(study, sweep.base);
    study.results.sweeps.push_back(std::move(sweep));
}

void addEntry(Study& study, SavedRandomMasks random) {
    goTo(study, random.request.masks.front());
    study.results.randomMasks.push_back(std::move(random));
}

void addEntry(Study& study, PruningCurve curve, const HeadMask& result, const std::string& origin) {
    const auto data = curve.plan.data();
    const auto& calibrationFile = infoOf(data.calibration).request.data.path;
    MaskOrigin chosen{result.offHeads(), origin, {calibrationFile}, calibrationFile};
    if (result.weights())
        chosen.fittedOn = calibrationFile;
    // Heads that are named may have been picked with the reported figures in sight.
    if (!curve.plan.request.off.empty() || !curve.plan.request.locked.empty())
        chosen.chosenOn.push_back(infoOf(data.reported()).request.data.path);
    study.goTo({concat("Command line: pruned, ", result.count(), " off"), result,
                std::make_shared<const MaskOrigin>(std::move(chosen))});
    if (data.evaluation) {
        // The window measures its first set.
        study.sets = {data.evaluation, data.calibration};
        for (const auto& point : curve.points)
            if (point.mask() == result)
                study.results.evaluations.push_back({data.evaluation, study.decoding, point.measured.evaluation});
    }
    study.metric = curve.plan.request.metrics.front();
    study.pruningData = data;
    study.results.curves.push_back(std::move(curve));
}

void StudyLevels::add(Study& study, const WorkspaceHandle& set, GatesRequest request, GatesUpdate update) {
    auto& level = *update.result;
    if (!m_curve) {
        PruningPlan plan{
            set,
            {.kinds = request.mode == GateMode::Encoder ? gatedKinds(request, infoOf(set).layout) : request.kinds,
             .locked = request.locked,
             .off = request.off,
             .decoding = request.training.decoding,
             .evaluation = request.evaluation}};
        for (const auto& estimate : level.evaluation.estimates)
            plan.request.metrics.push_back(estimate.metric);
        // As the study spells it, which knows a run by its folder.
        request.training.folder = std::filesystem::absolute(request.training.folder).lexically_normal();
        if (request.training.epochs == 0)
            request.training.steps = update.history.steps;
        m_curve = gatesCurveOf(plan, request, update);
        m_gates.plan = {plan, *m_curve->gates, request.laterTargets};
    }
    const auto result = insertLevel(*m_curve, level).mask();
    addEntry(study, *m_curve, result, originOf(level.target, request.mode, update.split));
    level.evaluation.mask = result.withOriginalWeights();
    update.split.reportingSet.reset();
    m_gates.runs.push_back({level.target, update});
    study.results.gates = m_gates;
}

} // namespace headscope::cli
