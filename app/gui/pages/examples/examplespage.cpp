#include "app/gui/pages/examples/examplespage.h"

#include "app/gui/pages/examples/blamepanel.h"
#include "app/gui/pages/examples/classtable.h"
#include "app/gui/pages/examples/sentencedetail.h"
#include "app/gui/pages/examples/sentencemodel.h"
#include "app/gui/pages/examples/sentencesaver.h"
#include "app/gui/pages/examples/sentenceview.h"
#include "app/gui/state/desk.h"
#include "engine/study/command.h"
#include "engine/study/maskuse.h"
#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/pageheader.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QSplitter>

namespace headscope {
namespace {

bool flips(const WorkspaceInfo& info) {
    return picksAnswer(info) || info.hasContrasts();
}

QString titleOf(SentenceFilter filter, const SentenceTable& table) {
    switch (filter) {
    case SentenceFilter::Changed:
        return flips(table.info()) ? ExamplesPage::tr("Flips") : ExamplesPage::tr("Changed outputs");
    case SentenceFilter::RightToWrong: return ExamplesPage::tr("Right to wrong");
    case SentenceFilter::WrongToRight: return ExamplesPage::tr("Wrong to right");
    case SentenceFilter::Wrong: return table.compares() ? ExamplesPage::tr("Wrong after") : ExamplesPage::tr("Wrong");
    case SentenceFilter::All: break;
    }
    return ExamplesPage::tr("All rows");
}

} // namespace

ExamplesPage::ExamplesPage(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_header(new PageHeader(tr("Which examples does the edit damage?"))),
      m_model(new SentenceModel), m_view(new SentenceView(*m_model)), m_detail(new SentenceDetail),
      m_classes(new ClassTable(*m_model)), m_blame(new BlamePanel(desk)), m_search(new QLineEdit),
      m_sliceKey(compactBox("exampleSliceKey", tr("List only a part of the test set"))),
      m_slice(compactBox("exampleSlice", tr("The part that is listed"))), m_filter(new QComboBox),
      m_status(plainLabel({}, Tone::Muted)), m_resume(quietButton("resumeSentences", tr("Resume"))),
      m_showClasses(quietButton("showClasses", tr("Per class"))) {
    setObjectName("examplesPage");
    auto* layout = pageIn(this);
    layout->addWidget(m_header);
    layout->addLayout(createControls());
    layout->addWidget(createPanes(), 1);
    layout->addWidget(m_status);
    setFocusProxy(m_view);
    // As the last child, it outlives the views that read it.
    m_model->setParent(this);

    connect(&desk.document, &Document::opened, this, &ExamplesPage::showWorkspace);
    connect(&desk.sentences, &LiveSentences::outdated, this, &ExamplesPage::restart);
    connect(&desk.sentences, &LiveSentences::changed, this, [this] {
        m_model->advance(m_desk.sentences.current().sentences);
        showStatus();
    });
    connect(&desk.focus, &Focus::currentExampleChanged, this, &ExamplesPage::showCurrentExample);
    connect(m_model, &SentenceModel::updated, this, &ExamplesPage::showStatus);
    connect(m_model, &SentenceModel::updated, this, &ExamplesPage::showPanes);
    connect(m_model, &SentenceModel::updated, this, &ExamplesPage::followWorst);
    connect(m_view, &SentenceView::examplePicked, this, [this](int example) {
        m_hasPicked = true;
        m_desk.focus.setCurrentExample(example);
    });
    connect(m_view, &SentenceView::exampleOpened, this, [this](int example) {
        m_hasPicked = true;
        m_desk.focus.showExample(example);
        m_desk.blame.find();
    });
    connect(&desk.blame, &ExampleBlame::changed, this, &ExamplesPage::showHeader);
    connect(m_header->primary(), &QPushButton::clicked, this, [this] {
        m_hasPicked = true;
        if (!m_desk.document.hasData())
            emit m_desk.opener.setWanted();
        else
            m_desk.blame.isRunning() ? m_desk.blame.stop() : m_desk.blame.find();
    });
}

QLayout* ExamplesPage::createControls() {
    m_search->setObjectName("sentenceSearch");
    m_search->setPlaceholderText(tr("Search"));
    m_search->setAccessibleName(tr("Search the sentences"));
    m_search->setClearButtonEnabled(true);
    m_search->setFixedWidth(200);
    connect(m_search, &QLineEdit::textChanged, this, &ExamplesPage::applyQuery);
    m_filter->setObjectName("sentenceFilter");
    m_filter->setAccessibleName(tr("Rows to list"));
    m_filter->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    connect(m_filter, &QComboBox::activated, this, [this] {
        m_chosenFilter = static_cast<SentenceFilter>(m_filter->currentData().toInt());
        applyQuery();
    });
    m_status->setObjectName("sentenceStatus");
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    connect(m_resume, &QToolButton::clicked, this, &ExamplesPage::start);
    m_showClasses->setCheckable(true);
    m_showClasses->setToolTip(tr("Show precision, recall and F1 for each class"));
    connect(m_showClasses, &QToolButton::clicked, this, &ExamplesPage::showPanes);
    connect(m_sliceKey, &QComboBox::activated, this, &ExamplesPage::offerSlices);
    connect(m_slice, &QComboBox::activated, this, &ExamplesPage::applyQuery);

    auto* saver = new SentenceSaver(*m_model);
    connect(saver, &SentenceSaver::failed, this, [this](const QString& text) { emit m_desk.notices.failed(text); });
    connect(saver, &SentenceSaver::savedPartial, this,
            [this](const QString& text) { emit m_desk.notices.noted(text); });
    saver->menu()->addSeparator();
    saver->menu()->addAction(tr("Copy as command"), this, [this] {
        QApplication::clipboard()->setText(toQString(commandOf(m_desk.sentences.current(), m_desk.document.study())));
    });

    m_header->addControl(saver);
    auto* row = new QHBoxLayout;
    for (auto* widget : std::initializer_list<QWidget*>{m_search, m_filter, m_sliceKey, m_slice, m_resume})
        row->addWidget(widget);
    row->addStretch();
    row->addWidget(m_showClasses);
    return row;
}

QWidget* ExamplesPage::createPanes() {
    auto* below = new QWidget;
    auto* row = rowIn(below);
    for (auto* pane : std::initializer_list<QWidget*>{m_detail, m_blame, m_classes}) {
        pane->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        row->addWidget(pane, pane == m_blame ? 4 : 6);
    }
    below->setMinimumHeight(6 * fontMetrics().lineSpacing());
    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setHandleWidth(spacing::usual);
    splitter->addWidget(m_view);
    splitter->addWidget(below);
    splitter->setCollapsible(0, false);
    splitter->setSizes({6500, 3500});
    return splitter;
}

void ExamplesPage::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    if (m_awaitsShowing)
        start();
}

void ExamplesPage::changeEvent(QEvent* event) {
    QWidget::changeEvent(event);
    // Once the panes have the new colours too.
    if (event->type() == QEvent::PaletteChange && m_desk.document.workspace())
        QMetaObject::invokeMethod(this, &ExamplesPage::showPanes, Qt::QueuedConnection);
}

void ExamplesPage::showWorkspace() {
    m_chosenFilter = SentenceFilter::All;
    const QSignalBlocker quiet(m_search);
    m_search->clear();
    setChoices(m_sliceKey, {});
    m_sliceKey->addItem(tr("The whole set"));
    if (m_desk.document.hasData())
        for (const auto& key : toQStrings(sliceKeys(*m_desk.document.info())))
            m_sliceKey->addItem(tr("By %1").arg(key), key);
    offerSlices();
    m_model->setQuery({});
    showCurrentExample();
}

void ExamplesPage::restart() {
    auto table = m_desk.sentences.current().sentences;
    m_awaitsShowing = true;
    m_hasPicked = false;
    offerFilters(table);
    applyQuery();
    m_model->setTable(std::move(table));
    if (isVisible())
        start();
}

void ExamplesPage::start() {
    m_desk.sentences.start();
    m_awaitsShowing = false;
}

void ExamplesPage::offerFilters(const SentenceTable& table) {
    m_filter->clear();
    for (const auto filter : filtersFor(table))
        m_filter->addItem(titleOf(filter, table), static_cast<int>(filter));
    m_filter->setCurrentIndex(std::max(0, m_filter->findData(static_cast<int>(m_chosenFilter))));
    m_filter->setEnabled(m_filter->count() > 1);
}

void ExamplesPage::offerSlices() {
    const auto key = m_sliceKey->currentData().toString().toStdString();
    m_slices = key.empty() ? std::vector<Slice>() : slicesOf(*m_desk.document.info(), key);
    m_slice->clear();
    for (const auto& slice : m_slices)
        m_slice->addItem(toQString(slice.name).simplified());
    m_slice->setVisible(!m_slices.empty());
    applyQuery();
}

void ExamplesPage::followWorst() {
    const auto& table = m_model->table();
    if (!m_hasPicked && isVisible() && table.compares() && table.done() > 0 && m_model->isSettled() &&
        m_model->rowCount() > 0) {
        m_hasPicked = table.isComplete();
        m_desk.focus.setCurrentExample(m_model->exampleAt(0));
    }
}

void ExamplesPage::applyQuery() {
    auto query = m_model->query();
    query.search = m_search->text().toStdString();
    query.filter = static_cast<SentenceFilter>(m_filter->currentData().toInt());
    query.within = m_slices.empty() ? std::vector<int>() : m_slices.at(m_slice->currentIndex()).examples;
    m_model->setQuery(query);
}

void ExamplesPage::showCurrentExample() {
    m_view->setCurrentExample(m_desk.focus.currentExample());
    showPanes();
}

void ExamplesPage::showPanes() {
    const bool hasClasses = !m_model->classFigures().empty();
    m_showClasses->setVisible(hasClasses);
    m_classes->setVisible(hasClasses && m_showClasses->isChecked());
    m_blame->setVisible(m_desk.blame.canFind() && m_classes->isHidden());
    m_detail->showRow(m_model->table(), m_desk.focus.currentExample());
}

void ExamplesPage::showStatus() {
    const auto& table = m_model->table();
    const bool isStopped = !m_desk.sentences.isRunning() && !m_awaitsShowing && !m_model->latest().isComplete();
    QStringList parts;
    if (table.size() == 0) {
        parts << tr("There is no test set.");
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
    showHeader();
}

void ExamplesPage::showHeader() {
    const auto& table = m_model->table();
    const bool hasData = m_desk.document.hasData();
    auto* button = m_header->primary();
    button->setText(!hasData ? tr("Add a test set…") : m_desk.blame.isRunning() ? tr("Stop") : tr("Find the head"));
    button->setToolTip(hasData ? tr("Finds which of the heads that are off has damaged the picked example")
                               : QString());
    button->setEnabled(!hasData || m_desk.blame.canFind());
    m_header->setProgress(m_desk.sentences.isRunning(), table.done(), table.size());
    if (!hasData)
        return m_header->setFinding(tr("With a test set, this lists what the heads that are off do to each example."));
    if (!table.compares())
        return m_header->setFinding(tr("No head is off, so these are the original model's outputs. Switch some off on "
                                       "the Heads page, and the most damaged examples come first."));
    const auto count =
        (flips(table.info()) ? tr("With %1, %2 of %3 answers flip.") : tr("With %1, %2 of %3 outputs change."))
            .arg(describeMask(m_desk.document.mask()), formatCount(table.changed()), formatCount(table.done()));
    if (table.isComplete())
        m_header->setFinding(count + tr(" Pick a row and press Find the head. A double click also opens the attention "
                                        "of the head that it finds."));
    else
        m_header->setFinding(tr("So far: %1").arg(count), Tone::Caution);
}

} // namespace headscope
