#include "app/cli/studyentries.h"

#include "engine/analyses/prune/curves.h"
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

void addEntry(Study& study, PruningCurve curve, const CurvePoint& result, const std::string& description) {
    const auto data = curve.plan.data();
    const auto origin = std::make_shared<const MaskOrigin>(originOf(curve, result, description, false));
    const auto& mask = result.mask();
    study.goTo({concat("Command line: pruned, ", mask.count(), " off"), mask, mask.isEmpty() ? nullptr : origin});
    // The window measures its first set.
    study.sets = data.evaluation ? std::vector{data.evaluation, data.calibration} : std::vector{data.calibration};
    auto evaluation = result.measured.evaluation;
    evaluation.leftOut = static_cast<int>(infoOf(data.reported()).examples.size()) - evaluation.total;
    if (evaluation.leftOut == overlapOf(infoOf(data.reported()), origin->usedFor(mask)).leftOut())
        study.results.evaluations.push_back({data.reported(), study.decoding, evaluation});
    study.metric = curve.plan.request.metrics.front();
    study.pruningData = data;
    study.results.curves.push_back(std::move(curve));
}

CurvePoint StudyLevels::remember(const WorkspaceHandle& set, GatesRequest request, GatesUpdate update) {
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
    auto& point = insertLevel(*m_curve, level);
    auto whole = point;
    level.evaluation.mask = point.measured.evaluation.mask = point.mask().withOriginalWeights();
    update.split.reportingSet.reset();
    m_gates.runs.push_back({level.target, update});
    return whole;
}

void StudyLevels::add(Study& study, const WorkspaceHandle& set, const GatesRequest& request,
                      const GatesUpdate& update) {
    const auto result = remember(set, request, update);
    auto curve = *m_curve;
    *std::ranges::find(curve.points, result.target, &CurvePoint::target) = result;
    addEntry(study, std::move(curve), result, originOf(*result.target, request.mode, update.split));
    study.results.gates = m_gates;
}

} // namespace headscope::cli
