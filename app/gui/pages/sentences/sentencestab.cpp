#include "app/gui/pages/sentences/sentencestab.h"

#include "app/gui/pages/sentences/classtable.h"
#include "app/gui/pages/sentences/sentencedetail.h"
#include "app/gui/pages/sentences/sentencemodel.h"
#include "app/gui/pages/sentences/sentencesaver.h"
#include "app/gui/pages/sentences/sentenceview.h"
#include "app/gui/state/maskorigin.h"
#include "app/gui/state/resultcommands.h"
#include "app/gui/state/workbench.h"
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
    return info.task->classifies || info.hasContrasts();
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

SentencesTab::SentencesTab(Workbench& workbench, QWidget* parent)
    : QWidget(parent), m_workbench(workbench), m_channel(workbench.addChannel(Workbench::Work::Automatic)),
      m_model(new SentenceModel), m_view(new SentenceView(*m_model)), m_detail(new SentenceDetail),
      m_classes(new ClassTable(*m_model)), m_search(new QLineEdit), m_filter(new QComboBox), m_status(plainLabel()),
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

    connect(&workbench, &Workbench::opened, this, &SentencesTab::showWorkspace);
    connect(&workbench, &Workbench::maskChanged, this, [this] {
        if (!m_mask.computesSameAs(m_workbench.mask()))
            restart();
    });
    connect(&workbench, &Workbench::decodingChanged, this, &SentencesTab::restart);
    // Another metric may take another pass, and the table would no longer share it.
    connect(&workbench, &Workbench::metricChanged, this, [this] {
        if (m_channel.isRunning())
            restart();
    });
    // Queued, because a new evaluation begins by cancelling the last.
    connect(&workbench, &Workbench::evaluationChanged, this, &SentencesTab::followEvaluation, Qt::QueuedConnection);
    connect(&workbench, &Workbench::currentExampleChanged, this, &SentencesTab::showCurrentExample);
    connect(&workbench, &Workbench::saving, this, [this](Study& study) {
        if (table().size() > 0 && table().isComplete())
            study.results.sentences.push_back({m_workbench.workspace(), m_mask, study.decoding, table()});
    });
    connect(&m_channel, &RequestChannel::runningChanged, this, &SentencesTab::showStatus);
    connect(&m_channel, &RequestChannel::runningChanged, this, &SentencesTab::serveWaiting, Qt::QueuedConnection);
    connect(m_model, &SentenceModel::updated, this, &SentencesTab::showStatus);
    connect(m_model, &SentenceModel::updated, this, &SentencesTab::showPanes);
    connect(m_view, &SentenceView::examplePicked, &workbench, &Workbench::setCurrentExample);
    connect(m_view, &SentenceView::exampleOpened, &workbench, &Workbench::showExample);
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
    connect(m_resume, &QToolButton::clicked, this, &SentencesTab::restart);
    for (auto* button : {m_showDetail, m_showClasses}) {
        button->setCheckable(true);
        connect(button, &QToolButton::clicked, this, [this, button] {
            (button == m_showDetail ? m_showClasses : m_showDetail)->setChecked(false);
            showPanes();
        });
    }
    m_showDetail->setChecked(true);
    auto* saver = new SentenceSaver(*m_model);
    connect(saver, &SentenceSaver::failed, this, [this](const QString& text) { emit m_workbench.failed(text); });
    connect(saver, &SentenceSaver::savedPartial, this, [this](const QString& text) { emit m_workbench.noted(text); });
    saver->menu()->addSeparator();
    saver->menu()->addAction(tr("Copy as command"), this, [this] { QApplication::clipboard()->setText(command()); });

    auto* row = new QHBoxLayout;
    row->setSpacing(6);
    for (auto* widget :
         std::initializer_list<QWidget*>{m_search, m_filter, m_status, m_resume, m_showDetail, m_showClasses, saver})
        row->addWidget(widget, widget == m_status ? 1 : 0);
    return row;
}

const SentenceTable& SentencesTab::table() const {
    return m_model->latest();
}

QString SentencesTab::command() const {
    const auto& set = m_workbench.workspace();
    return Replay("sentences", set).mask(m_mask, set, m_workbench).decoding(m_workbench.decoding()).text();
}

void SentencesTab::whenComplete(std::function<void()> done) {
    if (!table().compares() && !m_workbench.info()->task->classifies)
        return done();
    if (!m_channel.isRunning() && !table().isComplete())
        restart();
    m_waiting.push_back(std::move(done));
    serveWaiting();
}

void SentencesTab::serveWaiting() {
    if (m_waiting.empty() || m_channel.isRunning())
        return;
    if (m_awaitsShowing)
        return start();
    for (const auto& done : std::exchange(m_waiting, {}))
        done();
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
    if (event->type() == QEvent::PaletteChange && m_workbench.workspace())
        QMetaObject::invokeMethod(this, &SentencesTab::showPanes, Qt::QueuedConnection);
}

void SentencesTab::showWorkspace() {
    m_chosenFilter = SentenceFilter::All;
    const QSignalBlocker quiet(m_search);
    m_search->clear();
    m_model->setQuery({});
    restart();
    showCurrentExample();
}

void SentencesTab::restart() {
    m_mask = m_workbench.mask();
    m_received = 0;
    m_awaitsShowing = m_workbench.hasData();
    m_channel.cancel();
    SentenceTable table({m_workbench.workspace(), m_workbench.info()}, !m_mask.isEmpty());
    if (const auto* stored =
            m_workbench.stored().sentencesFor(m_workbench.workspace(), m_mask, m_workbench.decoding())) {
        table = *stored;
        m_received = table.size();
        m_awaitsShowing = false;
    }
    offerFilters(table);
    applyQuery();
    m_model->setTable(std::move(table));
    if (m_awaitsShowing && isVisible())
        start();
}

void SentencesTab::start() {
    const SentenceRequest request{m_mask, m_workbench.decoding(), m_workbench.metric()};
    m_channel.start<SentenceReport>(
        "Comparing sentences",
        [&](auto listener) {
            return m_workbench.session().compareSentences(m_workbench.workspace(), request, std::move(listener));
        },
        [this](SentenceReport report) {
            m_received += static_cast<int>(report.rows.size());
            m_model->add(std::move(report));
        });
    m_awaitsShowing = false;
}

void SentencesTab::followEvaluation() {
    // The two share a pass, so whoever cancels the evaluation means this too.
    const bool hasEnded = std::exchange(m_wasEvaluating, m_workbench.isEvaluating()) && !m_workbench.isEvaluating();
    if (const auto& evaluation = m_workbench.evaluation(); hasEnded && !(evaluation && evaluation->isComplete()))
        m_channel.cancel();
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
    m_view->setCurrentExample(m_workbench.currentExample());
    showPanes();
}

void SentencesTab::showPanes() {
    const bool hasClasses = !m_model->classFigures().empty();
    m_showClasses->setVisible(hasClasses);
    m_classes->setVisible(hasClasses && m_showClasses->isChecked());
    m_detail->setVisible(m_showDetail->isChecked());
    if (m_showDetail->isChecked())
        m_detail->showRow(m_model->table(), m_workbench.currentExample());
}

void SentencesTab::showStatus() {
    const auto& table = m_model->table();
    const bool isStopped = !m_channel.isRunning() && !m_awaitsShowing && m_received < table.size();
    QStringList parts;
    if (table.size() == 0) {
        parts << tr("Open the model with a test set to list its sentences.");
    } else {
        const auto done = formatCount(table.done()), total = formatCount(table.size());
        parts << (table.isComplete() ? tr("All %1 done").arg(total)
                                     : (isStopped ? tr("Stopped at %1 of %2") : tr("%1 of %2 done")).arg(done, total));
        if (m_model->rowCount() < table.size())
            parts << tr("%1 listed").arg(formatCount(m_model->rowCount()));
        parts << describeMask(m_mask);
        if (const auto caveat = calibrationCaveat(m_workbench.currentEdit(), m_workbench.workspace());
            !caveat.isEmpty())
            parts << caveat;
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
