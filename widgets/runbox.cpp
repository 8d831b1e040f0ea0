#include "widgets/runbox.h"

#include "widgets/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QLabel>
#include <QProgressBar>
#include <QPushButton>
#include <QScrollArea>

namespace headscope {

RunBox::RunBox(QString verb, QWidget* parent)
    : QWidget(parent), m_verb(std::move(verb)), m_button(new QPushButton(m_verb)), m_time(plainLabel({}, Tone::Muted)),
      m_saver(new FigureSaver), m_progress(thinProgressBar()), m_caveat(asParagraph(plainLabel({}, Tone::Caution))),
      m_summary(asParagraph(plainLabel())), m_texts(new QWidget) {
    m_button->setObjectName("run");
    m_time->setObjectName("runTime");
    m_caveat->setObjectName("caveat");
    m_summary->setObjectName("summary");
    m_time->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    connect(m_button, &QPushButton::clicked, this, [this] {
        if (m_isRunning)
            emit stopRequested();
        else
            emit startRequested();
    });

    auto* texts = columnIn(m_texts, 4);
    texts->addWidget(m_caveat);
    texts->addWidget(m_summary);
    texts->addStretch();
    // However much there is to say, a low tab stays low.
    auto* scroller = new QScrollArea;
    scroller->setAccessibleName(tr("What the plots show"));
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scroller->setWidgetResizable(true);
    scroller->setWidget(m_texts);

    auto* row = new QHBoxLayout;
    row->setSpacing(6);
    row->addWidget(m_button);
    row->addWidget(m_time, 1);
    row->addWidget(m_saver);
    auto* layout = columnIn(this, 2);
    layout->addLayout(row);
    layout->addWidget(m_progress);
    layout->addWidget(scroller, 1);
    setFixedWidth(fontMetrics().averageCharWidth() * 50);
}

void RunBox::addLead(QWidget* widget) {
    static_cast<QBoxLayout*>(m_texts->layout())->insertWidget(0, widget);
}

void RunBox::addWidget(QWidget* widget) {
    auto* texts = static_cast<QBoxLayout*>(m_texts->layout());
    texts->insertWidget(texts->count() - 1, widget);
}

void RunBox::setState(const State& state) {
    m_isRunning = state.isRunning;
    const bool isBegun = state.canRun && state.done > 0;
    m_button->setText(state.isRunning ? tr("Stop") : isBegun ? tr("Resume") : m_verb);
    m_button->setEnabled(state.isRunning || state.canRun);
    m_time->setText(state.time);
    m_progress->setVisible(state.isRunning || isBegun);
    setFraction(m_progress, state.done, state.total);
    m_caveat->setText(state.caveat);
    m_caveat->setVisible(!state.caveat.isEmpty());
    m_summary->setText(state.summary);
}

} // namespace headscope
