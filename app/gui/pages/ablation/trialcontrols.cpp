#include "app/gui/pages/ablation/trialcontrols.h"

#include "app/gui/state/paths.h"
#include "app/gui/state/secondset.h"
#include "engine/core/errors.h"
#include "widgets/explanations.h"
#include "widgets/look.h"

#include <QBoxLayout>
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

QComboBox* sampleBox(Workbench& workbench, TrialStore& store) {
    auto* box = compactBox("trialSample", QObject::tr("How many examples to measure on. A sample is seeded."));
    box->addItem(QObject::tr("All examples"), 0);
    for (const int size : {32, 64, 128, 256, 512, 1024, 4096})
        box->addItem(QObject::tr("Sample of %1").arg(formatCount(size)), size);
    QObject::connect(box, &QComboBox::activated, &store,
                     [box, &store] { store.setSample(box->currentData().toInt()); });
    QObject::connect(&store, &TrialStore::sampleChanged, box, [box, &store] {
        chooseOrAdd(box, store.sample(), QObject::tr("Sample of %1").arg(formatCount(store.sample())));
    });
    QObject::connect(&workbench, &Workbench::opened, box, [box, &workbench] { box->setEnabled(workbench.hasData()); });
    return box;
}

void listSets(QComboBox* box, const Workbench& workbench) {
    const int chosen = box->currentIndex();
    box->clear();
    for (const auto* set : {&workbench.workspace(), &workbench.secondWorkspace()})
        if (*set)
            box->addItem(workbench.secondSet().nameOf(*set));
    box->setCurrentIndex(chosen == 1 && box->count() > 1 ? 1 : 0);
    box->setVisible(box->count() > 1);
}

const WorkspaceHandle& chosenSet(const QComboBox* box, const Workbench& workbench) {
    return box->currentIndex() == 1 && workbench.secondWorkspace() ? workbench.secondWorkspace()
                                                                   : workbench.workspace();
}

QString describeSet(const Workbench& workbench, const WorkspaceHandle& set) {
    return QObject::tr("%1 on %2").arg(shortModelName(infoOf(set).request.model), workbench.secondSet().nameOf(set));
}

TrialControls::TrialControls(Workbench& workbench, TrialStore& store, QWidget* parent)
    : QWidget(parent), m_workbench(workbench), m_store(store), m_experiment(compactBox("experiment", tr("Experiment"))),
      m_set(compactBox("trialSet", tr("Test set"))), m_metric(compactBox("trialMetric", tr("Metric"))),
      m_base(compactBox("trialBase", tr("What the trials start from and are compared with"))), m_heads(new QLineEdit),
      m_useSelection(new QToolButton), m_sliceKey(compactBox("trialSliceKey", tr("Figures for parts of the set"))),
      m_slice(compactBox("trialSlice", tr("The part that is shown"))),
      m_test(compactBox("heldOutMetric", tr("Measures each layer's survivor on all of the other test set"))) {
    createBoxes();
    // Only the user's choices count: activated() is silent while the lists are rebuilt.
    connect(m_set, &QComboBox::activated, this, &TrialControls::listChoices);
    connect(m_experiment, &QComboBox::activated, this, &TrialControls::showWhatApplies);
    connect(m_sliceKey, &QComboBox::activated, this, &TrialControls::listSlices);
    connect(m_sliceKey, &QComboBox::activated, this, &TrialControls::sliceWhatIsDone);
    for (const auto* box : {m_metric, m_base, m_slice, m_test})
        connect(box, &QComboBox::activated, this, &TrialControls::changed);
    connect(m_heads, &QLineEdit::textChanged, this, &TrialControls::changed);
    connect(&store, &TrialStore::sampleChanged, this, &TrialControls::changed);
    connect(m_useSelection, &QToolButton::clicked, this, [this] {
        HeadMask selected;
        for (const auto head : m_workbench.selection())
            selected.setOff(head);
        m_heads->setText(toQString(selected.spelling(m_workbench.info()->layout)));
    });

    connect(&workbench, &Workbench::opened, this, [this] {
        m_base->removeItem(EarlierMask);
        m_base->setCurrentIndex(Original);
        m_metric->clear();
        m_set->clear();
        listChoices();
        m_heads->clear();
    });
    connect(&workbench, &Workbench::secondSetChanged, this, &TrialControls::listChoices);
    connect(&workbench, &Workbench::saving, this, &TrialControls::putShownLast);
    connect(&workbench, &Workbench::restored, this, &TrialControls::showLatestOf);
    connect(&workbench, &Workbench::maskChanged, this, &TrialControls::followMask);
    connect(&workbench, &Workbench::decodingChanged, this, &TrialControls::changed);
    connect(&workbench, &Workbench::selectionChanged, this,
            [this] { m_useSelection->setEnabled(!m_workbench.selection().empty()); });
}

void TrialControls::createBoxes() {
    m_experiment->addItems({tr("Each head off alone"), tr("All but one in a layer")});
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

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    for (auto* box : {m_experiment, m_set, m_metric, sampleBox(m_workbench, m_store), m_base})
        row->addWidget(box);
    row->addWidget(m_heads);
    row->addWidget(m_useSelection);
    for (auto* box : {m_sliceKey, m_slice, m_test})
        row->addWidget(box);
    row->addStretch();
}

void TrialControls::listChoices() {
    listSets(m_set, m_workbench);
    const auto& info = infoOf(chosenSet(m_set, m_workbench));
    const auto metric = m_metric->count() > 0 ? chosenMetric(m_metric) : m_workbench.metric();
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
    m_slices = key.empty() ? std::vector<Slice>() : slicesOf(infoOf(chosenSet(m_set, m_workbench)), key);
    m_slice->clear();
    for (const auto& slice : m_slices)
        m_slice->addItem(toQString(slice.name));
    showWhatApplies();
}

void TrialControls::showWhatApplies() {
    const bool isSweep = experiment() == Experiment::HeadOff;
    m_sliceKey->setVisible(isSweep);
    m_slice->setVisible(isSweep && !m_slices.empty());
    m_test->setVisible(!isSweep && m_test->count() > 0);
    emit changed();
}

/// The engine still has most trials' outcomes, so slicing them afterwards takes little time.
void TrialControls::sliceWhatIsDone() {
    auto sliced = plan();
    auto whole = sliced;
    whole.sliceKey.clear();
    if (m_store.remainderOf(whole).heads.empty() && !m_store.remainderOf(sliced).heads.empty())
        m_store.start(sliced);
}

/// A click on a cell changes the mask, which must not wipe the sweep that was clicked on.
void TrialControls::followMask() {
    if (m_base->currentIndex() == CurrentMask && m_currentMask.offHeads() != m_workbench.mask().offHeads()) {
        if (const auto shown = plan(); m_store.isStarted(shown) || !m_store.estimates(shown).empty()) {
            m_earlierMask = m_currentMask;
            m_base->removeItem(EarlierMask);
            m_base->addItem(tr("From an earlier mask"));
            m_base->setCurrentIndex(EarlierMask);
        }
    }
    m_currentMask = m_workbench.mask().withOriginalWeights();
    if (isBaseEarlierMask() && m_earlierMask.offHeads() == m_currentMask.offHeads())
        m_base->setCurrentIndex(CurrentMask);
    emit changed();
}

/// The store has added the sweeps by now, and a study opens on its last.
void TrialControls::putShownLast(Study& study) const {
    const auto putLast = [&study](const TrialPlan& shown) {
        std::ranges::stable_sort(study.results.sweeps, {}, [&shown](const SavedSweep& sweep) {
            const bool isAlike = shown.hasSameConditions(
                {sweep.experiment, sweep.set, sweep.metric, sweep.sample, sweep.base, sweep.decoding});
            return std::tuple(isAlike, isAlike && sweep.metric == shown.metric,
                              isAlike && sweep.sliceKey == shown.sliceKey);
        });
    };
    putLast(plan());
    if (auto& sweeps = study.results.sweeps;
        !sweeps.empty() && problem().isEmpty() && !m_store.estimates(plan()).empty())
        sweeps.back().heads = m_heads->text().trimmed().toStdString();
    if (const auto test = heldOutPlan(); test && experiment() == Experiment::SoleSurvivor)
        putLast(*test);
}

void TrialControls::showLatestOf(const Study& study) {
    m_currentMask = m_workbench.mask().withOriginalWeights();
    const auto& sweeps = study.results.sweeps;
    if (sweeps.empty())
        return;
    auto latest = std::prev(sweeps.end());
    // The held-out test of the survivors follows the trials that chose them.
    if (latest != sweeps.begin() && latest->experiment == Experiment::SoleSurvivor &&
        std::prev(latest)->experiment == latest->experiment && std::prev(latest)->set != latest->set)
        --latest;
    m_set->setCurrentIndex(latest->set == m_workbench.workspace() ? 0 : 1);
    listChoices();
    choose(m_metric, static_cast<int>(latest->metric));
    choose(m_test, static_cast<int>(sweeps.back().metric));
    choose(m_sliceKey, toQString(latest->sliceKey));
    listSlices();
    if (!latest->base.isEmpty()) {
        m_earlierMask = latest->base;
        m_base->addItem(tr("From an earlier mask"));
        m_base->setCurrentIndex(EarlierMask);
    }
    m_heads->setText(toQString(latest->heads));
    m_store.setSample(latest->sample);
    setExperiment(latest->experiment);
}

void TrialControls::setExperiment(Experiment experiment) {
    m_experiment->setCurrentIndex(experiment == Experiment::HeadOff ? 0 : 1);
    showWhatApplies();
}

Experiment TrialControls::experiment() const {
    return m_experiment->currentIndex() == 0 ? Experiment::HeadOff : Experiment::SoleSurvivor;
}

bool TrialControls::isBaseEarlierMask() const {
    return m_base->currentIndex() == EarlierMask;
}

QString TrialControls::baseCaveat() const {
    if (isBaseEarlierMask())
        return tr("From an earlier mask than the current one.");
    if (m_base->currentIndex() == CurrentMask && m_workbench.mask().weights())
        return tr("With the original weights: the changed ones fit only the current mask.");
    return {};
}

HeadMask TrialControls::base() const {
    auto mask = m_base->currentIndex() == Original ? HeadMask() : isBaseEarlierMask() ? m_earlierMask : m_currentMask;
    mask.setAblation(m_workbench.mask().ablation());
    return mask;
}

/// Throws InputError where there are none.
std::vector<HeadId> TrialControls::heads() const {
    if (!m_workbench.hasData())
        throw InputError("Open a test set to measure on.");
    auto heads = headsLeftOn(m_workbench.info()->layout, base());
    if (const auto text = m_heads->text().trimmed(); !text.isEmpty()) {
        const auto named = HeadMask::parse(text.toStdString(), m_workbench.info()->layout);
        std::erase_if(heads, [&named](HeadId head) { return !named.isOff(head); });
    }
    if (heads.empty())
        throw InputError("None of these heads is on. Name others, or start from the original.");
    return heads;
}

QString TrialControls::problem() const {
    try {
        heads();
    } catch (const InputError& error) {
        return error.what();
    }
    return {};
}

TrialPlan TrialControls::plan() const {
    return {.experiment = experiment(),
            .workspace = chosenSet(m_set, m_workbench),
            .metric = chosenMetric(m_metric),
            .sample = m_store.sample(),
            .base = base(),
            .decoding = m_workbench.decoding(),
            .sliceKey = sliceIndex() ? m_sliceKey->currentData().toString().toStdString() : "",
            .heads = problem().isEmpty() ? heads() : std::vector<HeadId>()};
}

std::optional<int> TrialControls::sliceIndex() const {
    const bool isSliced = experiment() == Experiment::HeadOff && m_slice->count() > 0;
    return isSliced ? std::optional(m_slice->currentIndex()) : std::nullopt;
}

const Slice* TrialControls::slice() const {
    return sliceIndex() ? &m_slices.at(*sliceIndex()) : nullptr;
}

const WorkspaceHandle& TrialControls::otherSet() const {
    const bool isFirstChosen = chosenSet(m_set, m_workbench) == m_workbench.workspace();
    return isFirstChosen ? m_workbench.secondWorkspace() : m_workbench.workspace();
}

std::optional<TrialPlan> TrialControls::heldOutPlan() const {
    if (!otherSet() || !m_test->currentData().isValid())
        return std::nullopt;
    return TrialPlan{experiment(), otherSet(), chosenMetric(m_test), 0, base(), m_workbench.decoding()};
}

} // namespace headscope
