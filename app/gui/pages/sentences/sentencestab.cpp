#include "app/gui/pages/sentences/sentencestab.h"

#include "app/gui/pages/sentences/classtable.h"
#include "app/gui/pages/sentences/sentencedetail.h"
#include "app/gui/pages/sentences/sentencemodel.h"
#include "app/gui/pages/sentences/sentencesaver.h"
#include "app/gui/pages/sentences/sentenceview.h"
#include "app/gui/state/desk.h"
#include "engine/study/command.h"
#include "engine/study/maskuse.h"
#include "widgets/look.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QSplitter>

namespace headscope {
namespace {

QToolButton* textButton(const QString& name, const QString& text, const QString& toolTip) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setText(text);
    button->setToolTip(toolTip);
    button->setAutoRaise(true);
    return button;
}

bool flips(const WorkspaceInfo& info) {
    return picksAnswer(info) || info.hasContrasts();
}

QString titleOf(SentenceFilter filter, const SentenceTable& table) {
    switch (filter) {
    case SentenceFilter::Changed:
        return flips(table.info()) ? SentencesTab::tr("Flips") : SentencesTab::tr("Changed outputs");
    case SentenceFilter::RightToWrong: return SentencesTab::tr("Right to wrong");
    case SentenceFilter::WrongToRight: return SentencesTab::tr("Wrong to right");
    case SentenceFilter::Wrong: return table.compares() ? SentencesTab::tr("Wrong after") : SentencesTab::tr("Wrong");
    case SentenceFilter::All: break;
    }
    return SentencesTab::tr("All rows");
}

} // namespace

SentencesTab::SentencesTab(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_model(new SentenceModel), m_view(new SentenceView(*m_model)),
      m_detail(new SentenceDetail), m_classes(new ClassTable(*m_model)), m_search(new QLineEdit),
      m_filter(new QComboBox), m_status(plainLabel()),
      m_resume(textButton("resumeSentences", tr("Resume"), tr("Do the rows that are pending"))),
      m_showDetail(textButton("showDetail", tr("Full text"), tr("Show the picked row's texts whole"))),
      m_showClasses(textButton("showClasses", tr("Per class"), tr("Show precision, recall and F1 for each class"))) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 4, 6, 4);
    layout->setSpacing(4);
    layout->addLayout(createControls());
    layout->addWidget(createPanes(), 1);
    // As the last child, it outlives the views that read it.
    m_model->setParent(this);

    connect(&desk.document, &Document::opened, this, &SentencesTab::showWorkspace);
    connect(&desk.sentences, &LiveSentences::outdated, this, &SentencesTab::restart);
    connect(&desk.sentences, &LiveSentences::changed, this, [this] {
        m_model->advance(m_desk.sentences.current().sentences);
        showStatus();
    });
    connect(&desk.focus, &Focus::currentExampleChanged, this, &SentencesTab::showCurrentExample);
    connect(m_model, &SentenceModel::updated, this, &SentencesTab::showStatus);
    connect(m_model, &SentenceModel::updated, this, &SentencesTab::showPanes);
    connect(m_view, &SentenceView::examplePicked, &desk.focus, &Focus::setCurrentExample);
    connect(m_view, &SentenceView::exampleOpened, &desk.focus, &Focus::showExample);
}

QLayout* SentencesTab::createControls() {
    m_search->setObjectName("sentenceSearch");
    m_search->setPlaceholderText(tr("Search"));
    m_search->setAccessibleName(tr("Search the sentences"));
    m_search->setClearButtonEnabled(true);
    m_search->setFixedWidth(200);
    connect(m_search, &QLineEdit::textChanged, this, &SentencesTab::applyQuery);
    m_filter->setObjectName("sentenceFilter");
    m_filter->setAccessibleName(tr("Rows to list"));
    m_filter->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    connect(m_filter, &QComboBox::activated, this, [this] {
        m_chosenFilter = static_cast<SentenceFilter>(m_filter->currentData().toInt());
        applyQuery();
    });
    m_status->setObjectName("sentenceStatus");
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    connect(m_resume, &QToolButton::clicked, this, &SentencesTab::start);
    for (auto* button : {m_showDetail, m_showClasses}) {
        button->setCheckable(true);
        connect(button, &QToolButton::clicked, this, [this, button] {
            (button == m_showDetail ? m_showClasses : m_showDetail)->setChecked(false);
            showPanes();
        });
    }
    m_showDetail->setChecked(true);
    auto* saver = new SentenceSaver(*m_model);
    connect(saver, &SentenceSaver::failed, this, [this](const QString& text) { emit m_desk.notices.failed(text); });
    connect(saver, &SentenceSaver::savedPartial, this,
            [this](const QString& text) { emit m_desk.notices.noted(text); });
    saver->menu()->addSeparator();
    saver->menu()->addAction(tr("Copy as command"), this, [this] {
        QApplication::clipboard()->setText(toQString(commandOf(m_desk.sentences.current(), m_desk.document.study())));
    });

    auto* row = new QHBoxLayout;
    row->setSpacing(6);
    for (auto* widget :
         std::initializer_list<QWidget*>{m_search, m_filter, m_status, m_resume, m_showDetail, m_showClasses, saver})
        row->addWidget(widget, widget == m_status ? 1 : 0);
    return row;
}

QWidget* SentencesTab::createPanes() {
    auto* splitter = new QSplitter;
    splitter->setChildrenCollapsible(false);
    for (auto* pane : std::initializer_list<QWidget*>{m_view, m_detail, m_classes})
        splitter->addWidget(pane);
    splitter->setSizes({7600, 2400, 6400});
    return splitter;
}

void SentencesTab::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    if (m_awaitsShowing)
        start();
}

void SentencesTab::changeEvent(QEvent* event) {
    QWidget::changeEvent(event);
    // Once the panes have the new colours too.
    if (event->type() == QEvent::PaletteChange && m_desk.document.workspace())
        QMetaObject::invokeMethod(this, &SentencesTab::showPanes, Qt::QueuedConnection);
}

void SentencesTab::showWorkspace() {
    m_chosenFilter = SentenceFilter::All;
    const QSignalBlocker quiet(m_search);
    m_search->clear();
    m_model->setQuery({});
    showCurrentExample();
}

void SentencesTab::restart() {
    auto table = m_desk.sentences.current().sentences;
    m_awaitsShowing = true;
    offerFilters(table);
    applyQuery();
    m_model->setTable(std::move(table));
    if (isVisible())
        start();
}

void SentencesTab::start() {
    m_desk.sentences.start();
    m_awaitsShowing = false;
}

void SentencesTab::offerFilters(const SentenceTable& table) {
    m_filter->clear();
    for (const auto filter : filtersFor(table))
        m_filter->addItem(titleOf(filter, table), static_cast<int>(filter));
    m_filter->setCurrentIndex(std::max(0, m_filter->findData(static_cast<int>(m_chosenFilter))));
    m_filter->setEnabled(m_filter->count() > 1);
}

void SentencesTab::applyQuery() {
    auto query = m_model->query();
    query.search = m_search->text().toStdString();
    query.filter = static_cast<SentenceFilter>(m_filter->currentData().toInt());
    m_model->setQuery(query);
}

void SentencesTab::showCurrentExample() {
    m_view->setCurrentExample(m_desk.focus.currentExample());
    showPanes();
}

void SentencesTab::showPanes() {
    const bool hasClasses = !m_model->classFigures().empty();
    m_showClasses->setVisible(hasClasses);
    m_classes->setVisible(hasClasses && m_showClasses->isChecked());
    m_detail->setVisible(m_showDetail->isChecked());
    if (m_showDetail->isChecked())
        m_detail->showRow(m_model->table(), m_desk.focus.currentExample());
}

void SentencesTab::showStatus() {
    const auto& table = m_model->table();
    const bool isStopped = !m_desk.sentences.isRunning() && !m_awaitsShowing && !m_model->latest().isComplete();
    QStringList parts;
    if (table.size() == 0) {
        parts << tr("Open the model with a test set to list its sentences.");
    } else {
        const auto done = formatCount(table.done()), total = formatCount(table.size());
        parts << (table.isComplete() ? tr("All %1 done").arg(total)
                                     : (isStopped ? tr("Stopped at %1 of %2") : tr("%1 of %2 done")).arg(done, total));
        if (m_model->rowCount() < table.size())
            parts << tr("%1 listed").arg(formatCount(m_model->rowCount()));
        parts << describeMask(m_desk.document.mask());
        if (const auto caveat = calibrationCaveat(m_desk.document.currentEdit(), m_desk.document.workspace());
            !caveat.empty())
            parts << toQString(caveat);
        if (table.compares())
            parts << (flips(table.info()) ? tr("%1 flipped") : tr("%1 changed")).arg(formatCount(table.changed()))
                  << tr("damage: %1").arg(toQString(factsOf(damageFor(table.info())).title));
    }
    m_status->setText(parts.join(" · "));
    m_status->setToolTip(plainToolTip(m_status->text()));
    setTone(m_status, table.isComplete() ? Tone::Muted : Tone::Caution);
    m_resume->setVisible(isStopped);
}

} // namespace headscope
