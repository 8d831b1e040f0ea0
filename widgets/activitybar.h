#pragma once

#include "engine/core/listener.h"

#include <QElapsedTimer>
#include <QWidget>
#include <optional>

class QLabel;
class QProgressBar;
class QPushButton;

namespace headscope {

/// What is running, how far it is, how long it will take, and a button to cancel it.
class ActivityBar : public QWidget {
    Q_OBJECT

public:
    explicit ActivityBar(QWidget* parent = nullptr);
    /// Nothing hides the bar's contents. Work in stages gives `wholeTime`, since the end of a stage says nothing of
    /// that.
    void setProgress(const std::optional<Progress>& progress, const QString& wholeTime = {});

signals:
    void cancelClicked();

private:
    QString timeLeft(const Progress& progress);

    QLabel* m_text;
    QProgressBar* m_bar;
    QPushButton* m_cancel;
    /// From which the rate is measured.
    Progress m_start;
    QElapsedTimer m_sinceStart;
    std::int64_t m_lastDone = 0;
};

} // namespace headscope
