#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QLabel;
class QPushButton;
class QSpinBox;
class QToolButton;

namespace headscope {

class BudgetField;
class SpeedControls;

/// The column that says what to run: the goal, the data with what it can show, and the seldom changed options.
class PruningControls : public QWidget {
    Q_OBJECT

public:
    explicit PruningControls(Desk& desk, QWidget* parent = nullptr);

    /// These need an open workspace. There is a plan for each method and group of kinds.
    std::vector<PruningPlan> plans() const;
    /// Why the plans cannot be run; empty if they can.
    QString problem() const;
    /// Brings the words on the data up to date.
    void showCheck();
    /// A suggested budget then stays as it is.
    void keepBudget();

signals:
    void changed();

private:
    void createMenus();
    void createGoal();
    QWidget* createOptions();
    void showOptionsOf(const PruneRequest& request);
    QString describeData() const;
    /// Of the chosen kinds, and not locked.
    std::set<HeadId> removable() const;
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
    QDoubleSpinBox* m_speedUp;
    QCheckBox* m_hasDrop;
    BudgetField* m_drop;
    SpeedControls* m_speed;
    QComboBox* m_source;
    QComboBox* m_examples;
    QPushButton* m_open;
    QLabel* m_data;
    QLabel* m_check;
    QPushButton* m_allow;
    QLabel* m_savings;
};

} // namespace headscope
