#include "app/gui/pages/replies/repliestab.h"

#include "app/gui/pages/replies/replypane.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>

namespace headscope {
namespace {

constexpr auto replySlot = "replies";
constexpr int usualReplyTokens = 64;

} // namespace

RepliesTab::RepliesTab(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_prompt(new QLineEdit), m_button(new QPushButton),
      m_chat(new QCheckBox(tr("Chat template"))), m_system(new QLineEdit), m_samples(new QCheckBox(tr("Sample"))),
      m_draw(new QSpinBox), m_length(new QSpinBox), m_showsTokens(new QCheckBox(tr("Show tokens"))),
      m_before(new ReplyPane("originalReply")), m_after(new ReplyPane("editedReply")),
      m_notes(asParagraph(plainLabel({}, Tone::Caution))) {
    setObjectName("replies");
    for (const auto& [name, control] : {std::pair<const char*, QWidget*>{"replyPrompt", m_prompt},
                                        {"sendPrompt", m_button},
                                        {"replyChat", m_chat},
                                        {"replySystem", m_system},
                                        {"replySamples", m_samples},
                                        {"replyLength", m_length},
                                        {"replyTokens", m_showsTokens}})
        control->setObjectName(name);
    m_prompt->setPlaceholderText(tr("Type a text for the model, and press Enter"));
    m_prompt->setAccessibleName(tr("Text for the model"));
    m_prompt->setMaxLength(std::numeric_limits<int>::max());
    m_system->setPlaceholderText(tr("System message"));
    m_system->setAccessibleName(m_system->placeholderText());
    m_samples->setToolTip(tr("Draws each token, with the checkpoint's settings and the same luck for both models"));
    m_draw->setPrefix(tr("Draw "));
    m_draw->setAccessibleName(tr("Number of the draw"));
    m_draw->setRange(0, 9999);
    m_length->setPrefix(tr("Up to "));
    m_length->setSuffix(tr(" tokens"));
    m_length->setAccessibleName(tr("Longest reply"));
    m_length->setRange(1, 8192);
    m_length->setValue(usualReplyTokens);

    auto* asking = new QHBoxLayout;
    asking->addWidget(m_prompt, 1);
    asking->addWidget(m_button);
    auto* options = new QHBoxLayout;
    for (QWidget* control :
         std::initializer_list<QWidget*>{m_chat, m_system, m_samples, m_draw, m_length, m_showsTokens})
        options->addWidget(control, control == m_system ? 1 : 0);
    auto* replies = new QHBoxLayout;
    replies->setSpacing(12);
    replies->addWidget(m_before, 1);
    replies->addWidget(m_after, 1);
    auto* layout = pageIn(this);
    layout->addLayout(asking);
    layout->addLayout(options);
    layout->addLayout(replies, 1);
    layout->addWidget(m_notes);

    const auto askAgain = [this] {
        if (m_asked)
            ask();
        refreshIfVisible();
    };
    for (auto* edit : {m_prompt, m_system})
        connect(edit, &QLineEdit::returnPressed, this, &RepliesTab::ask);
    connect(m_button, &QPushButton::clicked, this,
            [this, &desk] { desk.runner.isRunning(replySlot) ? desk.runner.cancel(replySlot) : ask(); });
    for (auto* box : {m_chat, m_samples})
        connect(box, &QCheckBox::clicked, this, askAgain);
    for (auto* box : {m_draw, m_length}) {
        box->setKeyboardTracking(false);
        connect(box, &QSpinBox::valueChanged, this, askAgain);
    }
    connect(m_showsTokens, &QCheckBox::toggled, this, &RepliesTab::refreshIfVisible);
    connect(&desk.document, &Document::maskChanged, this, [this] {
        m_isDue = true;
        refreshIfVisible();
    });
    connect(&desk.document, &Document::leaving, this, [this] { m_asked.reset(); });
    connect(&desk.document, &Document::opened, this, &RepliesTab::offerFirstPrompt);
    follow(GenerateAnalysis::description);
}

void RepliesTab::offerFirstPrompt() {
    const auto& info = *desk().document.info();
    m_chat->setEnabled(info.hasChatTemplate);
    m_chat->setChecked(info.hasChatTemplate);
    if (m_prompt->text().isEmpty() && info.task->hasMessages)
        m_prompt->setText(toQString(info.examples.front().text));
    refreshIfVisible();
}

void RepliesTab::hideEvent(QHideEvent*) {
    if (desk().runner.isRunning(replySlot)) {
        desk().runner.cancel(replySlot);
        m_isDue = true;
    }
}

void RepliesTab::ask() {
    if (m_prompt->text().isEmpty())
        return;
    m_asked.emplace();
    m_asked->prompt = m_prompt->text().toStdString();
    m_asked->chat.usesTemplate = m_chat->isChecked();
    if (m_chat->isChecked() && !m_system->text().isEmpty())
        m_asked->chat.system = m_system->text().toStdString();
    m_asked->samples = m_samples->isChecked();
    m_asked->draw = m_asked->samples ? m_draw->value() : 0;
    m_isDue = true;
    refreshIfVisible();
}

GenerateAnalysis RepliesTab::question() const {
    const auto& document = desk().document;
    auto asked = *m_asked;
    asked.subject = {document.workspace(), document.mask(), {.maxNewTokens = m_length->value()}};
    // The test set knows the corrupted twins of its own prompts.
    if (const auto& info = *document.info();
        document.mask().ablation().kind == AblationKind::Patch && info.hasCorruptedPrompts())
        if (const auto example = std::ranges::find(info.examples, asked.prompt, &Example::text);
            example != info.examples.end())
            asked.corrupted = example->contrast->corrupted;
    return asked;
}

void RepliesTab::refresh() {
    GenerateAnalysis shown;
    if (m_asked) {
        shown = question();
        if (std::exchange(m_isDue, false))
            desk().runner.keepUp(replySlot, shown);
        if (const auto* known = study().find(shown))
            shown = *known;
        else
            shown.resume(study());
    }
    const bool isRunning = desk().runner.isRunning(replySlot);
    const auto pending = !m_asked ? QString() : isRunning ? tr("Writing…") : tr("Stopped before its end");
    const auto& mask = desk().document.mask();
    const bool showsTokens = m_showsTokens->isChecked();
    m_before->showReply(tr("Original"), shown.before, shown.after, showsTokens, pending);
    m_after->showReply(mask.isEmpty() ? tr("Edited: click a head to switch it off")
                                      : tr("Edited: %1").arg(describeMask(mask)),
                       shown.after, shown.before, showsTokens, pending);
    m_button->setText(isRunning ? tr("Stop") : tr("Send"));
    m_system->setEnabled(m_chat->isChecked());
    m_draw->setEnabled(m_samples->isChecked());
    m_notes->setText(toQStrings(shown.before.notes).join(' '));
    m_notes->setVisible(!shown.before.notes.empty());
}

} // namespace headscope
