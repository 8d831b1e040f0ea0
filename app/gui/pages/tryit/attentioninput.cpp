#include "app/gui/pages/tryit/attentioninput.h"

#include "app/gui/pages/tryit/promptedit.h"
#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/symbols.h"

#include <QLabel>
#include <QLineEdit>
#include <QToolButton>

namespace headscope {
namespace {

std::optional<std::string> textOf(const QLineEdit* field) {
    return field->text().isEmpty() ? std::nullopt : std::optional(field->text().toStdString());
}

void fill(QLineEdit* field, const std::optional<std::string>& text) {
    field->setText(toQString(text.value_or("")));
    field->setCursorPosition(0);
}

} // namespace

AttentionInput::AttentionInput(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_position(lineLabel("examplePosition", Tone::Muted)), m_text(new PromptEdit) {
    m_previous = addStepButton("previousExample", tr("Previous example"), -1);
    m_next = addStepButton("nextExample", tr("Next example"), 1);
    m_position->setAlignment(Qt::AlignRight);
    m_text->setObjectName("sentence");
    m_text->setAccessibleName(tr("Text for the model"));
    m_text->setPlaceholderText(tr("Type a text, and press Enter. Shift+Enter starts a new line."));
    auto* heading = new QHBoxLayout;
    heading->setSpacing(spacing::tight);
    heading->addWidget(headingLabel(tr("Your text")));
    heading->addWidget(m_position, 1);
    heading->addWidget(m_previous);
    heading->addWidget(m_next);
    heading->addStrut(m_next->sizeHint().height());
    auto* layout = columnIn(this, spacing::tight);
    layout->addLayout(heading);
    layout->addWidget(m_text, 1);
    m_pair = addField("pair", tr("Second text"));
    m_corrupted = addField("corrupted", tr("Corrupted prompt, to patch from"));
    setFocusProxy(m_text);
    connect(m_text, &PromptEdit::submitted, this, &AttentionInput::submit);
    connect(m_text, &PromptEdit::textChanged, this, &AttentionInput::markEdited);
    connect(&desk.focus, &Focus::currentExampleChanged, this, &AttentionInput::showCurrentExample);
    connect(&desk.document, &Document::maskChanged, this, &AttentionInput::showCorruptedField);
}

QLineEdit* AttentionInput::addField(const QString& name, const QString& placeholder) {
    auto* field = new QLineEdit;
    field->setObjectName(name);
    field->setPlaceholderText(placeholder);
    field->setAccessibleName(placeholder);
    field->setToolTip(placeholder);
    connect(field, &QLineEdit::returnPressed, this, &AttentionInput::submit);
    connect(field, &QLineEdit::textEdited, this, &AttentionInput::markEdited);
    layout()->addWidget(field);
    return field;
}

void AttentionInput::markEdited() {
    if (!std::exchange(m_isEdited, true))
        emit edited();
}

QToolButton* AttentionInput::addStepButton(const QString& name, const QString& title, int step) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setAccessibleName(title);
    button->setToolTip(title);
    button->setAutoRaise(true);
    button->setIcon(symbol(step < 0 ? "previous" : "next"));
    connect(button, &QToolButton::clicked, this, [this, step] {
        // After a typed sentence, either button leads back to the example.
        if (m_isTyped)
            showCurrentExample();
        else
            m_desk.focus.setCurrentExample(m_desk.focus.currentExample() + step);
    });

    return button;
}

const Example* AttentionInput::example() const {
    const auto* info = m_desk.document.info();
    const auto index = m_desk.focus.currentExample();
    return !m_isTyped && info && index < std::ssize(info->examples) ? &info->examples[index] : nullptr;
}

void AttentionInput::reset() {
    const auto& info = *m_desk.document.info();
    const bool hasData = m_desk.document.hasData();
    for (auto* widget : std::initializer_list<QWidget*>{m_previous, m_next, m_position})
        widget->setVisible(hasData);
    m_pair->setVisible(hasData ? info.examples.front().pair.has_value() : info.task->takesPairs);
    showCorruptedField();
    for (auto* field : {m_pair, m_corrupted})
        field->clear();
    const QSignalBlocker notTheUser(m_text);
    m_text->clear();
    m_sentence.reset();
    m_isTyped = true;
    m_isEdited = false;
    if (hasData)
        showCurrentExample();
    else
        emit sentenceChanged();
}

void AttentionInput::showCurrentExample() {
    m_isTyped = false;
    const auto* example = this->example();
    if (!example)
        return;
    // The example's own strings, since a field cuts a long text.
    m_sentence = {.text = example->text,
                  .pair = example->pair,
                  .corrupted = example->contrast ? example->contrast->corrupted : std::nullopt};
    constexpr int longestShown = 30'000;
    const QSignalBlocker notTheUser(m_text);
    m_text->setPlainText(toQString(m_sentence->text).left(longestShown));
    fill(m_pair, m_sentence->pair);
    fill(m_corrupted, m_sentence->corrupted);
    m_isEdited = false;
    showPosition();
    emit sentenceChanged();
}

void AttentionInput::submit() {
    if (!m_sentence && m_text->text().isEmpty())
        return m_text->setFocus();
    if (m_isEdited || m_isTyped) {
        m_sentence = {.text = m_text->text().toStdString(), .pair = textOf(m_pair), .corrupted = textOf(m_corrupted)};
        m_isTyped = true;
        m_isEdited = false;
        showPosition();
    }
    emit sentenceChanged();
    emit submitted();
}

void AttentionInput::selectText() {
    m_text->selectAll();
}

void AttentionInput::showPosition() {
    const auto index = m_desk.focus.currentExample();
    const auto count = std::ssize(m_desk.document.info()->examples);
    m_position->setText(m_isTyped ? QString() : tr("Example %1 of %2").arg(formatCount(index + 1), formatCount(count)));
    m_previous->setEnabled(m_isTyped || index > 0);
    m_next->setEnabled(m_isTyped || index + 1 < count);
}

void AttentionInput::showCorruptedField() {
    m_corrupted->setVisible(m_desk.document.mask().ablation().kind == AblationKind::Patch);
}

} // namespace headscope
