#include "app/gui/pages/attention/attentiontab.h"

#include "app/gui/pages/attention/attentioninput.h"
#include "app/gui/pages/attention/attentionoutputs.h"
#include "app/gui/pages/attention/headthumbnails.h"
#include "app/gui/pages/attention/thumbnailpanel.h"
#include "app/gui/state/paths.h"
#include "engine/study/command.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QCheckBox>
#include <QComboBox>
#include <QSplitter>

namespace headscope {
namespace {

constexpr auto attentionSlot = "attention";

QComboBox* choiceBox(const QString& name, const QString& purpose, const QStringList& items) {
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setAccessibleName(purpose);
    box->setToolTip(purpose);
    box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    box->addItems(items);
    return box;
}

QCheckBox* checkBox(const QString& name, const QString& text, const QString& explanation) {
    auto* box = new QCheckBox(text);
    box->setObjectName(name);
    box->setToolTip(explanation);
    return box;
}

} // namespace

AttentionTab::AttentionTab(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_input(new AttentionInput(desk)), m_outputs(new AttentionOutputs(desk)),
      m_head(choiceBox("attentionHead", tr("Head whose attention is shown"), {})),
      m_style(choiceBox("attentionStyle", tr("How the head is drawn"), {tr("Matrix"), tr("Lines")})),
      m_comparison(choiceBox("attentionComparison", tr("The masked model's attention, the original's, or both"),
                             {tr("After the mask"), tr("Before the mask"), tr("Side by side"), tr("Difference")})),
      m_words(checkBox("mergeWords", tr("Words"), tr("Merge subwords: sum over a key's, average over a query's"))),
      m_hidesSpecial(checkBox("hideSpecial", tr("Hide special"),
                              tr("Leave out special tokens and the task prefix, without renormalising"))),
      m_overview(new ThumbnailPanel), m_beforePane(new AttentionPane), m_mainPane(new AttentionPane) {
    auto* row = new QHBoxLayout;
    row->setSpacing(8);
    row->addWidget(m_input, 1);
    addControls(row);

    m_beforePane->setObjectName("beforePane");
    m_mainPane->setObjectName("mainPane");
    m_mainPane->linkTo(m_beforePane);
    auto* panes = new QWidget;
    m_panes = new QBoxLayout(QBoxLayout::LeftToRight, panes);
    m_panes->setContentsMargins({});
    m_panes->addWidget(m_beforePane, 1);
    m_panes->addWidget(m_mainPane, 1);
    auto* splitter = new QSplitter;
    splitter->setHandleWidth(10);
    splitter->addWidget(m_outputs);
    splitter->addWidget(m_overview);
    splitter->addWidget(panes);
    splitter->setCollapsible(2, false);
    splitter->setSizes({1900, 3000, 5100});

    auto* layout = pageIn(this, 2);
    layout->addLayout(row);
    layout->addWidget(splitter, 1);

    connect(m_input, &AttentionInput::sentenceChanged, this, &AttentionTab::run);
    connect(m_input, &AttentionInput::edited, this, &AttentionTab::showAll);
    connect(&m_overview->thumbnails(), &HeadThumbnails::headChosen, &desk.focus, &Focus::setCurrentHead);
    followDesk();
}

void AttentionTab::addControls(QBoxLayout* row) {
    for (auto* control : std::initializer_list<QWidget*>{m_head, m_style, m_comparison, m_words, m_hidesSpecial})
        row->addWidget(control);
    connect(m_head, &QComboBox::activated, this,
            [this](int index) { m_desk.focus.setCurrentHead(m_desk.document.info()->layout.heads().at(index)); });
    connect(m_style, &QComboBox::activated, this, &AttentionTab::showHead);
    connect(m_comparison, &QComboBox::activated, this, &AttentionTab::run);
    for (auto* box : {m_words, m_hidesSpecial})
        connect(box, &QCheckBox::toggled, this, &AttentionTab::showAll);
}

void AttentionTab::followDesk() {
    connect(&m_desk.document, &Document::opened, this, &AttentionTab::showWorkspace);
    connect(&m_desk.runner, &Runner::changed, this, [this](const AnalysisKind* kind) {
        if (kind == &AttentionAnalysis::description)
            showAll();
    });
    connect(&m_desk.focus, &Focus::currentHeadChanged, this, [this] {
        m_overview->thumbnails().setCurrentHead(m_desk.focus.currentHead());
        showHead();
    });
    for (const auto change : {&Document::maskChanged, &Document::decodingChanged})
        connect(&m_desk.document, change, this, &AttentionTab::run);
    connect(&m_desk.focus, &Focus::attentionRequested, this, [this] { m_desk.focus.raiseTab(this); });
    connect(&m_desk.focus, &Focus::exampleRequested, this, [this] {
        if (!m_input->example() || m_input->isEdited())
            m_input->showCurrentExample();
        m_desk.focus.raiseTab(this);
    });
}

AttentionTab::Comparison AttentionTab::comparison() const {
    return static_cast<Comparison>(m_comparison->currentIndex());
}

AttentionChoice AttentionTab::mainChoice() const {
    const auto whose = comparison() == Comparison::Before       ? Whose::Before
                       : comparison() == Comparison::Difference ? Whose::Difference
                                                                : Whose::After;
    return {whose, {m_words->isChecked(), m_hidesSpecial->isChecked()}};
}

AttentionAnalysis AttentionTab::question() const {
    AttentionAnalysis attention;
    attention.subject = m_desk.document.subject();
    attention.request = *m_input->sentence();
    attention.request.wantsReadableTokens = true;
    attention.request.wantsAttentionBefore = comparison() != Comparison::After;
    if (attention.subject.mask.ablation().kind != AblationKind::Patch)
        attention.request.corrupted.reset();
    return attention;
}

std::shared_ptr<const Inspection> AttentionTab::inspection() const {
    const auto* latest = m_desk.document.study().latest<AttentionAnalysis>();
    return latest ? latest->inspection : nullptr;
}

bool AttentionTab::isRunning() const {
    return m_desk.runner.isRunning(attentionSlot);
}

bool AttentionTab::isCurrent() const {
    return m_input->sentence() && !m_input->isEdited() && m_desk.document.study().find(question());
}

QString AttentionTab::caveat() const {
    if (isCurrent())
        return {};
    return isRunning() && !m_input->isEdited() ? tr("Out of date: running…")
                                               : tr("Out of date: press Enter in the sentence field");
}

void AttentionTab::showWorkspace() {
    const auto& layout = m_desk.document.info()->layout;
    QStringList names;
    for (const auto head : layout.heads())
        names << toQString(head.name());
    m_head->clear();
    m_head->addItems(names);
    m_overview->thumbnails().setHeadLayout(layout);
    m_overview->thumbnails().setCurrentHead(m_desk.focus.currentHead());
    m_input->reset();
}

void AttentionTab::run() {
    m_outputs->showAnswerOf(m_input->example());
    if (m_input->sentence() && isVisible())
        m_desk.runner.keepUp(attentionSlot, question());
    else
        m_desk.runner.cancel(attentionSlot);
    showAll();
}

void AttentionTab::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    if (m_desk.document.info())
        run();
}

void AttentionTab::showAll() {
    if (!m_desk.document.info() || !isVisible())
        return;
    const bool isOnItsWay = isRunning() && !m_input->isEdited();
    m_outputs->showOutputs(isCurrent() ? inspection().get() : nullptr,
                           isOnItsWay ? QString("…") : tr("Not run. Press Enter in the sentence field."));
    showThumbnails();
    showHead();
}

Figure AttentionTab::wordsFor(const QString& subject, const AttentionChoice& choice) const {
    const auto model = shortModelName(m_desk.document.info()->request.model);
    return {.name = QStringList{"attention", subject, toQString(choice.name())}.join('-'),
            .title = tr("Attention of %1, %2").arg(subject, choice.title()),
            .caption = model + " · " + choice.caption(inspection()->mask),
            .caveat = caveat(),
            .command = command(subject, choice)};
}

QString AttentionTab::command(const QString& subject, const AttentionChoice& choice) const {
    if (!isCurrent())
        return {};
    auto attention = question();
    if (const auto head = m_desk.focus.currentHead(); subject == toQString(head.name()))
        attention.heads = {head};
    attention.grid = choice.options;
    attention.request.wantsAttentionBefore = choice.whose != Whose::After;
    return toQString(commandOf(attention, m_desk.document.study()));
}

void AttentionTab::showThumbnails() {
    const auto choice = mainChoice();
    const auto inspection = this->inspection();
    const auto title = tr("All heads, %1").arg(choice.title());
    auto& thumbnails = m_overview->thumbnails();
    thumbnails.setStale(!isCurrent());
    if (!inspection || !choice.isIn(*inspection)) {
        thumbnails.setHeadMask(m_desk.document.mask());
        thumbnails.setSource({}, {}, false);
        m_overview->describe(title, std::nullopt);
        return;
    }
    thumbnails.setHeadMask(inspection->mask);
    thumbnails.setSource([choice, inspection](HeadId head) { return choice.grid(*inspection, head); }, choice.name(),
                         choice.whose == Whose::Difference);
    auto words = wordsFor(tr("all heads"), choice);
    if (!inspection->mask.isEmpty())
        words.caption += tr(" · crosses mark the mask's heads");
    m_overview->describe(title, std::move(words));
}

AttentionPane::Content AttentionTab::contentFor(const AttentionChoice& choice) const {
    const auto head = m_desk.focus.currentHead();
    const auto name = toQString(head.name());
    AttentionPane::Content content{.head = head,
                                   .model = choice.name(),
                                   .scale = {.isSigned = choice.whose == Whose::Difference},
                                   .style = static_cast<AttentionPane::Style>(m_style->currentIndex()),
                                   .title = name + ", " + choice.title()};
    const auto inspection = this->inspection();
    if (!inspection || !choice.isIn(*inspection)) {
        content.excuse = isRunning() ? tr("Running…") : tr("Type a sentence and press Enter.");
        return content;
    }
    content.grid = choice.grid(*inspection, head);
    content.remark = choice.remark(*inspection, head, content.grid);
    if (content.grid.isEmpty())
        content.excuse = isCurrent() ? choice.excuse(*inspection, head) : caveat();
    content.words = wordsFor(name, choice);
    return content;
}

void AttentionTab::showHead() {
    m_head->setCurrentText(toQString(m_desk.focus.currentHead().name()));
    const bool isSideBySide = comparison() == Comparison::SideBySide;
    auto main = contentFor(mainChoice());
    auto before = isSideBySide ? contentFor({Whose::Before, mainChoice().options}) : AttentionPane::Content();
    if (const auto largest = std::max(largestMagnitude(main.grid.map), largestMagnitude(before.grid.map)); largest > 0)
        main.scale.largest = before.scale.largest = largest;
    m_beforePane->setVisible(isSideBySide);
    m_beforePane->setContent(std::move(before));
    m_mainPane->setContent(std::move(main));
    arrangePanes();
}

void AttentionTab::arrangePanes() {
    // Lines need width for their tokens, and little height.
    constexpr int heightForTwo = 460;
    const bool stacks = static_cast<AttentionPane::Style>(m_style->currentIndex()) == AttentionPane::Style::Lines &&
                        height() > heightForTwo;
    m_panes->setDirection(stacks ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
}

} // namespace headscope
