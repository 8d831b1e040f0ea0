#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QToolButton;

namespace headscope {

/// The strip's part on quality: the chosen metric, its change from the original model, and how sure that is so far.
class QualityCell : public QWidget {
    Q_OBJECT

public:
    explicit QualityCell(Desk& desk, QWidget* parent = nullptr);

private:
    void refresh();
    void showFigures(const Evaluation& evaluation);
    void showStatus(const std::optional<Evaluation>& evaluation);

    Desk& m_desk;
    QComboBox* m_metric;
    QToolButton* m_resume;
    QLabel* m_value;
    QLabel* m_change;
    QLabel* m_interval;
    QLabel* m_status;
    QLabel* m_caveat;
};

} // namespace headscope
