#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QComboBox;
class QDoubleSpinBox;
class QPushButton;
class QSpinBox;
class QToolButton;

namespace headscope {

class SpeedControls;

/// The row of the Pruning tab that says what to run: methods, kinds of attention, budget and calibration data.
class PruningControls : public QWidget {
    Q_OBJECT

public:
    explicit PruningControls(Desk& desk, QWidget* parent = nullptr);

    /// These need an open workspace. There is a plan for each method and group of kinds.
    std::vector<PruningPlan> plans() const;
    /// Why the plans cannot be run; empty if they can.
    QString problem() const;
    /// Of the chosen kinds, and not locked.
    std::set<HeadId> removable() const;

signals:
    void changed();

private:
    void createMenus();
    void createBudget();
    QAction* addCheck(QToolButton* button, const QString& text);
    void followModel();
    void followData();
    void showChoices();
    bool hasDrop() const;
    std::set<AttentionKind> chosenKinds() const;
    /// An empty group stands for all kinds.
    std::vector<std::set<AttentionKind>> kindGroups() const;

    Desk& m_desk;
    QToolButton* m_methodButton;
    QToolButton* m_kindButton;
    std::map<PruneMethod, QAction*> m_methods;
    std::map<AttentionKind, QAction*> m_kinds;
    QAction* m_together = nullptr;
    QAction* m_separately = nullptr;
    QComboBox* m_budget;
    QSpinBox* m_share;
    QDoubleSpinBox* m_drop;
    SpeedControls* m_speed;
    /// What the drop is counted in.
    std::optional<Metric> m_metric;
    QComboBox* m_source;
    QComboBox* m_examples;
    QPushButton* m_open;
};

} // namespace headscope
