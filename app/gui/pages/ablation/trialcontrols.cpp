#include "app/gui/pages/ablation/trialcontrols.h"

#include "app/gui/controls/setboxes.h"
#include "app/gui/state/paths.h"
#include "engine/analyses/sentences/examplecosts.h"
#include "engine/core/errors.h"
#include "widgets/explanations.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QComboBox>
#include <QLineEdit>
#include <QToolButton>

namespace headscope {
namespace {

enum BaseChoice { Original, CurrentMask, EarlierMask };

Metric chosenMetric(const QComboBox* box) {
    return static_cast<Metric>(box->currentData().toInt());
}

void choose(QComboBox* box, const QVariant& data) {
    box->setCurrentIndex(std::max(0, box->findData(data)));
}

/// `pattern` takes the metric's title.
void listMetrics(QComboBox* box, const WorkspaceInfo& info, const QString& pattern, const QVariant& wanted) {
    box->clear();
    for (const auto metric : info.availableMetrics())
        box->addItem(pattern.arg(toQString(metricTitle(metric))), static_cast<int>(metric));
    explainItems(box, info.availableMetrics());
    choose(box, wanted);
}

} // namespace

TrialControls::TrialControls(Desk& desk, Experiment experiment, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_experiment(experiment), m_set(compactBox("trialSet", tr("Test set"))),
      m_metric(compactBox("trialMetric", tr("Metric"))),
      m_base(compactBox("trialBase", tr("What the trials start from and are compared with"))), m_heads(new QLineEdit),
      m_useSelection(new QToolButton), m_sliceKey(compactBox("trialSliceKey", tr("Figures for parts of the set"))),
      m_slice(compactBox("trialSlice", tr("The part that is shown"))),
      m_test(compactBox("heldOutMetric", tr("Measures each layer's survivor on all of the other test set"))) {
    createBoxes();
    // Only the user's choices count: activated() is silent while the lists are rebuilt.
    connect(m_set, &QComboBox::activated, this, &TrialControls::listChoices);

    connect(m_sliceKey, &QComboBox::activated, this, &TrialControls::listSlices);
    connect(m_sliceKey, &QComboBox::activated, this, &TrialControls::sliceWhatIsDone);
    for (const auto* box : {m_metric, m_base, m_slice, m_test})
        connect(box, &QComboBox::activated, this, &TrialControls::changed);
    connect(m_heads, &QLineEdit::textChanged, this, &TrialControls::changed);
    connect(&desk.focus, &Focus::trialSampleChanged, this, &TrialControls::changed);
    connect(m_useSelection, &QToolButton::clicked, this, [this] {
        const HeadMask selected(m_desk.focus.selection());
        m_heads->setText(toQString(selected.spelling(m_desk.document.info()->layout)));
    });

    connect(&desk.document, &Document::opened, this, [this] {
        m_base->removeItem(EarlierMask);
        m_base->setCurrentIndex(Original);
        m_metric->clear();
        m_set->clear();
        listChoices();
        m_heads->clear();
    });
    connect(&desk.document, &Document::secondSetChanged, this, &TrialControls::listChoices);
    connect(&desk.document, &Document::saving, this, &TrialControls::raiseShown);
    connect(&desk.document, &Document::restored, this, &TrialControls::showLatest);
    connect(&desk.document, &Document::maskChanged, this, &TrialControls::followMask);
    connect(&desk.document, &Document::decodingChanged, this, &TrialControls::changed);
    connect(&desk.focus, &Focus::selectionChanged, this,
            [this] { m_useSelection->setEnabled(!m_desk.focus.selection().empty()); });
}

void TrialControls::createBoxes() {
    m_base->addItems({tr("From the original"), tr("From this mask")});
    m_heads->setObjectName("trialHeads");
    m_heads->setAccessibleName(tr("Heads to try"));
    m_heads->setPlaceholderText(tr("All heads"));
    m_heads->setToolTip(tr("Heads to try, as in enc.0.3,cross.5.*"));
    m_heads->setClearButtonEnabled(true);
    m_heads->setMinimumWidth(90);
    m_heads->setMaximumWidth(260);
    m_useSelection->setObjectName("useSelection");
    m_useSelection->setText(tr("Use selection"));
    m_useSelection->setToolTip(tr("Select heads on any heatmap with Shift or Ctrl and a click or a drag"));

    auto* row = flowIn(this);
    for (auto* box : {m_set, m_metric, sampleBox(m_desk), m_base})
        row->addWidget(box);
    row->addWidget(m_heads);
    row->addWidget(m_useSelection);
    for (auto* box : {m_sliceKey, m_slice, m_test})
        row->addWidget(box);
}

void TrialControls::listChoices() {
    listSets(m_set, m_desk.document);
    const auto& info = infoOf(chosenSet(m_set, m_desk.document));
    const auto metric = m_metric->count() > 0                 ? chosenMetric(m_metric)
                        : m_experiment == Experiment::HeadOff ? sensitiveMetricOf(info)
                                                              : m_desk.document.metric();
    listMetrics(m_metric, info, "%1", static_cast<int>(metric));
    m_test->clear();
    if (otherSet()) {
        listMetrics(m_test, infoOf(otherSet()), tr("Test %1 on the other set"), m_metric->currentData());
        m_test->addItem(tr("No held-out test"));
    }
    const auto key = m_sliceKey->currentData();
    m_sliceKey->clear();
    m_sliceKey->addItem(tr("No slices"));
    if (!info.examples.empty())
        for (const auto& name : toQStrings(sliceKeys(info)))
            m_sliceKey->addItem(tr("By %1").arg(name), name);
    choose(m_sliceKey, key);
    listSlices();
}

void TrialControls::listSlices() {
    const auto key = m_sliceKey->currentData().toString().toStdString();
    m_slices = key.empty() ? std::vector<Slice>() : slicesOf(infoOf(chosenSet(m_set, m_desk.document)), key);
    m_slice->clear();
    for (const auto& slice : m_slices)
        m_slice->addItem(toQString(slice.name));
    showWhatApplies();
}

void TrialControls::showWhatApplies() {
    const bool isSweep = m_experiment == Experiment::HeadOff;
    m_sliceKey->setVisible(isSweep);
    m_slice->setVisible(isSweep && !m_slices.empty());
    m_test->setVisible(!isSweep && m_test->count() > 0);
    emit changed();
}

/// The engine still has most trials' outcomes, so slicing them afterwards takes little time.
void TrialControls::sliceWhatIsDone() {
    if (!problem().isEmpty())
        return;
    auto whole = sweep();
    whole.sliceKey.clear();
    whole.resume(m_desk.document.study());
    if (whole.isComplete() && !sweep().isComplete())
        m_desk.runner.ask(sweep());
}

/// A click on a cell changes the mask, which must not wipe the sweep that was clicked on.
void TrialControls::followMask() {
    if (m_base->currentIndex() == CurrentMask && m_currentMask.cut() != m_desk.document.mask().cut()) {
        if (m_desk.runner.isAsked(allButOne()) || m_desk.runner.isAsked(sweep()) || !sweep().trials.empty()) {
            m_earlierMask = m_currentMask;
            m_base->removeItem(EarlierMask);
            m_base->addItem(tr("From an earlier mask"));
            m_base->setCurrentIndex(EarlierMask);
        }
    }
    m_currentMask = m_desk.document.mask().asBase();
    if (isBaseEarlierMask() && m_earlierMask.cut() == m_currentMask.cut())
        m_base->setCurrentIndex(CurrentMask);
    emit changed();
}

void TrialControls::raiseShown() const {
    const auto raise = [this](const SweepAnalysis& shown) {
        // The nearest match goes last.
        for (const int nearness : {0, 1, 2})
            m_desk.document.raise([&](const Analysis& result) {
                const auto* other = as<SweepAnalysis>(result);
                return other && other->hasSameConditions(shown) &&
                       (nearness < 1 || other->metrics.front() == shown.metrics.front()) &&
                       (nearness < 2 || other->sliceKey == shown.sliceKey);
            });
    };
    raise(sweep());
    if (const auto test = allButOne().test; test && m_experiment == Experiment::SoleSurvivor)
        raise(*test);
}

void TrialControls::showLatest() {
    const auto& document = m_desk.document;
    m_currentMask = document.mask().asBase();
    auto sweeps = document.study().all<SweepAnalysis>();
    const bool isLatest = !sweeps.empty() && sweeps.back()->experiment == m_experiment;
    std::erase_if(sweeps, [this](const SweepAnalysis* sweep) { return sweep->experiment != m_experiment; });
    if (sweeps.empty())
        return;
    const auto* latest = sweeps.back();
    // The held-out test of the survivors follows the trials that chose them.
    if (const auto* before = sweeps.size() > 1 ? sweeps[sweeps.size() - 2] : latest;
        m_experiment == Experiment::SoleSurvivor && before->subject.set != latest->subject.set)
        latest = before;
    m_set->setCurrentIndex(latest->subject.set == document.workspace() ? 0 : 1);
    listChoices();
    choose(m_metric, static_cast<int>(latest->metrics.front()));
    choose(m_test, static_cast<int>(sweeps.back()->metrics.front()));
    choose(m_sliceKey, toQString(latest->sliceKey));

    if (!latest->subject.mask.isEmpty()) {
        m_earlierMask = latest->subject.mask;
        m_base->addItem(tr("From an earlier mask"));
        m_base->setCurrentIndex(EarlierMask);
    }
    listSlices();
    m_heads->setText(toQString(HeadMask(latest->heads).spelling(document.info()->layout)));
    if (isLatest)
        m_desk.focus.setTrialSample(latest->sample);
}

bool TrialControls::isBaseEarlierMask() const {
    return m_base->currentIndex() == EarlierMask;
}

QString TrialControls::baseCaveat() const {
    if (isBaseEarlierMask())
        return tr("From an earlier mask than the current one.");
    if (m_base->currentIndex() == CurrentMask && m_desk.document.mask().weights() && !m_currentMask.weights())
        return tr("With the original weights: the changed ones fit only the current mask.");
    return {};
}

HeadMask TrialControls::base() const {
    auto mask = m_base->currentIndex() == Original ? HeadMask() : isBaseEarlierMask() ? m_earlierMask : m_currentMask;
    mask.setAblation(m_desk.document.mask().ablation());
    return mask;
}

std::set<HeadId> TrialControls::typedHeads() const {
    return HeadMask::wholeHeads(m_heads->text().trimmed().toStdString(), m_desk.document.info()->layout);
}

QString TrialControls::problem() const {
    if (!m_desk.document.hasData())
        return noTestSet();
    try {
        const auto typed = typedHeads();
        const auto isTried = [&, mask = base()](HeadId head) {
            return !mask.isOffEverywhere(head) && (typed.empty() || typed.contains(head));
        };
        if (std::ranges::none_of(m_desk.document.info()->layout.heads(), isTried))
            return tr("None of these heads is on. Name others, or start from the original.");
    } catch (const InputError& error) {
        return error.what();
    }
    return {};
}

SweepAnalysis TrialControls::sweep() const {
    SweepAnalysis sweep;
    sweep.subject = {chosenSet(m_set, m_desk.document), base(), m_desk.document.decoding()};
    sweep.experiment = m_experiment;
    sweep.metrics = {chosenMetric(m_metric)};
    sweep.addsFreeMetrics = true;
    sweep.sample = m_desk.focus.trialSample();
    sweep.sliceKey = sliceIndex() ? m_sliceKey->currentData().toString().toStdString() : "";
    if (problem().isEmpty()) {
        sweep.heads = typedHeads();
        sweep.resume(m_desk.document.study());
    }
    return sweep;
}

std::optional<int> TrialControls::sliceIndex() const {
    const bool isSliced = m_experiment == Experiment::HeadOff && m_slice->count() > 0;
    return isSliced ? std::optional(m_slice->currentIndex()) : std::nullopt;
}

const Slice* TrialControls::slice() const {
    return sliceIndex() ? &m_slices.at(*sliceIndex()) : nullptr;
}

WorkspaceHandle TrialControls::otherSet() const {
    const bool isFirstChosen = chosenSet(m_set, m_desk.document) == m_desk.document.workspace();
    return isFirstChosen ? m_desk.document.secondSet() : m_desk.document.workspace();
}

AllButOneAnalysis TrialControls::allButOne() const {
    AllButOneAnalysis survivors;
    survivors.choice = sweep();
    survivors.subject = survivors.choice.subject;
    survivors.metrics = survivors.choice.metrics;
    if (otherSet() && m_test->currentData().isValid()) {
        survivors.subject.second = otherSet();
        survivors.choiceMetrics = std::exchange(survivors.metrics, {chosenMetric(m_test)});
    }
    if (problem().isEmpty() && m_experiment == Experiment::SoleSurvivor)
        survivors.resume(m_desk.document.study());
    return survivors;
}

} // namespace headscope
