#pragma once

#include "app/gui/previewer.h"

#include <QUndoStack>

namespace headscope {

inline constexpr std::array scoreKinds{ScoreKind::Importance, ScoreKind::Relevance, ScoreKind::Confidence};

/// The one owner of what the window shows: the open workspace, the mask with its history, and the latest results.
/// Views read it and call it; only it talks to the engine.
class Workbench : public QObject {
    Q_OBJECT

public:
    static constexpr int defaultScoreSample = 256;

    /// The mask after one edit, and what was last measured of it.
    struct HistoryEntry {
        HeadMask mask;
        /// By the metric that was chosen, which comes first in each.
        std::map<Metric, std::optional<Evaluation>> evaluations;

        /// The one with most examples among those that hold the metric, or null.
        const Evaluation* bestFor(Metric metric) const;
    };

    explicit Workbench(QObject* parent = nullptr);
    ~Workbench() override;

    /// What is open stays as it is until the new workspace is ready. `off` is a mask to start with.
    void open(const OpenRequest& request, const QString& off = {});
    Previewer& previewer() { return m_previewer; }
    /// Null while nothing is open.
    const WorkspaceInfo* info() const { return m_workspace ? &infoOf(m_workspace) : nullptr; }
    bool hasData() const { return info() && !info()->examples.empty(); }

    const HeadMask& mask() const { return history()[m_undoStack.index()].mask; }
    void changeMask(const HeadMask& mask, const QString& description);
    void toggleHeads(const std::vector<HeadId>& heads);
    /// Reports a misspelt mask through failed().
    void setMaskFromText(const QString& text, const QString& description);
    QUndoStack* undoStack() { return &m_undoStack; }
    /// Entry 0 is the unmasked model; the undo stack's index is the current one.
    const std::vector<HistoryEntry>& history() const { return m_history; }

    HeadId currentHead() const { return m_currentHead; }
    void setCurrentHead(HeadId head);

    Metric metric() const { return m_metric; }
    void setMetric(Metric metric);
    /// Of the current mask, in the chosen metric.
    const std::optional<Evaluation>& evaluation() const;
    bool isEvaluating() const { return m_evaluating.isRunning(); }
    void evaluate();
    /// The latest edit that has no figure in the chosen metric.
    std::optional<int> unmeasuredEdit() const;
    /// Measures those edits one after another, until the mask changes.
    void completeHistory();
    int beam() const { return m_decoding.beam; }
    void setBeam(int beam);

    const std::optional<ScoreMap>& scores(ScoreKind kind) const { return scoring(kind).map; }
    bool isScoring(ScoreKind kind) const { return scoring(kind).channel.isRunning(); }
    /// Whether all three scores are complete, or on their way, under the current mask.
    bool areScoresCurrent() const;
    void rescore();
    int scoreSample() const { return m_scoreSample; }
    /// Zero: all examples.
    void setScoreSample(int size);

    const std::optional<Inspection>& inspection() const { return m_inspection; }
    bool isInspecting() const { return m_inspecting.isRunning(); }
    bool isInspectionCurrent() const { return m_isInspectionCurrent; }
    void inspect(const std::string& text, const std::optional<std::string>& pair);

    void exportTo(const std::filesystem::path& folder);
    bool isExporting() const { return m_exporting.isRunning(); }

    /// The running work that matters most to the user, which cancelActivity() stops.
    std::optional<Progress> activity() const;
    void cancelActivity();

signals:
    void opened();
    void maskChanged();
    void currentHeadChanged();
    void evaluationChanged();
    void scoresChanged(headscope::ScoreKind kind);
    void inspectionChanged();
    void exported(const headscope::ExportReport& report);
    void activityChanged();
    void failed(const QString& message);
    /// Opening failed, and may succeed with the offer's labels.
    void labelsRefused(const QString& message, const headscope::LabelOffer& offer);
    /// This evaluation's label warning, or its lack of one, rests on more examples than any before it.
    void labelsReviewed(const headscope::Evaluation& evaluation);

private:
    struct Scoring {
        RequestChannel channel;
        std::optional<ScoreMap> map;
    };

    const Scoring& scoring(ScoreKind kind) const { return m_scorings.at(static_cast<std::size_t>(kind)); }
    Scoring& scoring(ScoreKind kind) { return m_scorings.at(static_cast<std::size_t>(kind)); }
    void adopt(WorkspaceHandle workspace, const QString& off);
    void reportFailure(const Ending& ending);
    void measure(int edit);
    bool isScoringAny() const;
    void followMask();
    void reinspect();

    WorkspaceHandle m_workspace;
    std::vector<HistoryEntry> m_history{1};
    QUndoStack m_undoStack;
    HeadId m_currentHead;
    Metric m_metric = Metric::Accuracy;
    int m_reviewedExamples = 0;
    DecodingOptions m_decoding;
    int m_scoreSample = defaultScoreSample;
    HeadMask m_scoredMask;
    std::optional<InspectionRequest> m_inspected;
    std::optional<Inspection> m_inspection;
    bool m_isInspectionCurrent = false;

    RequestChannel m_opening;
    RequestChannel m_evaluating;
    RequestChannel m_inspecting;
    RequestChannel m_exporting;
    std::array<Scoring, scoreKinds.size()> m_scorings;
    Previewer m_previewer{m_session};
    /// Last, so that its threads have stopped before anything that they call is destroyed.
    Session m_session;
};

} // namespace headscope
