#pragma once

#include "engine/core/tasks/task.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QProgressBar;

namespace headscope {

/// What the mask costs: the chosen metric, its change from the original model, and how sure that is so far.
class ImpactCard : public QWidget {
    Q_OBJECT

public:
    struct State {
        Metric metric = Metric::Accuracy;
        /// Of the current mask only, so that another's figures cannot be taken for it. `metric` comes first in it.
        std::optional<Evaluation> evaluation;
        bool isRunning = false;
        bool hasData = true;
        Task task = classification();
        bool hasAnswers = true;
        /// What the user can choose from.
        std::vector<Metric> metrics;
        Ablation ablation;
        /// The kind that will replace it once its reference set has been run.
        std::optional<AblationKind> preparing;
    };

    explicit ImpactCard(QWidget* parent = nullptr);
    void setState(const State& state);

signals:
    void metricChosen(headscope::Metric metric);

private:
    void showFigures(const Evaluation& evaluation, Task task);
    void showAblation(const State& state);
    void showStatus(const State& state);

    std::vector<Metric> m_metrics;
    QComboBox* m_metric;
    QLabel* m_unit;
    QLabel* m_ablation;
    QLabel* m_caveat;
    QLabel* m_value;
    QLabel* m_change;
    QLabel* m_interval;
    QProgressBar* m_progress;
    QLabel* m_status;
    QLabel* m_details;
};

} // namespace headscope
