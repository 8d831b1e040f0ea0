#pragma once

#include "app/gui/state/focus.h"
#include "app/gui/state/previewer.h"
#include "engine/study/study.h"

#include <QUndoStack>
#include <list>

namespace headscope {

class AblationChoice;
class Inspector;
class Scoreboard;
class SecondSet;
class StudyKeeper;
struct Pruning;

/// The one owner of what the window's views share: the open workspace, the mask with its history, the selection and
/// the latest results. A view with an analysis of its own runs it on session() through addChannel().
class Workbench : public Focus {
    Q_OBJECT

public:
    /// The mask after one edit, and what was last measured of it.
    struct HistoryEntry {
        HeadMask mask;
        /// By the metric that was chosen, which comes first in each.
        std::map<Metric, std::optional<Evaluation>> evaluations;
        /// Of the pruning, refits and edits by hand since all heads were on. May be null.
        std::shared_ptr<const MaskOrigin> origin;

        /// The one with most examples among those that hold the metric, or null.
        const Evaluation* bestFor(Metric metric) const;
        /// What its figures leave out, where other examples remain.
        TextSet usedTexts() const { return origin ? origin->usedFor(mask) : TextSet(); }
    };

    /// Who wants a channel's results.
    enum class Work {
        /// The user has asked for them, and would miss them.
        Requested,
        /// They are computed unasked, and kept in a study.
        Automatic,
        /// No study holds them.
        Passing
    };

    /// `threads` is as in SessionOptions.
    explicit Workbench(int threads = 0);
    ~Workbench() override;

    Session& session() { return m_session; }
    /// Its progress and Cancel show in the status bar and its failures in the message bar. It is cancelled before
    /// opened(), and lives as long as the workbench.
    RequestChannel& addChannel(Work work = Work::Requested);
    Previewer& previewer() { return m_previewer; }
    Inspector& inspector() const { return *m_inspector; }
    Scoreboard& scoreboard() const { return *m_scoreboard; }
    SecondSet& secondSet() const { return *m_secondSet; }
    AblationChoice& ablationChoice() const { return *m_ablationChoice; }
    Pruning& pruning() const { return *m_pruning; }
    StudyKeeper& studyKeeper() const { return *m_studyKeeper; }

    /// What is open stays as it is until the new workspace is ready. `off` is a mask to start with.
    void open(const OpenRequest& request, const QString& off = {});
    RequestChannel& opening() { return m_opening; }
    /// Is given the step that replaces what is open, once the new is ready. It may ask the user first.
    using LeavingGuard = std::function<void(const std::function<void()>& replace)>;
    void guardLeaving(LeavingGuard guard) { m_leavingGuard = std::move(guard); }
    void leave(const std::function<void()>& replace) { m_leavingGuard ? m_leavingGuard(replace) : replace(); }
    /// The whole state, with what the views add to it. Needs an open workspace.
    Study snapshot();
    /// Replaces the whole state.
    void restore(Study study);
    /// Results that came with the study. A view looks here before it computes, and a save keeps them all.
    const Results& stored() const { return m_stored; }
    /// Adds those that a view would otherwise drop for its next.
    void keepInStudy(const Results& results);
    /// As in Study.
    const std::vector<std::string>& staleness() const { return m_staleness; }
    /// Makes the second test set the first, and the first the second.
    void swapSets();
    /// These two are null while nothing is open.
    const WorkspaceHandle& workspace() const { return m_workspace; }
    const WorkspaceInfo* info() const { return m_workspace ? &infoOf(m_workspace) : nullptr; }
    bool hasData() const { return info() && !info()->examples.empty(); }
    /// The same weights with another test set, or null.
    const WorkspaceHandle& secondWorkspace() const;
    bool isOpen(const WorkspaceHandle& set) const { return set == m_workspace || set == secondWorkspace(); }
    /// The one of the two that the scores are computed on.
    const WorkspaceHandle& calibrationWorkspace() const;

    const HistoryEntry& currentEdit() const { return m_history[m_undoStack.index()]; }
    const HeadMask& mask() const { return currentEdit().mask; }
    /// Takes the mask as it is, with its ablation and its weights. Without an origin, it keeps the current one.
    void pushMask(HeadMask mask, const QString& description, std::shared_ptr<const MaskOrigin> origin = {});
    /// Takes the heads from `mask`, and keeps the current kind of ablation.
    void changeMask(const HeadMask& mask, const QString& description);
    void changeAblation(const Ablation& ablation);
    void toggleHeads(const std::vector<HeadId>& heads);
    /// Reports a misspelt mask through failed().
    void setMaskFromText(const QString& text, const QString& description);
    QUndoStack* undoStack() { return &m_undoStack; }
    /// Entry 0 is the unmasked model; the undo stack's index is the current one.
    const std::vector<HistoryEntry>& history() const { return m_history; }
    /// Returns an edit other than the current one to the original weights.
    void releaseWeights(int edit);
    const std::vector<NamedMask>& namedMasks() const { return m_namedMasks; }
    /// Gives the current mask the name, which another loses.
    void nameMask(const std::string& name);
    void applyNamedMask(const std::string& name);
    void forgetNamedMask(const std::string& name);

    Metric metric() const { return m_metric; }
    void setMetric(Metric metric);
    const DecodingOptions& decoding() const { return m_decoding; }
    int beam() const { return m_decoding.beam; }
    void setBeam(int beam);
    /// Of the current mask, in the chosen metric.
    const std::optional<Evaluation>& evaluation() const;
    /// Of the latest labelsReviewed(). Empty if there is no reason to doubt the labels.
    const std::string& labelWarning() const { return m_labelWarning; }
    bool isEvaluating() const { return m_evaluating.isRunning(); }
    void evaluate();
    /// Keeps an evaluation of workspace() against the original model, to answer a later click at once. One that is
    /// incomplete, of a sample or of another beam is ignored.
    void remember(const Evaluation& evaluation);
    /// Parts of workspace()'s data that get figures of their own in evaluation(), until the next opened().
    void setImpactSlices(std::vector<Slice> slices);
    /// The latest edit that has no figure in the chosen metric.
    std::optional<int> unmeasuredEdit() const;
    /// Measures those edits one after another, until the mask changes.
    void completeHistory();

    const std::optional<ScoreMap>& scores(ScoreKind kind) const;
    bool isScoring(ScoreKind kind) const;
    /// Starts a score that is neither complete nor running. AttnLRP is computed only after this.
    void requestScore(ScoreKind kind);
    /// The part of calibrationWorkspace()'s data that the scores are limited to.
    const std::optional<Slice>& slice() const;

    /// It is measured on `set`, or else on workspace().
    void exportTo(const ExportRequest& request, const WorkspaceHandle& set = {});
    bool isExporting() const { return m_exporting.isRunning(); }

    /// The running work that matters most to the user, which cancelActivity() stops.
    std::optional<Progress> activity() const;
    void cancelActivity();
    /// An export, or else the latest running work that the user has asked for.
    std::optional<Progress> requestedWork() const;

signals:
    /// Also after the two sets are swapped.
    void opened();
    /// After opened(), if it came of open(): this is a new study.
    void begun();
    /// After opened(), if it came of restore(). Views take their parts of the study.
    void restored(const headscope::Study& study);
    /// Views add their parts.
    void saving(headscope::Study& study);
    /// Something that a study holds has changed, by the user's doing or unasked.
    void worked();
    void computed();
    void secondSetChanged();
    void maskChanged();
    void metricChanged();
    void decodingChanged();
    void evaluationChanged();
    void scoresChanged(headscope::ScoreKind kind);
    void exported(const headscope::ExportReport& report);
    void activityChanged();
    void failed(const QString& message);
    /// The user has begun something else, so an earlier failure is past.
    void movedOn();
    /// Something that the user should know, and that is no failure.
    void noted(const QString& message);
    /// Opening failed, and may succeed with the offer's labels.
    void labelsRefused(const QString& message, const headscope::LabelOffer& offer);
    /// This evaluation's label warning, or its lack of one, rests on more examples than any before it.
    void labelsReviewed(const headscope::Evaluation& evaluation);

private:
    enum class Arrival { Opened, Swapped };

    void adopt(WorkspaceHandle workspace, const QString& off, Arrival arrival);
    void dropResults();
    void announceWorkspace();
    /// Replaces all figures of masks with the stored ones of the first set and the current search.
    void recallOnlyStored();
    void followMask();
    void recall();
    /// Whether it is of the edit's mask, on the examples that the edit is measured on.
    bool answers(const Evaluation& evaluation, const HistoryEntry& edit) const;
    void measure(int edit);
    /// Makes the channel's work the one that the status bar shows whenever it starts.
    void watch(RequestChannel& channel);
    void reportFailure(const Ending& ending);

    WorkspaceHandle m_workspace;
    std::vector<HistoryEntry> m_history{1};
    QUndoStack m_undoStack;
    Metric m_metric = Metric::Accuracy;
    DecodingOptions m_decoding;
    std::vector<NamedMask> m_namedMasks;
    Results m_stored;
    std::vector<std::string> m_staleness;
    std::vector<Evaluation> m_remembered;
    std::vector<Slice> m_impactSlices;
    int m_reviewedExamples = 0;
    std::string m_labelWarning;

    LeavingGuard m_leavingGuard;
    RequestChannel m_opening;
    RequestChannel m_evaluating;
    RequestChannel m_exporting;
    std::list<RequestChannel> m_addedChannels;
    /// The watched channels that are running, in the order of their starts.
    std::vector<RequestChannel*> m_running;
    std::set<const RequestChannel*> m_requestedChannels;
    std::unique_ptr<Scoreboard> m_scoreboard;
    std::unique_ptr<SecondSet> m_secondSet;
    std::unique_ptr<AblationChoice> m_ablationChoice;
    std::unique_ptr<Inspector> m_inspector;
    std::unique_ptr<Pruning> m_pruning;
    std::unique_ptr<StudyKeeper> m_studyKeeper;
    Previewer m_previewer{m_session};
    /// Last, so that its threads have stopped before anything that they call is destroyed.
    Session m_session;
};

/// What opens the same test set again, beside another.
DataRequest dataRequestOf(const WorkspaceHandle& set);

} // namespace headscope
