#include "app/gui/shell/statusstrip.h"

#include "app/gui/pages/impact/costcells.h"
#include "app/gui/pages/impact/qualitycell.h"
#include "app/gui/state/paths.h"
#include "engine/core/wording.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QMenu>
#include <QToolButton>

namespace headscope {
namespace {

constexpr int widestNameInCharacters = 34;

QToolButton* menuButton(const char* name, const QString& text, const QString& symbolName,
                        const QList<QAction*>& actions) {
    auto* button = quietButton(name, text, symbolName);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setMenu(new QMenu(button));
    button->menu()->addActions(actions);
    return button;
}

} // namespace

StatusStrip::StatusStrip(Desk& desk, const Actions& actions, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_model(menuButton("modelMenu", {}, "model", actions.model)),
      m_data(menuButton("dataMenu", {}, "data", actions.data)) {
    setObjectName("strip");
    setAutoFillBackground(true);
    setBackgroundRole(QPalette::Base);
    auto bold = font();
    bold.setBold(true);
    m_model->setFont(bold);
    auto* sources = new QWidget;
    sources->setFixedWidth(fontMetrics().averageCharWidth() * widestNameInCharacters);
    auto* names = columnIn(sources, 0);
    names->addWidget(m_model);
    names->addWidget(m_data);

    auto* layout = rowIn(this);
    layout->setContentsMargins(spacing::usual, spacing::tight, spacing::usual, spacing::tight);
    layout->addWidget(sources);
    for (auto* cell : std::initializer_list<QWidget*>{new MaskCell(desk), new QualityCell(desk), new CostCells(desk)}) {
        layout->addWidget(divider(Qt::Vertical));
        layout->addWidget(cell, qobject_cast<QualityCell*>(cell) ? 1 : 0);
    }
    layout->addWidget(divider(Qt::Vertical));
    auto* buttons = new QHBoxLayout;
    buttons->setSpacing(0);
    for (auto* action : actions.buttons) {
        auto* button = new QToolButton;
        button->setObjectName(action->objectName() + "Button");
        button->setDefaultAction(action);
        button->setAutoRaise(true);
        buttons->addWidget(button);
    }
    layout->addLayout(buttons);
    auto* share = menuButton("share", tr("Share"), "share", actions.share);
    share->setAutoRaise(false);
    layout->addWidget(share);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    connect(&desk.document, &Document::secondSetChanged, this, &StatusStrip::showSets);
}

void StatusStrip::showName(QToolButton* button, const QString& name, const QString& suffix,
                           const QString& toolTip) const {
    const int room = button->parentWidget()->width() - button->iconSize().width() - 2 * spacing::wide - spacing::tight -
                     button->fontMetrics().horizontalAdvance(suffix);
    button->setText(button->fontMetrics().elidedText(name, Qt::ElideMiddle, room).replace('&', "&&") + suffix);
    button->setAccessibleName(name + suffix);
    button->setToolTip(plainToolTip(toolTip));
}

void StatusStrip::showSets() {
    const auto& document = m_desk.document;
    const auto& info = *document.info();
    showName(m_model, shortModelName(info.request.model),
             info.precision == Precision::Fp32 ? QString() : " · " + toQString(precisionName(info.precision)),
             toQString(info.request.model + '\n' + spellWorkspace(info)));
    if (!document.hasData())
        return showName(m_data, tr("Add a test set"), {}, tr("There is no test set."));
    QStringList paths;
    for (const auto& set : document.study().sets)
        paths << (paths.isEmpty() ? tr("Test set: %1 (%2)") : tr("Second set: %1 (%2)"))
                     .arg(fromPath(infoOf(set).request.data.path), formatCount(std::ssize(infoOf(set).examples)));
    showName(m_data, document.nameOf(document.workspace()),
             tr(" (%1)").arg(formatCount(std::ssize(info.examples))) + (document.secondSet() ? " +1" : ""),
             paths.join('\n'));
}

} // namespace headscope
