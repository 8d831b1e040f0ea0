#include "app/gui/pages/shrink/pruningcontrols.h"

#include "app/gui/controls/pruningtext.h"
#include "app/gui/controls/setboxes.h"
#include "app/gui/pages/shrink/budgetfield.h"
#include "app/gui/pages/shrink/speedcontrols.h"
#include "app/gui/state/calibration.h"
#include "engine/analyses/prune/prune.h"
#include "engine/core/errors.h"
#include "widgets/checkmenu.h"
#include "widgets/fold.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QSpinBox>
#include <QToolButton>

namespace headscope {
namespace {

enum Budget : std::uint8_t { SpeedUp, LargestDrop, Share };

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
    button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    button->setMenu(new CheckMenu(button));
    return button;
}

/// A long list is only counted, so that it fits its button.
QString summarise(const QStringList& choices, const QString& counted) {
    if (choices.size() > 1)
        return counted.arg(choices.size());
    return choices.isEmpty() ? PruningControls::tr("none") : choices.front();
}

} // namespace

PruningControls::PruningControls(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk),
      m_methodButton(menuButton("pruneMethods", tr("The methods to run, one after the other"))),
      m_kindButton(menuButton("pruneKinds", tr("The kinds of attention to remove heads from"))),
      m_budget(compactBox("pruneBudget", tr("Goal"))), m_share(new QSpinBox), m_speedUp(new QDoubleSpinBox),
      m_hasDrop(new QCheckBox(tr("Lose at most"))), m_drop(new BudgetField(desk)), m_speed(new SpeedControls),
      m_source(calibrationBox(desk.document, "pruneData",
                              tr("The data that guides the cuts. The result is measured on other examples."),
                              tr("Calibrate on %1"))),
      m_examples(compactBox("pruneExamples", tr("How many examples to calibrate on"))),
      m_open(pushButton(
          "openCalibration", tr("Add training data…"),
          tr("Opens a second file, such as the training set, to guide the cuts. The test set then only judges."))),
      m_data(asParagraph(plainLabel({}, Tone::Muted))), m_check(asParagraph(plainLabel())),
      m_allow(pushButton("allowDrop", {})), m_savings(asParagraph(plainLabel({}, Tone::Muted))) {
    createMenus();
    createGoal();
    m_examples->addItem(tr("Default sample"), 0);
    for (const int size : {64, 256, 1024, 4096})
        m_examples->addItem(tr("Up to %1").arg(formatCount(size)), size);
    m_data->setObjectName("pruneSplit");
    m_check->setObjectName("budgetCheck");
    m_savings->setObjectName("savings");
    for (auto* box : {m_budget, m_source, m_examples}) {
        box->setMaximumWidth(QWIDGETSIZE_MAX);
        box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    }
    auto* budget = new QHBoxLayout;
    budget->addWidget(m_hasDrop);
    budget->addWidget(m_drop, 1);
    auto* layout = columnIn(this);
    for (auto* part : std::initializer_list<QWidget*>{headingLabel(tr("1. Goal")), m_budget, m_speedUp, m_share})
        layout->addWidget(part);
    layout->addLayout(budget);
    layout->addWidget(m_savings);
    layout->addWidget(createOptions());
    for (auto* part :
         std::initializer_list<QWidget*>{headingLabel(tr("2. Data")), m_source, m_data, m_check, m_allow, m_open})
        layout->addWidget(part);
    layout->addStretch();

    connect(m_allow, &QPushButton::clicked, this, [this] { m_drop->choose(m_drop->suggestion()); });
    connect(&desk.document, &Document::restored, this, [this] {
        // After the budget has heard of the study's metric.
        QMetaObject::invokeMethod(
            this,
            [this] {
                if (const auto* latest = m_desk.document.study().latest<PruneAnalysis>();
                    latest && !latest->curve.gates)
                    showOptionsOf(latest->curve.plan.request);
            },
            Qt::QueuedConnection);
    });
    connect(m_examples, &QComboBox::activated, this, [this] {
        auto data = *m_desk.document.study().pruningData;
        data.examples = m_examples->currentData().toInt();
        m_desk.document.setPruningData(data);
    });
    connect(m_speed, &SpeedControls::changed, this, &PruningControls::showChoices);
    connect(m_open, &QPushButton::clicked, &desk.opener, &Opener::setWanted);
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
        m_methods[method] = addCheck(m_methodButton, plainTitleOf(method));
    for (const auto& [method, action] : m_methods)
        action->setToolTip(toQString(pruneMethodName(method)) + ": " + explanationOf(method));
    m_methodButton->menu()->setToolTipsVisible(true);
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

void PruningControls::createGoal() {
    m_budget->addItems(
        {tr("Make it faster"), tr("As few heads as a budget allows"), tr("Remove a share of the heads")});
    m_speedUp->setObjectName("pruneSpeedUp");
    m_speedUp->setAccessibleName(tr("Speed-up"));
    m_speedUp->setToolTip(tr("As timed on this machine, on a batch of texts of the data's usual length"));
    m_speedUp->setLocale(QLocale::c());
    m_speedUp->setRange(1.05, 99);
    m_speedUp->setSingleStep(0.25);
    m_speedUp->setValue(2);
    m_speedUp->setSuffix(tr(" times as fast"));
    m_hasDrop->setObjectName("pruneHasDrop");
    m_hasDrop->setToolTip(tr("Stops short of the speed where more would be lost, and gives a verdict"));
    m_hasDrop->setChecked(true);
    m_share->setObjectName("pruneShare");
    m_share->setAccessibleName(tr("Share of the heads"));
    m_share->setRange(1, 100);
    m_share->setSingleStep(10);
    m_share->setValue(50);
    m_share->setSuffix(tr("% of the heads"));
    connect(m_hasDrop, &QCheckBox::toggled, this, &PruningControls::showChoices);
    connect(m_speedUp, &QDoubleSpinBox::valueChanged, this, &PruningControls::changed);
    connect(m_budget, &QComboBox::activated, this, &PruningControls::showChoices);
    connect(m_share, &QSpinBox::valueChanged, this, &PruningControls::changed);
    connect(m_drop, &QDoubleSpinBox::valueChanged, this, &PruningControls::changed);
}

QWidget* PruningControls::createOptions() {
    auto* options = new QWidget;
    auto* layout = columnIn(options);
    for (auto* part : std::initializer_list<QWidget*>{m_speed, m_methodButton, m_kindButton, m_examples})
        layout->addWidget(part);
    return new Fold("shrinkOptions", tr("More options"), options);
}

void PruningControls::showOptionsOf(const PruneRequest& request) {
    m_budget->setCurrentIndex(request.speedUp ? SpeedUp : request.maxDrop ? LargestDrop : Share);
    if (request.speedUp) {
        m_speedUp->setValue(*request.speedUp);
        m_hasDrop->setChecked(request.maxDrop.has_value());
        m_speed->showOptionsOf(request);
    } else if (!request.maxDrop) {
        m_share->setValue(qRound(100 * request.share));
    }
    if (request.maxDrop)
        m_drop->choose(*request.maxDrop);
    for (const auto& [method, action] : m_methods)
        action->setChecked(method == request.method);
    for (const auto& [kind, action] : m_kinds)
        action->setChecked(request.kinds.empty() || request.kinds.contains(kind));
    showChoices();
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

    showChoices();
}

void PruningControls::followData() {
    const auto& study = m_desk.document.study();
    const int examples = study.pruningData->examples;
    chooseOrAdd(m_examples, examples, tr("Up to %1").arg(formatCount(examples)));
}

void PruningControls::keepBudget() {
    m_drop->choose(m_drop->value());
}

void PruningControls::showCheck() {
    const bool hasData = m_desk.document.hasData();
    setEnabled(hasData);
    m_data->setText(hasData ? describeData() : QString());
    m_savings->setVisible(m_budget->currentIndex() != SpeedUp);
    m_savings->setText(describeSavings(m_desk.document.workspace(), removable()));
    const bool checks = hasData && hasDrop(), isTooFine = checks && !m_drop->isResolvable();
    m_check->setVisible(checks);
    m_allow->setVisible(isTooFine);
    if (!checks)
        return;
    // With enough data, the figures behind that are only of interest on demand.
    m_check->setText(isTooFine            ? tr("Too few examples for this budget. %1").arg(m_drop->forecast())
                     : m_drop->isChosen() ? tr("There is enough data for this budget.")
                                          : tr("There is enough data for this budget, which is suggested to suit it. "
                                               "More data allows a smaller one."));
    m_check->setToolTip(plainToolTip(m_drop->forecast()));
    setTone(m_check, isTooFine ? Tone::Caution : Tone::Plain);
    m_allow->setText(tr("Allow a loss of %1").arg(m_drop->suggestion()));
}

QString PruningControls::describeData() const {
    const auto& sets = m_desk.document;
    const auto data = *sets.study().pruningData;
    if (data.evaluation)
        return tr("Calibrates on %1, and reports on %2.")
            .arg(sets.nameOf(data.calibration), sets.nameOf(data.evaluation));
    return tr("%1 will be split, so that no example both guides the cuts and judges them.")
        .arg(sets.nameOf(data.calibration));
}

void PruningControls::showChoices() {
    QStringList methods;
    for (const auto& [method, action] : m_methods)
        if (action->isChecked())
            methods << plainTitleOf(method);
    m_methodButton->setText(tr("Method: %1").arg(summarise(methods, tr("%1 chosen"))));
    QStringList groups;
    for (const auto& group : kindGroups())
        groups << (group.empty() ? tr("all") : toQString(kindsTitle(group)));
    m_kindButton->setText(tr("Attention: %1").arg(summarise(groups, tr("%1 curves"))));
    m_share->setVisible(m_budget->currentIndex() == Share);
    const bool isForSpeed = m_budget->currentIndex() == SpeedUp;
    m_speed->setVisible(isForSpeed);
    m_speedUp->setVisible(isForSpeed);
    m_hasDrop->setVisible(isForSpeed);
    m_methodButton->setVisible(!isForSpeed);
    m_drop->setPrefix(isForSpeed ? QString() : tr("Lose at most "));
    m_drop->setVisible(m_budget->currentIndex() != Share);
    m_drop->setEnabled(hasDrop());
    emit changed();
}

bool PruningControls::hasDrop() const {
    return m_budget->currentIndex() == LargestDrop || (m_budget->currentIndex() == SpeedUp && m_hasDrop->isChecked());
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
    if (m_budget->currentIndex() == SpeedUp) {
        plan.request.speedUp = m_speedUp->value();
        plan.request.timed = {m_desk.latencies.workload().batchSize, m_desk.latencies.workload().length};
        m_speed->fill(plan.request);
    }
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
        return tr("Shrinking needs texts like those that the model will read.");
    if (m_budget->currentIndex() == SpeedUp && !m_speed->hasParts())
        return tr("Choose what to cut, under More options.");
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
