#include "app/gui/shell/welcomepage.h"

#include "app/gui/shell/appicon.h"
#include "widgets/activitybar.h"
#include "widgets/look.h"

#include <QLabel>
#include <QPushButton>
#include <QVBoxLayout>

namespace headscope {
namespace {

constexpr int listedRecentFiles = 3;
constexpr int sampleColumns = 4;

QPushButton* card(const QString& title, const QString& description) {
    auto* button = new QPushButton;
    button->setAccessibleName(title);
    button->setAccessibleDescription(description);
    button->setCursor(Qt::PointingHandCursor);
    button->setStyleSheet(
        "QPushButton { background: palette(base); border: 1px solid palette(mid); border-radius: 6px; }"
        "QPushButton:hover, QPushButton:focus { border: 2px solid palette(highlight); outline: none; }"
        "QPushButton:pressed { background: palette(midlight); }");
    auto* layout = new QVBoxLayout(button);
    layout->setContentsMargins(18, 14, 18, 14);
    layout->addWidget(headingLabel(title, 1.25));
    layout->addWidget(plainLabel(description, Tone::Muted));
    button->setMinimumSize(layout->sizeHint());
    return button;
}

} // namespace

WelcomePage::WelcomePage(QWidget* parent) : QWidget(parent), m_activity(new ActivityBar) {
    auto* icon = new QLabel;
    icon->setPixmap(appIcon(72, devicePixelRatioF()));
    auto* words = new QVBoxLayout;
    words->addWidget(headingLabel("Headscope", 2.8));
    words->addWidget(plainLabel(tr("See which attention heads of a Transformer matter, and remove the rest.")));
    auto* heading = new QHBoxLayout;
    heading->setSpacing(20);
    words->setSpacing(2);
    heading->addWidget(icon);
    heading->addLayout(words, 1);

    auto* open =
        card(tr("Open…"), tr("A checkpoint folder or Hub id, and your test set.\nYou can also drop them here."));
    open->setObjectName("open");
    connect(open, &QPushButton::clicked, this, &WelcomePage::openClicked);
    auto* study = card(tr("Open a study…"),
                       tr("A .headscope file, with its masks and results,\nfrom this window or from --study."));
    connect(study, &QPushButton::clicked, this, &WelcomePage::openStudyClicked);
    auto* openRow = new QHBoxLayout;
    openRow->setSpacing(14);
    openRow->addWidget(open, 1);
    openRow->addWidget(study, 1);
    auto* recentRow = new QHBoxLayout;
    for (const auto& file : recentFiles().mid(0, listedRecentFiles)) {
        auto* button = new QPushButton(menuText(fontMetrics().elidedText(file.title, Qt::ElideMiddle, 220)));
        button->setToolTip(plainToolTip(file.arguments.join(' ')));
        connect(button, &QPushButton::clicked, this, [this, file] { emit recentFileClicked(file); });
        recentRow->addWidget(button);
    }
    if (recentRow->count() > 0)
        recentRow->insertWidget(0, plainLabel(tr("Recent"), Tone::Muted));
    recentRow->addStretch();
    auto* sampleGrid = new QGridLayout;
    sampleGrid->setSpacing(14);
    QList<QPushButton*> cards;
    for (const auto& sample : samples()) {
        auto* button = card(sample.title, sample.description);
        button->setObjectName(sample.fileName);
        connect(button, &QPushButton::clicked, this, [this, sample] { emit sampleClicked(sample); });
        sampleGrid->addWidget(button, sampleGrid->count() / sampleColumns, sampleGrid->count() % sampleColumns);
        cards << button;
    }
    const int width = std::ranges::max(cards, {}, &QWidget::minimumWidth)->minimumWidth();
    for (auto* each : cards)
        each->setMinimumWidth(width);

    auto* column = new QVBoxLayout;
    column->setSpacing(10);
    column->addStretch(2);
    column->addLayout(heading);
    column->addSpacing(24);
    column->addLayout(openRow);
    column->addLayout(recentRow);
    column->addSpacing(14);
    column->addWidget(headingLabel(tr("Or try a sample")));
    column->addLayout(sampleGrid);
    column->addWidget(
        plainLabel(tr("A model is downloaded the first time. The sample texts are model-written and model-labelled."),
                   Tone::Muted));
    column->addSpacing(14);
    column->addWidget(m_activity);
    column->addStretch(3);
    auto* layout = new QHBoxLayout(this);
    layout->addStretch();
    layout->addLayout(column);
    layout->addStretch();
}

} // namespace headscope
