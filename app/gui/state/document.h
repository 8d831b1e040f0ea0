#pragma once

#include "app/gui/state/notices.h"
#include "engine/study/study.h"

#include <QUndoStack>

namespace headscope {

/// Owns the study, which is the only store of masks, choices and results, and tells of its changes.
class Document : public QObject {
    Q_OBJECT

public:
    explicit Document(Notices& notices);
    ~Document() override;

    const Study& study() const { return m_study; }

    // The test sets.
    /// These two are null while nothing is open.
    WorkspaceHandle workspace() const { return m_study.sets.empty() ? nullptr : m_study.sets.front(); }
    const WorkspaceInfo* info() const { return m_study.sets.empty() ? nullptr : &infoOf(m_study.sets.front()); }
    bool hasData() const { return info() && !info()->examples.empty(); }
    /// The same weights with another test set, or null.
    WorkspaceHandle secondSet() const { return m_study.sets.size() > 1 ? m_study.sets.back() : nullptr; }
    /// The one of the two that the heatmaps' scores are computed on.
    WorkspaceHandle scoredSet() const { return scoring().isOnSecondSet ? secondSet() : workspace(); }
    /// A name for either set that tells it from the other.
    QString nameOf(const WorkspaceHandle& set) const;
    /// Begins a new study. The same model keeps its masks, as far as they still hold.
    void begin(const WorkspaceHandle& workspace);
    /// Gives a study without data its first set, and stays that study.
    void addFirstSet(const WorkspaceHandle& workspace);
    void restore(Study study);
    void swapSets();
    /// Null closes it.
    void setSecondSet(const WorkspaceHandle& set);

    // The mask.
    const NamedMask& currentEdit() const { return m_study.history[m_study.currentEdit]; }
    const HeadMask& mask() const { return currentEdit().mask; }
    /// The first set, under the mask and the search.
    Subject subject() const { return {workspace(), mask(), m_study.decoding}; }
    /// Takes the mask as it is, with its ablation and its weights. Without an origin, it keeps the current one.
    void pushMask(HeadMask mask, const QString& description, std::shared_ptr<const MaskOrigin> origin = {});
    /// Takes the heads from `mask`, and keeps the current kind of ablation.
    void changeMask(const HeadMask& mask, const QString& description);
    void changeAblation(const Ablation& ablation);
    /// As changeMask(), for a click: if that would drop changed weights, the guard is given the step to take or leave.
    void editMask(const HeadMask& mask, const QString& description);
    using WeightsGuard = std::function<void(const std::function<void()>& edit)>;
    void guardWeights(WeightsGuard guard) { m_weightsGuard = std::move(guard); }
    /// The same, with the mask's own ablation.
    void applyMask(const HeadMask& mask, const QString& description);
    void toggleHeads(const std::vector<HeadId>& heads);
    /// Reports a misspelt mask.
    void setMaskFromText(const QString& text, const QString& description);
    QUndoStack* undoStack() { return &m_undoStack; }
    /// Returns the edits that have them to the original weights.
    void releaseWeights(const ChangedWeights& weights);
    /// Gives the current mask the name, which another loses.
    void nameMask(const std::string& name);
    void applyNamedMask(const std::string& name);
    void forgetNamedMask(const std::string& name);
    void addReference(SavedReference reference) { m_study.references.push_back(std::move(reference)); }

    // Choices.
    Metric metric() const { return m_study.metric; }
    void setMetric(Metric metric);
    const DecodingOptions& decoding() const { return m_study.decoding; }
    void setBeam(int beam);
    /// Locks the heads against pruning, or unlocks them if all are locked already.
    void toggleLocks(const std::vector<HeadId>& heads);
    /// An empty one is dropped.
    void setNote(HeadId head, const std::string& note);
    const ScoringChoice& scoring() const { return *m_study.scoring; }
    void setScoring(ScoringChoice choice);
    void setPruningData(PruningData data);

    // Results.
    using ResultTest = std::function<bool(const Analysis&)>;
    void put(const std::shared_ptr<Analysis>& result);
    /// In its place, and without a signal.
    void exchange(const Analysis& result, std::shared_ptr<const Analysis> successor);
    void drop(const ResultTest& isUnwanted);
    /// Makes these the latest, which a study opens on.
    void raise(const ResultTest& isShown);

signals:
    /// What is open is about to be replaced.
    void leaving();
    /// Also after the two sets are swapped. The signals below it follow, but for resultChanged().
    void opened();
    void secondSetChanged();
    /// One of these two, unless the study goes on with its sets swapped, or with its first data.
    void begun();
    void restored();
    void locksChanged();
    /// Also when the metric or the search does.
    void pruningDataChanged();
    void scoringChanged();
    void maskChanged();

    void metricChanged();
    void decodingChanged();
    void resultChanged(const headscope::AnalysisKind* kind);
    /// Pages raise what they show.
    void saving();
    /// Something that the study's file holds has changed, by the user's doing or unasked.
    void worked();
    void computed();

private:
    enum class Arrival { Begun, Restored, Continued };

    void takeFirstSet(const WorkspaceHandle& workspace, Arrival arrival);

    void adopt(Study study, Arrival arrival);

    Notices& m_notices;
    Study m_study{.scoring = ScoringChoice(), .pruningData = PruningData()};
    /// The masks live in the study; this supplies the position among them, and the menu's texts.
    QUndoStack m_undoStack;
    bool m_isReplacingHistory = false;
    WeightsGuard m_weightsGuard;
};

} // namespace headscope
