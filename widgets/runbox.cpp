#include "widgets/runbox.h"

#include "widgets/controlnames.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/pageheader.h"

#include <QLabel>
#include <QPushButton>
#include <QScrollArea>

namespace headscope {

RunBox::RunBox(QString verb, QWidget* parent)
    : QWidget(parent), m_verb(std::move(verb)), m_header(new PageHeader), m_time(plainLabel({}, Tone::Muted)),
      m_saver(new FigureSaver), m_results(new QWidget), m_caveat(asParagraph(plainLabel({}, Tone::Caution))),
      m_summary(asParagraph(plainLabel({}, Tone::Muted))), m_prompt(plainLabel({}, Tone::Muted)) {
    m_time->setObjectName("runTime");
    m_caveat->setObjectName("caveat");
    m_summary->setObjectName("summary");
    m_prompt->setAlignment(Qt::AlignCenter);
    m_header->addControl(m_saver);
    m_header->addControl(m_time);
    connect(m_header->primary(), &QPushButton::clicked, this, [this] {
        if (m_isRunning)
            emit stopRequested();
        else
            emit startRequested();
    });
}

void RunBox::arrange(QWidget* page, QWidget* controls, QLayout* results) {
    auto* notes = new QWidget;
    auto* texts = columnIn(notes, spacing::tight);
    texts->addWidget(m_caveat);
    texts->addWidget(m_summary);
    texts->addStretch();
    // However much there is to say, the plots stay where they are.
    auto* scroller = scrollerAround(notes, tr("What the plots rest on"));
    scroller->setFixedHeight(4 * fontMetrics().lineSpacing() + spacing::tight);
    results->setContentsMargins({});
    m_results->setLayout(results);
    auto* layout = columnIn(this);
    layout->addWidget(m_header);
    layout->addWidget(controls);
    layout->addWidget(m_results, 1);
    layout->addWidget(scroller);
    layout->addWidget(m_prompt, 1);
    pageIn(page)->addWidget(this);
    setState({});
}

void RunBox::setState(const State& state) {
    m_isRunning = state.isRunning;
    const bool isBegun = state.canRun && state.done > 0;
    auto* button = m_header->primary();
    button->setText(state.isRunning ? tr("Stop") : isBegun ? tr("Resume") : m_verb);
    button->setEnabled(state.isRunning || state.canRun);
    m_time->setText(state.time);
    m_header->setProgress(state.isRunning || isBegun, state.done, state.total);
    const auto summary = withControlNames(state.summary);
    m_header->setFinding(summary.section('\n', 0, 0),
                         state.caveat.isEmpty() || !state.hasResults ? Tone::Plain : Tone::Caution);
    m_caveat->setText(withControlNames(state.caveat));
    m_caveat->setVisible(!state.caveat.isEmpty());
    m_summary->setText(summary.section('\n', 1));
    m_results->setVisible(state.hasResults);
    m_saver->setEnabled(state.hasResults);
    m_prompt->setVisible(!state.hasResults);
    m_prompt->setText(state.isRunning ? tr("The first results are on their way.")
                      : state.canRun  ? tr("Press %1, and the result appears here.").arg(m_verb)
                                      : QString());
}

} // namespace headscope
