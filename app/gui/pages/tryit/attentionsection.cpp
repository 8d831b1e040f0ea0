#include "app/gui/pages/tryit/attentionsection.h"

#include "app/gui/pages/tryit/attentioninput.h"
#include "app/gui/pages/tryit/headthumbnails.h"
#include "app/gui/pages/tryit/thumbnailpanel.h"
#include "app/gui/state/paths.h"
#include "engine/analyses/generate/replyjob.h"
#include "engine/core/strings.h"
#include "engine/study/command.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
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

AttentionSection::AttentionSection(Desk& desk, AttentionInput* input, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_input(input),
      m_head(choiceBox("attentionHead", tr("Head whose attention is shown"), {})),
      m_style(choiceBox("attentionStyle", tr("How the head is drawn"), {tr("Matrix"), tr("Lines")})),
      m_comparison(choiceBox("attentionComparison", tr("The edited model's attention, the original's, or both"),
                             {tr("Edited model"), tr("Original model"), tr("Side by side"), tr("Difference")})),
      m_words(checkBox("mergeWords", tr("Words"), tr("Merge subwords: sum over a key's, average over a query's"))),
      m_hidesSpecial(checkBox("hideSpecial", tr("Hide special"),
                              tr("Leave out special tokens and the task prefix, without renormalising"))),
      m_overview(new ThumbnailPanel), m_beforePane(new AttentionPane), m_mainPane(new AttentionPane),
      m_views(new QSplitter),
      m_prompt(plainLabel(tr("The attention of every head on your text appears here."), Tone::Muted)),
      m_about(lineLabel("attendedText", Tone::Muted)) {
    m_beforePane->setObjectName("beforePane");
    m_mainPane->setObjectName("mainPane");
    m_mainPane->linkTo(m_beforePane);
    auto* panes = new QWidget;
    m_panes = new QBoxLayout(QBoxLayout::LeftToRight, panes);
    m_panes->setContentsMargins({});
    m_panes->addWidget(m_beforePane, 1);
    m_panes->addWidget(m_mainPane, 1);
    m_views->setHandleWidth(spacing::usual);
    m_views->addWidget(m_overview);
    m_views->addWidget(panes);
    m_views->setCollapsible(1, false);
    m_views->setSizes({3600, 6400});
    m_prompt->setAlignment(Qt::AlignCenter);
    auto* layout = columnIn(this, spacing::tight);
    layout->addLayout(createControls());
    layout->addWidget(m_views, 1);
    layout->addWidget(m_prompt, 1);

    connect(m_input, &AttentionInput::sentenceChanged, this, &AttentionSection::run);
    connect(m_input, &AttentionInput::edited, this, &AttentionSection::showAll);
    connect(&m_overview->thumbnails(), &HeadThumbnails::headChosen, &desk.focus, &Focus::setCurrentHead);
    followDesk();
}

QLayout* AttentionSection::createControls() {
    auto* row = new QHBoxLayout;
    row->addWidget(headingLabel(tr("Attention of")));
    for (auto* control : std::initializer_list<QWidget*>{m_head, m_style, m_comparison, m_words, m_hidesSpecial})
        row->addWidget(control);
    row->addWidget(m_about, 1);
    connect(m_head, &QComboBox::activated, this,
            [this](int index) { m_desk.focus.setCurrentHead(m_desk.document.info()->layout.heads().at(index)); });
    connect(m_style, &QComboBox::activated, this, &AttentionSection::showHead);
    connect(m_comparison, &QComboBox::activated, this, &AttentionSection::run);
    for (auto* box : {m_words, m_hidesSpecial})
        connect(box, &QCheckBox::toggled, this, &AttentionSection::showAll);
    return row;
}

void AttentionSection::followDesk() {
    connect(&m_desk.document, &Document::opened, this, &AttentionSection::showWorkspace);
    connect(&m_desk.runner, &Runner::changed, this, [this](const AnalysisKind* kind) {
        if (kind == &AttentionAnalysis::description)
            showAll();
    });
    connect(&m_desk.focus, &Focus::currentHeadChanged, this, [this] {
        m_overview->thumbnails().setCurrentHead(m_desk.focus.currentHead());
        showHead();
    });
    for (const auto change : {&Document::maskChanged, &Document::decodingChanged})
        connect(&m_desk.document, change, this, &AttentionSection::run);
}

AttentionSection::Comparison AttentionSection::comparison() const {
    return static_cast<Comparison>(m_comparison->currentIndex());
}

AttentionChoice AttentionSection::mainChoice() const {
    const auto whose = comparison() == Comparison::Before       ? Whose::Before
                       : comparison() == Comparison::Difference ? Whose::Difference
                                                                : Whose::After;
    return {whose, {m_words->isChecked(), m_hidesSpecial->isChecked()}};
}

AttentionAnalysis AttentionSection::question() const {
    AttentionAnalysis attention;
    attention.subject = m_desk.document.subject();
    attention.request = m_passage.value_or(*m_input->sentence());
    attention.request.wantsReadableTokens = true;
    attention.request.wantsAttentionBefore = comparison() != Comparison::After;
    if (attention.subject.mask.ablation().kind != AblationKind::Patch)
        attention.request.corrupted.reset();
    return attention;
}

std::shared_ptr<const Inspection> AttentionSection::inspection() const {
    const auto* latest = m_desk.document.study().latest<AttentionAnalysis>();
    return latest ? latest->inspection : nullptr;
}

bool AttentionSection::isRunning() const {
    return m_desk.runner.isRunning(attentionSlot);
}

bool AttentionSection::isCurrent() const {
    return m_input->sentence() && !m_input->isEdited() && m_desk.document.study().find(question());
}

QString AttentionSection::caveat() const {
    if (isCurrent())
        return {};
    return isRunning() && !m_input->isEdited() ? tr("Out of date: running…") : tr("Out of date: press Run");
}

void AttentionSection::showWorkspace() {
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

void AttentionSection::setPassage(const Reply* reply) {
    const auto text = reply ? reply->prompt + reply->text : std::string();
    if (text == (m_passage ? m_passage->text : std::string()))
        return;
    m_passage = reply ? std::optional(InspectionRequest{.text = text, .isBare = reply->usesTemplate}) : std::nullopt;
    m_about->setText(reply ? tr("With the original's reply") : QString());
    run();
}

void AttentionSection::showOriginal() {
    m_comparison->setCurrentIndex(static_cast<int>(Comparison::Before));
    run();
}

void AttentionSection::run() {
    if (m_input->sentence() && isVisible())
        m_desk.runner.keepUp(attentionSlot, question());
    else
        m_desk.runner.cancel(attentionSlot);
    showAll();
}

void AttentionSection::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    if (m_desk.document.info())
        run();
}

void AttentionSection::showAll() {
    if (!m_desk.document.info() || !isVisible())
        return;
    m_views->setVisible(inspection() != nullptr);
    m_prompt->setVisible(!inspection());
    showThumbnails();
    showHead();
    emit changed();
}

Figure AttentionSection::wordsFor(const QString& subject, const AttentionChoice& choice) const {
    const auto model = shortModelName(m_desk.document.info()->request.model);
    const auto& asked = m_desk.document.study().latest<AttentionAnalysis>()->request;
    const auto text = tr("“%1”").arg(toQString(excerpt(asked.text)).simplified());
    return {.name = QStringList{"attention", subject, toQString(choice.name())}.join('-'),
            .title = tr("Attention of %1, %2").arg(subject, choice.title()),
            .caption = QStringList{model, text, choice.caption(inspection()->mask)}.join(" · "),
            .caveat = caveat(),
            .command = command(subject, choice)};
}

QString AttentionSection::command(const QString& subject, const AttentionChoice& choice) const {
    if (!isCurrent())
        return {};
    auto attention = question();
    if (const auto head = m_desk.focus.currentHead(); subject == toQString(head.name()))
        attention.heads = {head};
    attention.grid = choice.options;
    attention.request.wantsAttentionBefore = choice.whose != Whose::After;
    return toQString(commandOf(attention, m_desk.document.study()));
}

void AttentionSection::showThumbnails() {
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

AttentionPane::Content AttentionSection::contentFor(const AttentionChoice& choice) const {
    const auto head = m_desk.focus.currentHead();
    const auto name = toQString(head.name());
    AttentionPane::Content content{.head = head,
                                   .model = choice.name(),
                                   .scale = {.isSigned = choice.whose == Whose::Difference},
                                   .style = static_cast<AttentionPane::Style>(m_style->currentIndex()),
                                   .title = name + ", " + choice.title()};
    const auto inspection = this->inspection();
    if (!inspection || !choice.isIn(*inspection)) {
        content.excuse = isRunning() ? tr("Running…") : tr("Press Run.");
        return content;
    }
    content.grid = choice.grid(*inspection, head);
    content.remark = choice.remark(*inspection, head, content.grid);
    if (content.grid.isEmpty())
        content.excuse = isCurrent() ? choice.excuse(*inspection, head) : caveat();
    content.words = wordsFor(name, choice);
    return content;
}

void AttentionSection::showHead() {
    if (!m_desk.document.info() || !isVisible())
        return;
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

void AttentionSection::arrangePanes() {
    // Lines need width for their tokens, and little height.
    constexpr int heightForTwo = 460;
    const bool stacks = static_cast<AttentionPane::Style>(m_style->currentIndex()) == AttentionPane::Style::Lines &&
                        height() > heightForTwo;
    m_panes->setDirection(stacks ? QBoxLayout::TopToBottom : QBoxLayout::LeftToRight);
}

} // namespace headscope
