#pragma once

#include "engine/core/evaluation.h"

#include <QWidget>

class QLabel;
class QProgressBar;

namespace headscope {

/// What the mask costs: the main metric, its change from the original model, and how sure that is so far.
class ImpactCard : public QWidget {
    Q_OBJECT

public:
    struct State {
        Metric metric = Metric::Accuracy;
        /// Of the current mask only, so that another's figures cannot be taken for it.
        std::optional<Evaluation> evaluation;
        bool isRunning = false;
        bool hasData = true;
    };

    explicit ImpactCard(QWidget* parent = nullptr);
    void setState(const State& state);

private:
    void showFigures(const Evaluation& evaluation);
    void showStatus(const State& state);

    QLabel* m_metric;
    QLabel* m_value;
    QLabel* m_change;
    QLabel* m_interval;
    QProgressBar* m_progress;
    QLabel* m_status;
    QLabel* m_details;
};

} // namespace headscope
