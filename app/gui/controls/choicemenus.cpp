#include "app/gui/controls/choicemenus.h"

#include "app/gui/state/ablationchoice.h"
#include "app/gui/state/scoreboard.h"
#include "app/gui/state/secondset.h"
#include "widgets/look.h"

#include <QActionGroup>
#include <QLabel>
#include <QToolButton>
#include <QWidgetAction>

namespace headscope {
namespace {

QString explanationOf(AblationKind kind) {
    switch (kind) {
    case AblationKind::Mean: return AblationMenu::tr("Mean: its average over the reference set");
    case AblationKind::Resample: return AblationMenu::tr("Resample: its output on a reference example");
    case AblationKind::Patch: return AblationMenu::tr("Patch: its output on the corrupted prompt");
    case AblationKind::Zero: break;
    }
    return AblationMenu::tr("Zero: nothing");
}

} // namespace

ChoiceMenu::ChoiceMenu(const QString& title, Workbench& workbench, QWidget* parent)
    : QMenu(title, parent), m_workbench(workbench) {
    connect(this, &QMenu::aboutToShow, this, [this] {
        clear();
        qDeleteAll(findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
        qDeleteAll(findChildren<QActionGroup*>());
        if (m_workbench.hasData())
            fill();
        else
            addHeading(tr("This needs a test set."));
    });
    // The choices are about the sets that were open when they were listed.
    connect(&workbench, &Workbench::secondSetChanged, this, &QMenu::close);
}

QToolButton* ChoiceMenu::createButton(const char* name, const QString& text) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setText(text);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setMenu(this);
    setParent(button, windowFlags());
    return button;
}

void ChoiceMenu::addHeading(const QString& title) {
    // Not every style draws a section's title.
    addSeparator();
    auto* label = plainLabel(title, Tone::Muted);
    label->setContentsMargins(8, 3, 8, 1);
    auto* heading = new QWidgetAction(this);
    heading->setDefaultWidget(label);
    addAction(heading);
    m_group = new QActionGroup(this);
}

void ChoiceMenu::addChoice(QMenu* menu, const QString& text, bool isChosen, std::function<void()> choose) {
    auto* action = m_group->addAction(menu->addAction(menuText(text), this, std::move(choose)));
    action->setCheckable(true);
    action->setChecked(isChosen);
}

AblationMenu::AblationMenu(Workbench& workbench, QWidget* parent)
    : ChoiceMenu(tr("Ablation &kind"), workbench, parent) {}

void AblationMenu::fill() {
    const auto current = workbench().ablationChoice().current();
    const auto changing = [this](auto change) {
        return [this, change] {
            auto choice = workbench().ablationChoice().current();
            change(choice);
            workbench().ablationChoice().choose(std::move(choice));
        };
    };
    addHeading(tr("In place of a head that is off"));
    for (const auto kind : ablationKinds)
        if (kind != AblationKind::Patch || workbench().info()->hasCorruptedPrompts())
            addChoice(this, explanationOf(kind), kind == current.request.kind,
                      changing([kind](auto& choice) { choice.request.kind = kind; }));
    if (!needsReference(current.request.kind))
        return;

    addHeading(tr("Reference set, drawn with seed %1 from").arg(workbench().info()->request.seed));
    // By address, so that the menu keeps no workspace alive.
    for (const auto* set : {&workbench().workspace(), &workbench().secondWorkspace()})
        if (*set)
            addChoice(this, workbench().secondSet().nameOf(*set), *set == current.source,
                      changing([set](auto& choice) { choice.source = *set; }));
    addHeading(tr("Its size"));
    for (const int size : {16, 64, 256, 1024, 0})
        addChoice(this, size == 0 ? tr("All examples") : tr("Up to %1 examples").arg(formatCount(size)),
                  size == current.request.examples, changing([size](auto& choice) { choice.request.examples = size; }));
}

ScoreMenu::ScoreMenu(Workbench& workbench, QWidget* parent) : ChoiceMenu(tr("Score &options"), workbench, parent) {}

void ScoreMenu::fill() {
    auto& scoreboard = workbench().scoreboard();
    addHeading(tr("Importance takes the gradient's magnitude"));
    for (const bool isPerToken : {false, true})
        addChoice(this, isPerToken ? tr("Per token, as in their code") : tr("Per example, as in Michel et al.'s paper"),
                  isPerToken == scoreboard.isPerToken(),
                  [&scoreboard, isPerToken] { scoreboard.setPerToken(isPerToken); });
    if (auto& second = workbench().secondSet(); second.workspace()) {
        addHeading(tr("Calibrate on"));
        for (const bool isSecond : {false, true})
            addChoice(this, second.nameOf(isSecond ? second.workspace() : workbench().workspace()),
                      isSecond == second.isCalibration(), [&second, isSecond] { second.setCalibration(isSecond); });
    }
    addHeading(tr("Score heads on"));
    addChoice(this, tr("The whole set"), !scoreboard.slice(), [&scoreboard] { scoreboard.setSlice({}); });
    for (const auto& key : sliceKeys(infoOf(workbench().calibrationWorkspace())))
        addSlices(key);
}

void ScoreMenu::addSlices(const std::string& key) {
    auto* menu = addMenu(menuText(tr("By %1").arg(toQString(key))));
    // Slicing a large set by every column at once would be felt.
    connect(menu, &QMenu::aboutToShow, this, [this, menu, key] {
        menu->clear();
        for (const auto& slice : slicesOf(infoOf(workbench().calibrationWorkspace()), key))
            addChoice(menu, tr("%1 (%2)").arg(toQString(slice.name), formatCount(std::ssize(slice.examples))),
                      slice == workbench().slice(), [this, slice] { workbench().scoreboard().setSlice(slice); });
    });
    connect(&workbench(), &Workbench::secondSetChanged, menu, &QMenu::close);
}

} // namespace headscope
