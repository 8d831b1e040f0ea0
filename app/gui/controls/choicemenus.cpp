#include "app/gui/controls/choicemenus.h"

#include "app/gui/state/ablationchoice.h"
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

ChoiceMenu::ChoiceMenu(const QString& title, Desk& desk, QWidget* parent) : QMenu(title, parent), m_desk(desk) {
    connect(this, &QMenu::aboutToShow, this, [this] {
        clear();
        qDeleteAll(findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
        qDeleteAll(findChildren<QActionGroup*>());
        if (m_desk.document.hasData())
            fill();
        else
            addHeading(tr("This needs a test set."));
    });
    // The choices are about the sets that were open when they were listed.
    connect(&desk.document, &Document::secondSetChanged, this, &QMenu::close);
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

AblationMenu::AblationMenu(Desk& desk, QWidget* parent) : ChoiceMenu(tr("Ablation &kind"), desk, parent) {}

void AblationMenu::fill() {
    const auto current = desk().ablation.current();
    const auto changing = [this](auto change) {
        return [this, change] {
            auto choice = desk().ablation.current();
            change(choice);
            desk().ablation.choose(choice);
        };
    };
    addHeading(tr("In place of a head that is off"));
    for (const auto kind : ablationKinds)
        if (kind != AblationKind::Patch || desk().document.info()->hasCorruptedPrompts())
            addChoice(this, explanationOf(kind), kind == current.request.kind,
                      changing([kind](auto& choice) { choice.request.kind = kind; }));
    if (!needsReference(current.request.kind))
        return;

    addHeading(tr("Reference set, drawn with seed %1 from").arg(desk().document.info()->request.seed));
    // By index, so that the menu keeps no workspace alive.
    const auto& sets = desk().document.study().sets;
    for (std::size_t index = 0; const auto& set : sets)
        addChoice(this, desk().document.nameOf(set), set == current.source,
                  changing([&sets, index = index++](auto& choice) { choice.source = sets.at(index); }));
    addHeading(tr("Its size"));
    for (const int size : {16, 64, 256, 1024, 0})
        addChoice(this, size == 0 ? tr("All examples") : tr("Up to %1 examples").arg(formatCount(size)),
                  size == current.request.examples, changing([size](auto& choice) { choice.request.examples = size; }));
}

ScoreMenu::ScoreMenu(Desk& desk, QWidget* parent) : ChoiceMenu(tr("Score &options"), desk, parent) {}

void ScoreMenu::fill() {
    auto& document = desk().document;
    auto& scores = desk().scores;
    const auto& scoring = document.scoring();
    addHeading(tr("Importance takes the gradient's magnitude"));
    for (const bool isPerToken : {false, true})
        addChoice(this, isPerToken ? tr("Per token, as in their code") : tr("Per example, as in Michel et al.'s paper"),
                  isPerToken == scoring.isPerToken, [&document, isPerToken] {
                      auto choice = document.scoring();
                      choice.isPerToken = isPerToken;
                      document.setScoring(choice);
                  });

    if (document.secondSet()) {
        addHeading(tr("Calibrate on"));
        for (const bool isSecond : {false, true})
            addChoice(this, document.nameOf(document.study().sets.at(isSecond ? 1 : 0)),
                      isSecond == scoring.isOnSecondSet, [&scores, isSecond] { scores.setExamples(isSecond); });
    }

    addHeading(tr("Score heads on"));
    addChoice(this, tr("The whole set"), !scoring.slice,
              [&scores, isSecond = scoring.isOnSecondSet] { scores.setExamples(isSecond); });
    for (const auto& key : sliceKeys(infoOf(document.scoredSet())))
        addSlices(key);
}

void ScoreMenu::addSlices(const std::string& key) {
    auto* menu = addMenu(menuText(tr("By %1").arg(toQString(key))));
    // Slicing a large set by every column at once would be felt.
    connect(menu, &QMenu::aboutToShow, this, [this, menu, key] {
        menu->clear();
        for (const auto& slice : slicesOf(infoOf(desk().document.scoredSet()), key))
            addChoice(menu, tr("%1 (%2)").arg(toQString(slice.name), formatCount(std::ssize(slice.examples))),
                      slice == desk().document.scoring().slice,
                      [this, slice] { desk().scores.setExamples(desk().document.scoring().isOnSecondSet, slice); });
    });
    connect(&desk().document, &Document::secondSetChanged, menu, &QMenu::close);
}

} // namespace headscope
