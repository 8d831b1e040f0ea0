#pragma once

#include "app/gui/state/desk.h"
#include "engine/analyses/allbutone/allbutone.h"

#include <QWidget>

class QComboBox;
class QLineEdit;
class QToolButton;

namespace headscope {

/// The row that says what a sweep of one experiment measures.
class TrialControls : public QWidget {
    Q_OBJECT

public:
    TrialControls(Desk& desk, Experiment experiment, QWidget* parent = nullptr);

    /// These two need an open workspace, and have the trials that the study has for them. They say nothing while there
    /// is a problem().
    SweepAnalysis sweep() const;
    AllButOneAnalysis allButOne() const;
    /// Why nothing can be measured, or empty.
    QString problem() const;
    /// How the mask that the trials start from differs from the current one, where that may surprise; or empty.
    QString baseCaveat() const;
    /// Into the plan's slices. None: all examples.
    std::optional<int> sliceIndex() const;
    const Slice* slice() const;

signals:
    void changed();

private:
    bool isBaseEarlierMask() const;
    void createBoxes();
    void listChoices();
    void listSlices();
    void showWhatApplies();
    void followMask();
    void raiseShown() const;
    void showLatest();
    void sliceWhatIsDone();
    HeadMask base() const;
    /// Throws InputError for a misspelt one.
    std::set<HeadId> typedHeads() const;
    WorkspaceHandle otherSet() const;

    Desk& m_desk;
    Experiment m_experiment;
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
