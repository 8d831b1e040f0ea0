#include "app/gui/pages/tryit/tryitpage.h"

#include "app/gui/pages/tryit/attentioninput.h"
#include "app/gui/pages/tryit/attentionoutputs.h"
#include "app/gui/pages/tryit/attentionsection.h"
#include "app/gui/pages/tryit/chathistory.h"
#include "app/gui/pages/tryit/repliesview.h"
#include "widgets/layouts.h"
#include "widgets/pageheader.h"

#include <QPushButton>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>

namespace headscope {
namespace {

enum OutputKind : std::uint8_t { WholeReply, OneOutput };

} // namespace

TryItPage::TryItPage(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_header(new PageHeader(tr("What does the edit do to a text?"))),
      m_chat(new ChatHistory), m_input(new AttentionInput(desk)), m_kind(new QTabBar), m_replies(new RepliesView(desk)),
      m_outputs(new AttentionOutputs(desk)), m_attention(new AttentionSection(desk, m_input)),
      m_splitter(new QSplitter(Qt::Vertical)) {
    setObjectName("tryItPage");
    m_kind->setObjectName("outputKind");
    m_kind->setAccessibleName(tr("What to compare"));
    m_kind->setDrawBase(false);
    m_kind->addTab(tr("Reply"));
    m_kind->addTab(tr("Next token"));
    m_header->addControl(m_kind);
    auto* outputs = new QStackedWidget;
    outputs->addWidget(m_replies);
    outputs->addWidget(m_outputs);
    auto* texts = new QWidget;
    auto* row = rowIn(texts);
    auto* said = new QVBoxLayout;
    said->addWidget(m_chat, 3);
    said->addWidget(m_input, 2);
    row->addLayout(said, 1);
    row->addWidget(outputs, 2);
    m_splitter->setHandleWidth(spacing::usual);
    m_splitter->addWidget(texts);
    m_splitter->addWidget(m_attention);
    // The text is run by the attention's view, which so has to stay in sight.
    m_splitter->setCollapsible(1, false);
    auto* layout = pageIn(this);
    layout->addWidget(m_header);
    layout->addWidget(m_splitter, 1);
    setFocusProxy(m_input);

    connect(m_kind, &QTabBar::currentChanged, outputs, &QStackedWidget::setCurrentIndex);
    connect(m_kind, &QTabBar::currentChanged, this, &TryItPage::showReplies);
    connect(m_header->primary(), &QPushButton::clicked, this,
            [this] { m_replies->isWriting() ? m_replies->stop() : m_input->submit(); });
    connect(m_input, &AttentionInput::sentenceChanged, this, &TryItPage::followText);
    connect(m_input, &AttentionInput::submitted, this, [this] {
        if (m_desk.document.info()->task->predictsNextToken)
            m_replies->ask(m_input->sentence()->text, m_chat->turns());
        if (showsReplies() && m_replies->isChatting())
            m_input->selectText();
    });
    connect(m_chat, &ChatHistory::restarted, this, [this] { m_replies->ask(m_replies->prompt()); });
    connect(m_replies, &RepliesView::modeChanged, m_chat, &ChatHistory::clear);
    connect(m_attention, &AttentionSection::changed, this, &TryItPage::showOutputs);
    connect(m_replies, &RepliesView::changed, this, &TryItPage::showReplies);
    connect(&desk.document, &Document::opened, this, &TryItPage::followModel);
    connect(&desk.focus, &Focus::attentionRequested, this, [this] { m_desk.focus.showPage(this); });
    connect(&desk.focus, &Focus::exampleRequested, this, [this] {
        if (!m_input->example() || m_input->isEdited())
            m_input->showCurrentExample();
        // What a head that is off would have done shows in the original.
        if (m_desk.document.mask().isOff(m_desk.focus.currentHead()))
            m_attention->showOriginal();
        m_desk.focus.showPage(this);
    });
}

void TryItPage::followModel() {
    const auto& info = *m_desk.document.info();
    const bool replies = info.task->predictsNextToken;
    m_chat->clear();
    m_kind->setVisible(replies);
    m_kind->setCurrentIndex(replies && !info.hasContrasts() ? WholeReply : OneOutput);
    m_splitter->setSizes(showsReplies() ? QList{4000, 6000} : QList{2400, 7600});
}

/// A chat goes on with each new message that the user types.
void TryItPage::followText() {
    const auto* reply = m_replies->originalReply();
    if (!m_input->sentence() || m_input->example() || !showsReplies() || !m_replies->isChatting())
        m_chat->clear();
    else if (reply && m_replies->prompt() != m_input->sentence()->text)
        m_chat->add(m_replies->prompt(), reply->text);
    m_replies->ask({});
    showReplies();
}

void TryItPage::showReplies() {
    // A corrupted prompt has no reply to match the original's.
    const bool isPatched = m_desk.document.mask().ablation().kind == AblationKind::Patch;
    m_attention->setPassage(showsReplies() && !isPatched ? m_replies->originalReply() : nullptr);
    showHeader();
}

bool TryItPage::showsReplies() const {
    return m_kind->currentIndex() == WholeReply;
}

void TryItPage::showOutputs() {
    const bool isOnItsWay = m_attention->isRunning() && !m_input->isEdited();
    m_outputs->showOutputs(m_attention->current(), isOnItsWay ? QString("…") : tr("Not run. Press Run."));
    m_outputs->showAnswerOf(m_input->isEdited() ? nullptr : m_input->example());
    showHeader();
}

void TryItPage::showHeader() {
    if (!m_desk.document.info())
        return;
    m_header->primary()->setText(m_replies->isWriting() ? tr("Stop") : tr("Run"));
    m_header->setProgress(m_replies->isWriting());
    const auto* inspection = m_attention->current();
    const auto differ = showsReplies() ? m_replies->differ()
                        : inspection   ? std::optional(inspection->before.text != inspection->after.text)
                                       : std::nullopt;
    const auto& mask = m_desk.document.mask();
    // Probabilities move even where their order does not.
    const bool hasProbabilities = inspection && !inspection->before.probabilities.empty();
    const auto what = showsReplies() ? tr("reply") : hasProbabilities ? tr("likeliest answer") : tr("output");
    const auto goesOn = showsReplies() && m_replies->isChatting()
                            ? tr(" Type on to continue the chat: both models then read the original's reply.")
                            : QString();
    if (m_replies->isWriting() || m_attention->isRunning())
        m_header->setFinding(tr("Running…"), Tone::Muted);
    else if (!differ || m_input->isEdited())
        m_header->setFinding(tr("Type a text and press Run, to compare the original model with the edited one."));
    else if (mask.isEmpty())
        m_header->setFinding(
            tr("No head is off, so both sides agree. Switch some off on the Heads page, one by one or with its filter, "
               "and come back.") +
            goesOn);
    else
        m_header->setFinding(
            (*differ ? tr("With %1, the %2 changes where it is shaded.") : tr("With %1, the %2 stays the same."))
                .arg(describeMask(mask), what) +
            goesOn);
}

} // namespace headscope
