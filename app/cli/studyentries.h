#pragma once

#include "engine/study/study.h"
#include "engine/task/evaluationrequest.h"

/// What each kind of result adds to the study of --study.
namespace headscope::cli {

void addEntry(Study& study, const WorkspaceHandle& set, const EvaluationRequest& request, const Evaluation& evaluation);
void addEntry(Study& study, const WorkspaceHandle& set, const ScoreRequest& request, const ScoreMap& map);
void addEntry(Study& study, const WorkspaceHandle& set, const RoleRequest& request, const RoleReport& report);
void addEntry(Study& study, const WorkspaceHandle& set, const SentenceRequest& request, const SentenceReport& report);
void addEntry(Study& study, SavedSweep sweep);
void addEntry(Study& study, SavedRandomMasks random);
/// The point's mask becomes the current one. `description` says how its heads were chosen.
void addEntry(Study& study, PruningCurve curve, const CurvePoint& result, const std::string& description);

/// The levels of one gates command, which share a curve.
class StudyLevels {
public:
    /// Later additions bring the level's figures, but not its weights. Returns its point, with them.
    CurvePoint remember(const WorkspaceHandle& set, GatesRequest request, GatesUpdate update);
    /// Adds the update's level, and the figures of all earlier ones again.
    void add(Study& study, const WorkspaceHandle& set, const GatesRequest& request, const GatesUpdate& update);

private:
    std::optional<PruningCurve> m_curve;
    SavedGates m_gates;
};

} // namespace headscope::cli
