#include "app/gui/pages/generic/analysispage.h"

#include "app/gui/controls/fieldform.h"
#include "app/gui/controls/setboxes.h"
#include "app/gui/pages/generic/viewpane.h"
#include "engine/core/errors.h"
#include "engine/core/wording.h"
#include "engine/study/maskuse.h"
#include "widgets/estimatetext.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/runbox.h"

#include <QAction>
#include <QTabBar>

namespace headscope {

AnalysisPage::AnalysisPage(Desk& desk, std::shared_ptr<const Analysis> unasked, QWidget* parent)
    : LazyView(desk, parent), m_unasked(std::move(unasked)), m_form(new FieldForm(*m_unasked)),
      m_box(new RunBox(tr("Run"))), m_tabs(new QTabBar), m_views(new QHBoxLayout) {
    const auto& kind = m_unasked->kind();
    setObjectName(toQString(kind.key));
    m_tabs->setObjectName("viewTabs");
    m_tabs->setAccessibleName(tr("What to show"));
    m_tabs->setDrawBase(false);
    m_tabs->setExpanding(false);
    auto* controls = new QWidget;
    m_controls = columnIn(controls);
    m_controls->addWidget(m_form);
    auto* results = new QVBoxLayout;
    results->addWidget(m_tabs);
    results->addLayout(m_views, 1);
    m_box->arrange(this, controls, results);

    connect(addAction(tr("Run: %1").arg(toQString(kind.title))), &QAction::triggered, this, &AnalysisPage::run);
    connect(m_box, &RunBox::startRequested, this, &AnalysisPage::run);
    connect(m_box, &RunBox::stopRequested, this, [&desk, &kind] { desk.runner.stopAll(kind); });
    connect(m_form, &FieldForm::changed, this, &AnalysisPage::refreshIfVisible);
    connect(m_form, &FieldForm::submitted, this, &AnalysisPage::run);
    connect(m_tabs, &QTabBar::currentChanged, this, &AnalysisPage::refreshIfVisible);
    connect(&desk.focus, &Focus::questionPosed, this, [this](const Analysis& posed) {
        if (&posed.kind() != &m_unasked->kind())
            return;
        this->desk().runner.stopAll(posed.kind());
        m_posedMask = posed.subject.mask;
        showOptionsOf(posed);
        run();
    });
    connect(&desk.document, &Document::opened, this, [this, &desk] { m_form->suit(*desk.document.info()); });
    connect(&desk.document, &Document::maskChanged, this, [this] { m_posedMask.reset(); });
    for (const auto signal : {&Document::maskChanged, &Document::metricChanged, &Document::decodingChanged})
        connect(&desk.document, signal, this, &AnalysisPage::refreshIfVisible);
    connect(&desk.document, &Document::leaving, this, [this] {
        m_question = nullptr;
        m_posedMask.reset();
    });
    connect(&desk.document, &Document::restored, this, [this] {
        if (const auto* latest = shownFor(nullptr))
            showOptionsOf(*latest);
    });
    follow(kind);
}

void AnalysisPage::addControl(QWidget* control) {
    m_controls->addWidget(control);
}

void AnalysisPage::showOptionsOf(const Analysis& question) {
    m_form->showOptionsOf(question);
}

std::shared_ptr<Analysis> AnalysisPage::question() const {
    const auto& document = desk().document;
    const auto& needs = m_unasked->kind().needs;
    if (needs.data == Needs::Use::Required && !document.hasData())
        throw InputError(noTestSet().toStdString());
    auto question = m_unasked->clone();
    question->subject = {document.workspace(), m_posedMask.value_or(document.mask()),
                         needs.decoding ? document.decoding() : DecodingOptions(),
                         needs.secondSet ? document.secondSet() : nullptr};
    const Texts metric{std::string(metricName(document.metric()))};
    question->boundFields().set({{"--metric", metric}, {"--metrics", metric}});
    m_form->fill(*question);
    question->prepare();
    return question;
}

const Analysis* AnalysisPage::shownFor(const Analysis* question) const {
    if (const auto* answer = question ? study().answerTo(*question) : nullptr)
        return answer;
    for (const auto& result : study().results | std::views::reverse)
        if (&result->kind() == &m_unasked->kind())
            return result.get();
    return nullptr;
}

QStringList AnalysisPage::doubtsAbout(const Analysis& shown, const Analysis* question) const {
    const auto& document = desk().document;
    const auto& subject = shown.subject;
    QStringList doubts{toQString(shown.partialCaveat())};
    if (subject.set != document.workspace())
        doubts << tr("On %1.").arg(document.nameOf(subject.set));
    else if (!subject.mask.computesSameAs(question ? question->subject.mask : document.mask()))
        doubts << tr("Of an earlier mask: %1.").arg(describeMaskInFull(subject.mask));
    else if (!question || !shown.answers(*question))
        doubts << tr("Of other settings, or another metric or search, than those chosen now.");
    else if (document.mask().weights() && !subject.mask.weights())
        doubts << tr("With the original weights, not the changed ones.");
    if (m_posedMask && !m_posedMask->computesSameAs(document.mask()))
        doubts << tr("Of the original model, as its reply was clicked.");
    if (const auto* edit = study().editOf(subject.mask))
        doubts << toQString(calibrationCaveat(*edit, subject.set));
    for (const auto& [text, isWarning] : shown.caveats())
        if (isWarning)
            doubts << toQString(text);
    doubts.removeAll(QString());
    return doubts;
}

void AnalysisPage::run() {
    desk().focus.showPage(this);
    try {
        const auto asked = question();
        if (const auto* known = study().answerTo(*asked); !known || !known->isComplete())
            desk().runner.ask(*asked);
    } catch (const InputError& error) {
        emit desk().notices.failed(error.what());
    }
}

void AnalysisPage::refresh() {
    const auto& kind = m_unasked->kind();
    QStringList caveats, summary{toQString(kind.summary) + '.'};
    m_question = nullptr;
    try {
        m_question = question();
    } catch (const InputError& error) {
        caveats << error.what();
    }
    const auto* shown = shownFor(m_question.get());
    const bool isAnswered = shown && m_question && shown->answers(*m_question) && shown->isComplete();
    RunBox::State state{.isRunning = !desk().runner.queueOf(kind).empty(), .canRun = m_question && !isAnswered};
    if (shown) {
        caveats << doubtsAbout(*shown, m_question.get());
        summary = {toQString(shown->summary())};
        for (const auto& [text, isWarning] : shown->caveats())
            if (!isWarning)
                summary << toQString(text);
    }
    if (shown && state.isRunning && !shown->isComplete()) {
        state.done = shown->extent().done;
        state.total = shown->extent().total;
    }
    state.caveat = caveats.join(' ');
    state.summary = summary.join('\n').trimmed();
    state.hasResults = shown != nullptr;
    m_box->setState(state);
    showViews(shown);
}

void AnalysisPage::showTabs(const QStringList& titles) {
    const QSignalBlocker notTheUser(m_tabs);
    const auto chosen = m_tabs->tabText(m_tabs->currentIndex());
    while (m_tabs->count() > titles.size())
        m_tabs->removeTab(m_tabs->count() - 1);
    for (int tab = 0; tab < titles.size(); ++tab)
        tab < m_tabs->count() ? m_tabs->setTabText(tab, titles[tab]) : void(m_tabs->addTab(titles[tab]));
    m_tabs->setCurrentIndex(std::max(0, static_cast<int>(titles.indexOf(chosen))));
    m_tabs->setVisible(titles.size() > 1);
}

void AnalysisPage::showViews(const Analysis* shown) {
    const auto views = shown ? shown->views() : std::vector<View>();
    std::vector<std::pair<int, QString>> figures;
    QStringList tabs;
    for (const auto& view : views)
        tabs << toQString(view.tab);
    tabs.removeDuplicates();
    showTabs(tabs);
    while (m_panes.size() < views.size())
        m_views->addWidget(m_panes.emplace_back(new ViewPane(desk())));
    for (std::size_t index = 0; index < m_panes.size(); ++index) {
        const bool isShown =
            index < views.size() && toQString(views[index].tab) == m_tabs->tabText(m_tabs->currentIndex());
        m_panes[index]->setVisible(isShown);
        if (!isShown)
            continue;
        m_panes[index]->setView(views[index], shown->isComplete());
        m_views->setStretch(static_cast<int>(index), std::holds_alternative<CsvTable>(views[index].content) ? 0 : 1);
        figures.emplace_back(index, toQString(views[index].title));
    }
    if (std::exchange(m_figures, figures) == figures)
        return;
    m_box->saver()->clear();
    for (const auto& [view, title] : figures)
        m_box->saver()->addFigure(title, [this, index = view] { return figure(index); });
}

Figure AnalysisPage::figure(std::size_t view) {
    refresh();
    const auto* shown = shownFor(m_question.get());
    // Something else may have been opened while the file was being chosen.
    if (!shown || m_panes.at(view)->isHidden())
        return {};
    auto figure = m_panes[view]->figure();
    figure.name =
        toQString(m_unasked->kind().title).toLower().replace(' ', '-') + (view > 0 ? QString("-%1").arg(view + 1) : "");
    figure.caption = toQString(spellWorkspace(shown->subject.info()) + ". " + shown->summary());
    figure.caveat = doubtsAbout(*shown, m_question.get()).join(' ');
    figure.command = commandFor(*shown);
    figure.numbers = [result = shown->clone(), view] {
        return result->views().at(view).numbers.value_or(result->table());
    };
    return figure;
}

} // namespace headscope
