#include "widgets/pageheader.h"

#include "widgets/flatstyle.h"
#include "widgets/layouts.h"

#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

namespace headscope {

PageHeader::PageHeader(const QString& title, QWidget* parent)
    : QWidget(parent), m_title(lineLabel("pageTitle", Tone::Plain, typeScale::title)),
      m_finding(asParagraph(plainLabel())), m_primary(pushButton("run", {})), m_progress(thinProgressBar()),
      m_row(new QHBoxLayout) {
    m_title->setText(title);
    m_finding->setObjectName("finding");
    m_finding->setAlignment(Qt::AlignTop);
    m_finding->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_finding->setFixedHeight(2 * fontMetrics().lineSpacing());
    makePrimary(m_primary);
    m_primary->setMinimumWidth(fontMetrics().averageCharWidth() * 28);
    m_primary->setFixedHeight(m_primary->sizeHint().height() + spacing::tight);
    m_progress->hide();
    m_row->setSpacing(spacing::usual);
    m_row->addWidget(m_title, 1);
    m_row->addWidget(m_primary);
    auto* layout = columnIn(this, spacing::tight);
    layout->addLayout(m_row);
    layout->addWidget(m_finding);
    layout->addWidget(m_progress);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
}

void PageHeader::setTitle(const QString& title) {
    m_title->setText(title);
}

void PageHeader::setFinding(const QString& finding, Tone tone) {
    m_finding->setText(finding);
    setTone(m_finding, tone);
}

void PageHeader::addControl(QWidget* control) {
    m_row->insertWidget(m_row->count() - 1, control);
}

void PageHeader::setProgress(bool isShown, std::int64_t done, std::int64_t total) {
    m_progress->setVisible(isShown);
    setFraction(m_progress, done, isShown ? total : 1);
}

} // namespace headscope
