#include "app/gui/pages/prune/pruningcontrols.h"

#include "app/gui/controls/pruningtext.h"
#include "app/gui/controls/setboxes.h"
#include "app/gui/pages/prune/speedcontrols.h"
#include "app/gui/state/calibration.h"
#include "engine/core/errors.h"
#include "widgets/checkmenu.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QComboBox>
#include <QPushButton>
#include <QSpinBox>
#include <QToolButton>

namespace headscope {
namespace {

enum Budget : std::uint8_t { Share, LargestDrop, SpeedUp };

QString explanationOf(PruneMethod method) {
    switch (method) {
    case PruneMethod::Refit: return PruningControls::tr("refits the surviving weights, and chooses heads knowing that");
    case PruneMethod::Michel: return PruningControls::tr("importance scored once, as in Michel et al.");
    case PruneMethod::Iterative: return PruningControls::tr("importance scored again after each step");
    case PruneMethod::Random: break;
    }
    return PruningControls::tr("the control, over %1 seeds").arg(PruneRequest().seeds);
}

QToolButton* menuButton(const char* name, const QString& description) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setAccessibleDescription(description);
    button->setToolTip(description);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setMenu(new CheckMenu(button));
    return button;
}

/// A long list is only counted, so that the row fits a small screen.
QString summarise(const QStringList& choices, const QString& counted) {
    if (choices.size() > 2)
        return counted.arg(choices.size());
    return choices.isEmpty() ? PruningControls::tr("none") : choices.join(", ");
}

/// One point where the metric runs to 100, and about as much to notice in the others.
double usualDrop(Metric metric) {
    if (metricSpan(metric) == 1)
        return 0.01;
    return metric == Metric::Loss || metric == Metric::Kl || metric == Metric::Shift ||
                   metric == Metric::LogitDifference
               ? 0.05
               : 1;
}

} // namespace

PruningControls::PruningControls(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk),
      m_methodButton(menuButton("pruneMethods", tr("The methods to run, one after the other"))),
      m_kindButton(menuButton("pruneKinds", tr("The kinds of attention to remove heads from"))),
      m_budget(compactBox("pruneBudget", tr("Budget"))), m_share(new QSpinBox), m_drop(new QDoubleSpinBox),
      m_speed(new SpeedControls(desk)),
      m_source(calibrationBox(desk.document, "pruneData",
                              tr("Calibration data. The curves are measured on other examples."),
                              tr("Calibrate on %1"))),
      m_examples(compactBox("pruneExamples", tr("How many examples to calibrate on"))),
      m_open(new QPushButton(tr("Open calibration file…"))) {
    createMenus();
    createBudget();
    m_examples->addItem(tr("Default sample"), 0);
    for (const int size : {64, 256, 1024, 4096})
        m_examples->addItem(tr("Up to %1").arg(formatCount(size)), size);
    m_open->setObjectName("openCalibration");
    m_open->setToolTip(tr("Opens a second data set, and calibrates on it"));

    auto* rows = columnIn(this, 4);
    auto* row = new QHBoxLayout;
    rows->addLayout(row);
    rows->addWidget(m_speed);
    for (auto* part : std::initializer_list<QWidget*>{m_methodButton, m_kindButton, m_budget, m_share, m_drop, m_source,
                                                      m_examples, m_open})
        row->addWidget(part);
    row->addStretch();

    connect(m_examples, &QComboBox::activated, this, [this] {
        auto data = *m_desk.document.study().pruningData;
        data.examples = m_examples->currentData().toInt();
        m_desk.document.setPruningData(data);
    });
    connect(m_speed, &SpeedControls::changed, this, &PruningControls::showChoices);
    connect(m_open, &QPushButton::clicked, &desk.opener, &Opener::secondFileWanted);
    connect(&desk.document, &Document::pruningDataChanged, this, &PruningControls::followData);
    connect(&desk.document, &Document::opened, this, &PruningControls::followModel);
    connect(&desk.document, &Document::locksChanged, this, &PruningControls::changed);
}

QAction* PruningControls::addCheck(QToolButton* button, const QString& text) {
    auto* action = button->menu()->addAction(text, this, &PruningControls::showChoices);
    action->setCheckable(true);
    return action;
}

void PruningControls::createMenus() {
    for (const auto method : pruneMethods)
        m_methods[method] = addCheck(m_methodButton, toQString(pruneMethodName(method)) + ": " + explanationOf(method));
    m_methods[PruneRequest().method]->setChecked(true);
    for (const auto kind : attentionKinds) {
        m_kinds[kind] = addCheck(m_kindButton, toQString(kindsTitle({kind})));
        m_kinds[kind]->setChecked(true);
    }
    m_kindButton->menu()->addSeparator();
    m_together = addCheck(m_kindButton, tr("Together, in one curve"));
    m_together->setChecked(true);
    m_separately = addCheck(m_kindButton, tr("Each attention kind separately"));
}

void PruningControls::createBudget() {
    m_budget->addItems({tr("Remove"), tr("Lose at most"), tr("Make it faster")});
    m_share->setObjectName("pruneShare");
    m_share->setAccessibleName(tr("Share of the heads"));
    m_share->setRange(1, 100);
    m_share->setSingleStep(10);
    m_share->setValue(50);
    m_share->setSuffix(tr("% of the heads"));
    m_drop->setObjectName("pruneDrop");
    m_drop->setAccessibleName(tr("Largest drop"));
    m_drop->setToolTip(tr("Heads go while the selection examples show, with 95% confidence, that no more is lost"));
    m_drop->setLocale(QLocale::c());
    m_drop->setDecimals(2);
    m_drop->setRange(0, 999);
    connect(m_budget, &QComboBox::activated, this, &PruningControls::showChoices);
    connect(m_share, &QSpinBox::valueChanged, this, &PruningControls::changed);
    connect(m_drop, &QDoubleSpinBox::valueChanged, this, &PruningControls::changed);
}

void PruningControls::followModel() {
    int kinds = 0;
    for (const auto& [kind, action] : m_kinds) {
        action->setVisible(m_desk.document.info()->layout.layerCount(kind) > 0);
        action->setChecked(true);
        kinds += action->isVisible() ? 1 : 0;
    }
    m_kindButton->setVisible(kinds > 1);
    if (kinds == 1)
        m_together->setChecked(true);
    setEnabled(m_desk.document.hasData());
    showChoices();
}

void PruningControls::followData() {
    const auto& study = m_desk.document.study();
    const int examples = study.pruningData->examples;
    chooseOrAdd(m_examples, examples, tr("Up to %1").arg(formatCount(examples)));
    // A number that was meant for one metric means nothing in another.
    if (const auto metric = pruningMetricOf(study); std::exchange(m_metric, metric) != metric) {
        m_drop->setSuffix(tr(" in %1").arg(toQString(metricTitle(metric))));
        m_drop->setValue(usualDrop(metric));
        m_drop->setSingleStep(usualDrop(metric) < 1 ? 0.01 : 0.5);
    }
}

void PruningControls::showChoices() {
    QStringList methods;
    for (const auto& [method, action] : m_methods)
        if (action->isChecked())
            methods << toQString(pruneMethodName(method));
    m_methodButton->setText(tr("Method: %1").arg(summarise(methods, tr("%1 chosen"))));
    QStringList groups;
    for (const auto& group : kindGroups())
        groups << (group.empty() ? tr("all") : toQString(kindsTitle(group)));
    m_kindButton->setText(tr("Attention: %1").arg(summarise(groups, tr("%1 curves"))));
    m_share->setVisible(m_budget->currentIndex() == Share);
    const bool isForSpeed = m_budget->currentIndex() == SpeedUp;
    m_speed->setVisible(isForSpeed);
    m_methodButton->setEnabled(!isForSpeed);
    m_drop->setVisible(hasDrop());
    emit changed();
}

bool PruningControls::hasDrop() const {
    return m_budget->currentIndex() == LargestDrop || (m_budget->currentIndex() == SpeedUp && m_speed->hasDrop());
}

std::set<AttentionKind> PruningControls::chosenKinds() const {
    std::set<AttentionKind> kinds;
    for (const auto& [kind, action] : m_kinds)
        if (action->isChecked() && m_desk.document.info()->layout.layerCount(kind) > 0)
            kinds.insert(kind);
    return kinds;
}

std::vector<std::set<AttentionKind>> PruningControls::kindGroups() const {
    const auto kinds = chosenKinds();
    const auto& layout = m_desk.document.info()->layout;
    const bool areAll = std::ranges::all_of(
        attentionKinds, [&](AttentionKind kind) { return kinds.contains(kind) || layout.layerCount(kind) == 0; });
    std::vector<std::set<AttentionKind>> groups;
    if (m_together->isChecked() && !kinds.empty())
        groups.push_back(areAll ? std::set<AttentionKind>() : kinds);
    if (m_separately->isChecked() && (kinds.size() > 1 || groups.empty()))
        for (const auto kind : kinds)
            groups.push_back({kind});
    return groups;
}

std::vector<PruningPlan> PruningControls::plans() const {
    auto plan = pruningPlanOf(m_desk.document.study());
    if (m_budget->currentIndex() == Share)
        plan.request.share = m_share->value() / 100.0;
    if (hasDrop())
        plan.request.maxDrop = m_drop->value();
    if (m_budget->currentIndex() == SpeedUp)
        m_speed->fill(plan.request);
    std::vector<PruningPlan> plans;
    for (const auto& [method, action] : m_methods) {
        if (plan.request.speedUp ? method != PruneMethod::Refit : !action->isChecked())
            continue;
        plan.request.method = method;
        for (const auto& group : kindGroups()) {
            plan.request.kinds = group;
            plan.request.locked = m_desk.document.study().locked;
            std::erase_if(plan.request.locked,
                          [&group](HeadId head) { return !group.empty() && !group.contains(head.layer.kind); });
            plans.push_back(plan);
        }
    }
    return plans;
}

QString PruningControls::problem() const {
    if (!m_desk.document.hasData())
        return tr("No data to calibrate on. Add some with File > Open.");
    if (m_budget->currentIndex() == SpeedUp && !m_speed->hasParts())
        return tr("Choose what may go.");
    const auto all = plans();
    for (const auto& plan : all) {
        try {
            plannedPoints(plan.request, m_desk.document.info()->layout);
        } catch (const InputError& error) {
            return plan.request.kinds.empty()
                       ? QString(error.what())
                       : tr("In %1 attention: %2").arg(toQString(kindsTitle(plan.request.kinds)), error.what());
        }
    }
    return all.empty() ? tr("Choose a method, and the attention to prune.") : QString();
}

std::set<HeadId> PruningControls::removable() const {
    const auto kinds = chosenKinds();
    if (kinds.empty())
        return {};
    const auto heads =
        removableHeads({.kinds = kinds, .locked = m_desk.document.study().locked}, m_desk.document.info()->layout);
    return {heads.begin(), heads.end()};
}

} // namespace headscope
