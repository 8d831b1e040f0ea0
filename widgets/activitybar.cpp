#include "widgets/activitybar.h"

#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

namespace headscope {

ActivityBar::ActivityBar(QWidget* parent)
    : QWidget(parent), m_text(plainLabel({}, Tone::Muted)), m_bar(thinProgressBar()),
      m_cancel(new QPushButton(tr("Cancel"))) {
    m_text->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_bar->setFixedWidth(160);
    m_cancel->setObjectName("cancel");
    connect(m_cancel, &QPushButton::clicked, this, &ActivityBar::cancelClicked);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(spacing::usual, 0, spacing::tight, 0);
    layout->addWidget(m_text, 1);
    layout->addWidget(m_bar);
    layout->addWidget(m_cancel);
    setFixedHeight(m_cancel->sizeHint().height());
    setProgress(std::nullopt);
}

void ActivityBar::setProgress(const std::optional<Progress>& progress, const QString& wholeTime) {
    m_bar->setVisible(progress.has_value());
    m_cancel->setVisible(progress.has_value());
    if (!progress) {
        m_text->clear();
        m_start = {};
        return;
    }
    setFraction(m_bar, progress->done, progress->total);
    const auto amount = progress->total > 0 ? tr(": %1%").arg(100 * progress->done / progress->total) : "…";
    m_text->setText(toQString(progress->activity) + amount +
                    (wholeTime.isEmpty() ? timeLeft(*progress) : " · " + wholeTime));
}

QString ActivityBar::timeLeft(const Progress& progress) {
    const bool wentBack = progress.done < std::exchange(m_lastDone, progress.done);
    if (progress.activity != m_start.activity || progress.total != m_start.total || wentBack ||
        !m_sinceStart.isValid()) {
        m_start = progress;
        m_sinceStart.start();
    }
    constexpr qint64 settlingMilliseconds = 2000;
    if (m_sinceStart.elapsed() < settlingMilliseconds || progress.done <= m_start.done || progress.total == 0)
        return {};
    const auto seconds =
        1 + m_sinceStart.elapsed() * (progress.total - progress.done) / (progress.done - m_start.done) / 1000;
    return seconds < 100 ? tr(", about %1 s left").arg(seconds) : tr(", about %1 min left").arg((seconds + 30) / 60);
}

} // namespace headscope
