#include "app/gui/pages/tryit/attentionoutputs.h"

#include "app/gui/controls/tokenlabel.h"
#include "app/gui/pages/tryit/replypane.h"
#include "engine/analyses/attention/attention.h"
#include "engine/core/strings.h"
#include "widgets/controlnames.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QLabel>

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

QString editedTitle(const HeadMask& mask) {
    return mask.isEmpty() ? AttentionOutputs::tr("Edited: no head is off yet")
                          : AttentionOutputs::tr("Edited: %1").arg(describeMask(mask));
}

AttentionOutputs::AttentionOutputs(const Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_before(new ReplyPane("before")), m_after(new ReplyPane("after")),
      m_answer(lineLabel("answer", Tone::Muted)), m_maskHint(lineLabel("maskHint", Tone::Muted)),
      m_notes(lineLabel("outputNotes", Tone::Caution)) {
    auto* panes = new QHBoxLayout;
    panes->setSpacing(spacing::usual);
    panes->addWidget(m_before, 1);
    panes->addWidget(m_after, 1);
    auto* layout = columnIn(this, spacing::tight);
    layout->addLayout(panes, 1);
    for (auto* line : {m_answer, m_notes, m_maskHint})
        layout->addWidget(line);
}

void AttentionOutputs::showOutputs(const Inspection* current, const QString& pending) {
    const auto& info = *m_desk.document.info();
    const auto textOf = [&](const Prediction Inspection::*side) {
        return (current ? describe(current->*side, info) : pending).toStdString();
    };
    const auto before = textOf(&Inspection::before), after = textOf(&Inspection::after);
    // Probabilities differ in every digit, so only a written text is compared word by word.
    const bool hasChanged = current && current->before.text != current->after.text;
    const auto diff = hasChanged && (info.task->decodes || info.task->tags)
                          ? diffWords(before, after)
                          : WordDiff{{{before}}, {{after, hasChanged}}};
    m_before->showOutput(tr("Original"), diff.before, Tone::Bad);
    m_after->showOutput(editedTitle(m_desk.document.mask()), diff.after,
                        info.task->decodes ? Tone::Good : Tone::Caution);
    m_notes->setText(current ? withControlNames(toQString(join(current->notes, " "))) : QString());
    m_notes->setVisible(!m_notes->text().isEmpty());
    const auto* latest = m_desk.document.study().latest<AttentionAnalysis>();
    m_maskHint->setText(tr("Type %1 to place masks yourself.")
                            .arg(latest ? toQString(latest->inspection->maskToken) : tr("the model's mask token")));
    m_maskHint->setVisible(info.task->fillsMasks);
}

void AttentionOutputs::showAnswerOf(const Example* example) {
    const auto show = [this](const QString& title, const QString& text) {
        m_answer->setText(text.isEmpty() ? text : title + ": " + text);
    };
    if (!example)
        show({}, {});
    else if (const auto& contrast = example->contrast)
        show(tr("Right and wrong answer"), quoteToken(contrast->right) + " · " + quoteToken(contrast->wrong));
    else if (const auto& references = example->references; !references.empty())
        show(references.size() == 1 ? tr("Reference") : tr("References"),
             toQString(join(references, " | ")).simplified());
    else
        show(tr("Label in the test set"), toQString(answerOf(*example)).simplified());
}

} // namespace headscope
