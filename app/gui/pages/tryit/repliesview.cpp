#include "app/gui/pages/tryit/repliesview.h"

#include "app/gui/pages/tryit/attentionoutputs.h"
#include "app/gui/pages/tryit/replypane.h"
#include "engine/analyses/attribution/attribution.h"
#include "widgets/controlnames.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

namespace headscope {
namespace {

constexpr auto replySlot = "replies";
constexpr int usualReplyTokens = 64;

} // namespace

RepliesView::RepliesView(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_chat(new QCheckBox(tr("Chat template"))), m_system(new QLineEdit),
      m_samples(new QCheckBox(tr("Sample"))), m_draw(new QSpinBox), m_length(new QSpinBox),
      m_showsTokens(new QCheckBox(tr("Show tokens"))), m_before(new ReplyPane("originalReply")),
      m_after(new ReplyPane("editedReply")), m_notes(lineLabel("replyNotes", Tone::Caution)) {
    setObjectName("replies");
    for (const auto& [name, control] : {std::pair<const char*, QWidget*>{"replyChat", m_chat},
                                        {"replySystem", m_system},
                                        {"replySamples", m_samples},
                                        {"replyLength", m_length},
                                        {"replyTokens", m_showsTokens}})
        control->setObjectName(name);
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

    auto* options = new QHBoxLayout;
    for (QWidget* control :
         std::initializer_list<QWidget*>{m_chat, m_system, m_samples, m_draw, m_length, m_showsTokens})
        options->addWidget(control, control == m_system ? 1 : 0);
    auto* replies = new QHBoxLayout;

    replies->setSpacing(spacing::usual);
    replies->addWidget(m_before, 1);
    replies->addWidget(m_after, 1);
    auto* layout = columnIn(this, spacing::tight);
    layout->addLayout(replies, 1);
    layout->addLayout(options);
    layout->addWidget(m_notes);

    const auto askAgain = [this] { ask(prompt(), m_asked && isChatting() ? m_asked->turns : Texts()); };
    connect(m_system, &QLineEdit::returnPressed, this, askAgain);
    connect(m_chat, &QCheckBox::clicked, this, &RepliesView::modeChanged);
    for (auto* box : {m_chat, m_samples})
        connect(box, &QCheckBox::clicked, this, askAgain);
    for (auto* box : {m_draw, m_length}) {
        box->setKeyboardTracking(false);
        connect(box, &QSpinBox::valueChanged, this, askAgain);
    }
    connect(m_before, &ReplyPane::tokensPicked, this, [this](const auto& ids) { explain(ids, {}); });
    connect(m_after, &ReplyPane::tokensPicked, this,
            [this, &desk](const auto& ids) { explain(ids, desk.document.mask()); });
    connect(m_showsTokens, &QCheckBox::toggled, this, &RepliesView::refreshIfVisible);
    connect(&desk.document, &Document::maskChanged, this, [this] {
        m_isDue = true;
        refreshIfVisible();
    });
    connect(&desk.document, &Document::leaving, this, [this] {
        m_asked.reset();
        m_original = {};
    });
    connect(&desk.document, &Document::opened, this, [this, &desk] {
        m_chat->setEnabled(desk.document.info()->hasChatTemplate);
        m_chat->setChecked(m_chat->isEnabled());
    });
    follow(GenerateAnalysis::description);
}

bool RepliesView::isWriting() const {
    return desk().runner.isRunning(replySlot);
}

void RepliesView::stop() {
    desk().runner.cancel(replySlot);
}

void RepliesView::hideEvent(QHideEvent*) {
    if (isWriting()) {
        stop();
        m_isDue = true;
    }
}

bool RepliesView::isChatting() const {
    return m_chat->isChecked();
}

void RepliesView::ask(const std::string& prompt, const std::vector<std::string>& turns) {
    m_original = {};
    if (prompt.empty()) {
        m_asked.reset();
        stop();
        return refreshIfVisible();
    }
    m_asked.emplace();
    m_asked->prompt = prompt;
    m_asked->turns = turns;
    m_asked->chat.usesTemplate = m_chat->isChecked();
    if (m_chat->isChecked() && !m_system->text().isEmpty())
        m_asked->chat.system = m_system->text().toStdString();
    m_asked->samples = m_samples->isChecked();
    m_asked->draw = m_asked->samples ? m_draw->value() : 0;
    m_isDue = true;
    refreshIfVisible();
}

GenerateAnalysis RepliesView::question() const {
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

void RepliesView::explain(const std::vector<std::int64_t>& ids, const HeadMask& writer) {
    AttributionAnalysis attribution;
    attribution.subject = {desk().document.workspace(), writer};
    attribution.prompts = {.text = m_read.prompt,
                           .corrupted = question().corrupted.value_or(""),
                           .reply = ids,
                           .isBare = m_read.usesTemplate};
    desk().focus.pose(attribution);
}

void RepliesView::refresh() {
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
    const auto pending = !m_asked      ? tr("Press Run for a reply.")
                         : isWriting() ? tr("Writing…")
                                       : tr("Stopped before its end");
    const auto& mask = desk().document.mask();
    const bool showsTokens = m_showsTokens->isChecked();
    m_before->showReply(tr("Original"), shown.before, shown.after, showsTokens, pending);
    m_after->showReply(editedTitle(mask), shown.after, shown.before, showsTokens, pending);

    m_original = shown.before;
    m_read = shown.before.ids.empty() ? shown.after : shown.before;
    m_system->setEnabled(m_chat->isChecked());
    m_draw->setVisible(m_samples->isChecked());
    m_notes->setText(withControlNames(toQStrings(shown.notes()).join(' ')));
    m_notes->setVisible(!shown.notes().empty());
    m_differ = shown.before.isFinished && shown.after.isFinished ? std::optional(shown.before.ids != shown.after.ids)
                                                                 : std::nullopt;
    emit changed();
}

} // namespace headscope
