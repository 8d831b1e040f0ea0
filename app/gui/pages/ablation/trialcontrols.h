#pragma once

#include "app/gui/state/trialstore.h"

#include <QWidget>

class QComboBox;
class QLineEdit;
class QToolButton;

namespace headscope {

/// One that shows and sets the store's sample size.
QComboBox* sampleBox(Workbench& workbench, TrialStore& store);
/// Lists the open test sets, keeps the choice if it can, and hides the box while there is only one. It emits nothing.
void listSets(QComboBox* box, const Workbench& workbench);
const WorkspaceHandle& chosenSet(const QComboBox* box, const Workbench& workbench);
/// As in "t5-small on newstest2013.en".
QString describeSet(const Workbench& workbench, const WorkspaceHandle& set);

/// The row of the Ablation tab that says what to measure.
class TrialControls : public QWidget {
    Q_OBJECT

public:
    TrialControls(Workbench& workbench, TrialStore& store, QWidget* parent = nullptr);

    Experiment experiment() const;
    void setExperiment(Experiment experiment);
    /// Needs an open workspace. It has no heads while there is a problem().
    TrialPlan plan() const;
    /// Why nothing can be measured, or empty.
    QString problem() const;
    /// How the mask that the trials start from differs from the current one, where that may surprise; or empty.
    QString baseCaveat() const;
    /// Into the plan's slices. None: all examples.
    std::optional<int> sliceIndex() const;
    const Slice* slice() const;
    /// The same trials on all of the other test set, still without heads. None if there is no such test.
    std::optional<TrialPlan> heldOutPlan() const;

signals:
    void changed();

private:
    bool isBaseEarlierMask() const;
    void createBoxes();
    void listChoices();
    void listSlices();
    void showWhatApplies();
    void followMask();
    void putShownLast(Study& study) const;
    void showLatestOf(const Study& study);
    void sliceWhatIsDone();
    HeadMask base() const;
    std::vector<HeadId> heads() const;
    const WorkspaceHandle& otherSet() const;

    Workbench& m_workbench;
    TrialStore& m_store;
    QComboBox* m_experiment;
    QComboBox* m_set;
    QComboBox* m_metric;
    QComboBox* m_base;
    QLineEdit* m_heads;
    QToolButton* m_useSelection;
    QComboBox* m_sliceKey;
    QComboBox* m_slice;
    QComboBox* m_test;
    std::vector<Slice> m_slices;
    HeadMask m_currentMask;
    HeadMask m_earlierMask;
};

} // namespace headscope
