#pragma once

#include "app/gui/state/desk.h"

#include <QDoubleSpinBox>

namespace headscope {

/// The largest drop. Until the user sets one, it suggests a drop that the data can resolve.
class BudgetField : public QDoubleSpinBox {
    Q_OBJECT

public:
    explicit BudgetField(Desk& desk, QWidget* parent = nullptr);

    /// Keeps it, whatever the data.
    void choose(double drop);
    /// These need data. What the data can show of this budget, in a few sentences.
    QString forecast() const;
    bool isResolvable() const;
    /// By the user, and not a suggestion.
    bool isChosen() const { return m_isChosen; }
    double suggestion() const;

private:
    void followData();
    PruningPlan plan() const;
    std::optional<double> baseline() const;

    Desk& m_desk;
    /// What the drop is counted in.
    std::optional<Metric> m_metric;
    bool m_isChosen = false;
    bool m_isSuggesting = false;
    bool m_knowsBaseline = false;
};

} // namespace headscope
