#include "app/gui/pages/attention/attentionoutputs.h"

#include "app/gui/pages/attention/tokenlabel.h"
#include "engine/analyses/attention/attention.h"
#include "engine/core/strings.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QLabel>
#include <QScrollArea>

namespace headscope {
namespace {

QString percent(double probability) {
    return formatNumber(100 * probability, 2) + '%';
}

/// In quotes, because a token may be a space or a line break, or differ from another by one.
QString quoteToken(const std::string& token) {
    auto text = toQString(token).replace('\n', "\\n").replace('\t', "\\t").replace('\r', "\\r");
    constexpr int longest = 60;
    return "“" + tokenLabel(text.replace(' ', QChar::Nbsp).toStdString(), longest) + "”";
}

QString describeCandidates(const Prediction& prediction) {
    QStringList candidates;
    for (std::size_t rank = 0; rank < std::min(prediction.candidates.size(), prediction.probabilities.size()); ++rank)
        candidates << quoteToken(prediction.candidates[rank]) + QChar::Nbsp + percent(prediction.probabilities[rank]);
    return candidates.join(" · ");
}

QString describe(const Prediction& prediction, const WorkspaceInfo& info) {
    auto text = toQString(prediction.text);
    if (info.task->predictsNextToken)
        return describeCandidates(prediction);
    if (info.task->fillsMasks && !prediction.candidates.empty())
        return AttentionOutputs::tr("%1\nFirst mask: %2").arg(text, describeCandidates(prediction));
    if (prediction.probabilities.empty())
        return text.trimmed().isEmpty() ? AttentionOutputs::tr("(empty)") : text;
    const auto best = std::ranges::max_element(prediction.probabilities);
    const auto output = best - prediction.probabilities.begin();
    if (const auto& labels = info.request.data.labels; output < std::ssize(labels) && labels[output] != prediction.text)
        text = AttentionOutputs::tr("%1, read as %2").arg(text, toQString(labels[output]));
    return AttentionOutputs::tr("%1 (%2)").arg(text, percent(*best));
}

} // namespace

AttentionOutputs::AttentionOutputs(const Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_title(headingLabel({})), m_before(asParagraph(plainLabel())),
      m_afterTitle(plainLabel({}, Tone::Muted)), m_after(asParagraph(plainLabel())),
      m_answerTitle(plainLabel({}, Tone::Muted)), m_answer(asParagraph(plainLabel())),
      m_maskHint(asParagraph(plainLabel({}, Tone::Muted))), m_notes(asParagraph(plainLabel({}, Tone::Caution))) {
    m_before->setObjectName("before");
    m_after->setObjectName("after");
    m_answer->setObjectName("answer");
    m_maskHint->setObjectName("maskHint");
    auto* texts = new QWidget;
    auto* textLayout = columnIn(texts, 1);
    for (const auto& [title, text] : {std::pair{plainLabel(tr("Before: the original model"), Tone::Muted), m_before},
                                      {m_afterTitle, m_after},
                                      {m_answerTitle, m_answer}}) {
        textLayout->addWidget(title);
        textLayout->addWidget(text);
        textLayout->addSpacing(7);
    }
    textLayout->addWidget(m_notes);
    textLayout->addWidget(m_maskHint);
    textLayout->addStretch();
    auto* scroller = new QScrollArea;
    scroller->setAccessibleName(tr("The model's outputs"));
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setWidget(texts);
    texts->setAutoFillBackground(false);
    scroller->viewport()->setAutoFillBackground(false);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 4, 0, 0);
    layout->setSpacing(4);
    layout->addWidget(m_title);
    layout->addWidget(scroller, 1);
}

void AttentionOutputs::showOutputs(const Inspection* current, const QString& pending) {
    const auto& info = *m_desk.document.info();
    const bool hasChanged = current && current->before.text != current->after.text;
    m_title->setText(toQString(info.task->outputTitle));
    m_afterTitle->setText(tr("After: %1").arg(describeMask(m_desk.document.mask())) +
                          (hasChanged ? tr(" (changed)") : QString()));
    setTone(m_afterTitle, hasChanged ? Tone::Bad : Tone::Muted);
    m_before->setText(current ? describe(current->before, info) : pending);
    m_after->setText(current ? describe(current->after, info) : pending);
    m_notes->setText(current ? toQString(join(current->notes, "\n")) : QString());
    m_notes->setVisible(!m_notes->text().isEmpty());
    const auto* latest = m_desk.document.study().latest<AttentionAnalysis>();
    m_maskHint->setText(tr("Type %1 to place masks yourself.")
                            .arg(latest ? toQString(latest->inspection->maskToken) : tr("the model's mask token")));
    m_maskHint->setVisible(info.task->fillsMasks);
}

void AttentionOutputs::showAnswerOf(const Example* example) {
    if (!example)
        showAnswer({}, {});
    else if (const auto& contrast = example->contrast)
        showAnswer(tr("Right and wrong answer"), quoteToken(contrast->right) + " · " + quoteToken(contrast->wrong));
    else if (const auto& references = example->references; !references.empty())
        showAnswer(references.size() == 1 ? tr("Reference") : tr("References"), toQString(join(references, "\n")));
    else
        showAnswer(tr("Label in the test set"), toQString(answerOf(*example)));
}

void AttentionOutputs::showAnswer(const QString& title, const QString& text) {
    m_answerTitle->setText(title);
    m_answer->setText(text);
    for (auto* label : {m_answerTitle, m_answer})
        label->setVisible(!text.isEmpty());
}

} // namespace headscope
