#include "app/gui/shell/welcomepage.h"

#include "app/gui/shell/appicon.h"
#include "engine/hub/hubcache.h"
#include "widgets/activitybar.h"
#include "widgets/flatstyle.h"
#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/symbols.h"

#include <QLabel>
#include <QListWidget>
#include <QPushButton>
#include <QToolButton>

namespace headscope {
namespace {

struct GoalWords {
    const char* name;
    const char* symbolName;
    QString title;
    QString description;
};

GoalWords wordsFor(Goal goal) {
    if (goal == Goal::Faster)
        return {
            "goalFaster", "shrink", WelcomePage::tr("Make a model faster"),
            WelcomePage::tr(
                "Cut it to a speed within a budget of quality, and export it with a verdict from held-out examples.")};
    if (goal == Goal::Audit)
        return {"goalAudit", "heads", WelcomePage::tr("Find the heads that matter"),
                WelcomePage::tr(
                    "Rank the heads, switch them off, see which examples break, and save a figure for a paper.")};
    return {"goalChat", "chat", WelcomePage::tr("Question a language model"),
            WelcomePage::tr("Chat with it, switch heads off by their role, and read both replies side by side.")};
}

/// One click or Enter chooses an entry, by its row.
QLayout* listUnder(const QString& title, const char* name, const QStringList& entries, const QStringList& toolTips,
                   const QString& none, const std::function<void(int)>& choose) {
    auto* list = new QListWidget;
    list->setObjectName(name);
    list->setAccessibleName(title);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setTextElideMode(Qt::ElideMiddle);
    list->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    const int rowHeight = list->fontMetrics().height() + spacing::usual;
    list->setFixedHeight(8 * rowHeight + spacing::tight);
    list->addItems(entries.isEmpty() ? QStringList{none} : entries);
    for (int row = 0; row < list->count(); ++row) {
        list->item(row)->setSizeHint({0, rowHeight});
        list->item(row)->setToolTip(plainToolTip(toolTips.value(row, none)));
    }
    list->setEnabled(!entries.isEmpty());
    list->viewport()->setCursor(Qt::PointingHandCursor);
    QObject::connect(list, &QListWidget::clicked, list, [choose](const QModelIndex& index) { choose(index.row()); });
    auto* enter = list->addAction(QString(), list, [list, choose] { choose(std::max(0, list->currentRow())); });
    enter->setShortcuts({Qt::Key_Return, Qt::Key_Enter});
    enter->setShortcutContext(Qt::WidgetShortcut);
    auto* column = new QVBoxLayout;
    column->setSpacing(spacing::tight);
    column->addWidget(headingLabel(title));
    column->addWidget(list);
    return column;
}

} // namespace

WelcomePage::WelcomePage(QWidget* parent) : QWidget(parent), m_activity(new ActivityBar) {
    auto* goals = new QHBoxLayout;
    goals->setSpacing(spacing::wide);
    for (const auto& sample : samples())
        if (sample.goal != Goal::None)
            goals->addWidget(createGoal(sample), 1);
    auto* content = new QWidget;
    content->setMaximumWidth(fontMetrics().averageCharWidth() * 180);
    auto* column = columnIn(content, spacing::wide);
    column->addStretch(2);
    column->addLayout(createHeading());
    column->addWidget(headingLabel(tr("What would you like to do?"), typeScale::title));
    column->addLayout(goals);
    column->addLayout(createLists());
    column->addWidget(
        plainLabel(tr("A sample's model is downloaded the first time. Its texts are model-written and model-labelled."),
                   Tone::Muted));
    column->addWidget(m_activity);
    column->addStretch(3);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(spacing::wide, spacing::usual, spacing::wide, 0);
    layout->addWidget(content);
}

QLayout* WelcomePage::createHeading() {
    auto* icon = new QLabel;
    icon->setPixmap(appIcon(64, devicePixelRatioF()));
    auto* words = new QVBoxLayout;
    words->setSpacing(0);
    words->addWidget(headingLabel("Headscope", typeScale::display));
    words->addWidget(
        plainLabel(tr("See which attention heads of a Transformer matter, and remove the rest."), Tone::Muted));
    auto* open = quietButton("open", tr("Open a model…"), "model");
    open->setToolTip(tr("A checkpoint's folder or Hub id, and your test set. You can also drop them here."));
    connect(open, &QToolButton::clicked, this, [this] { emit openClicked(Goal::None, {}); });
    auto* study = quietButton("openStudy", tr("Open a study…"), "folder");
    study->setToolTip(tr("A .headscope file, with its masks and results"));
    connect(study, &QToolButton::clicked, this, &WelcomePage::openStudyClicked);
    auto* heading = new QHBoxLayout;
    heading->setSpacing(spacing::wide);
    heading->addWidget(icon);
    heading->addLayout(words, 1);
    heading->addWidget(open);
    heading->addWidget(study);
    return heading;
}

QWidget* WelcomePage::createGoal(const Sample& sample) {
    const auto words = wordsFor(sample.goal);
    auto* icon = new QLabel;
    icon->setPixmap(symbol(words.symbolName).pixmap(QSize(28, 28), devicePixelRatioF(), QIcon::Normal, QIcon::On));
    auto* own = pushButton(words.name, tr("Open my model…"));
    own->setAccessibleName(tr("%1: open my model").arg(words.title));
    makePrimary(own);
    connect(own, &QPushButton::clicked, this, [this, goal = sample.goal] { emit openClicked(goal, {}); });
    auto* tried = pushButton(qPrintable(sample.fileName), tr("Try a sample"));
    tried->setAccessibleName(tr("%1: try a sample").arg(words.title));
    connect(tried, &QPushButton::clicked, this, [this, sample] { emit sampleClicked(sample); });
    auto* title = new QHBoxLayout;
    title->addWidget(icon);
    title->addWidget(headingLabel(words.title, typeScale::title), 1);
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(own, 1);
    buttons->addWidget(tried, 1);
    auto* card = new QFrame;
    card->setFrameShape(QFrame::StyledPanel);
    card->setAutoFillBackground(true);
    card->setBackgroundRole(QPalette::Base);
    auto* layout = columnIn(card);
    layout->setContentsMargins(spacing::wide, spacing::wide, spacing::wide, spacing::wide);
    layout->addLayout(title);
    layout->addWidget(asParagraph(plainLabel(words.description)));
    layout->addStretch();
    layout->addLayout(buttons);
    auto* about = lineLabel("", Tone::Muted, typeScale::small);
    about->setText(tr("Sample: %1").arg(sample.description));
    layout->addWidget(about);
    return card;
}

QLayout* WelcomePage::createLists() {
    const auto files = recentFiles();
    QStringList fileTitles, fileArguments, sampleTitles, sampleDescriptions;
    for (const auto& file : files) {
        fileTitles << file.title;
        fileArguments << file.arguments.join(' ');
    }
    auto others = samples();
    std::erase_if(others, [](const Sample& sample) { return sample.goal != Goal::None; });
    for (const auto& sample : others) {
        sampleTitles << sample.title + " · " + sample.description.section(" · ", 1);
        sampleDescriptions << sample.description;
    }
    const auto models = toQStrings(HubCache::models());
    auto* row = new QHBoxLayout;
    row->setSpacing(spacing::wide);
    row->addLayout(listUnder(tr("Recent"), "recent", fileTitles, fileArguments, tr("Nothing yet"),
                             [this, files](int index) { emit recentFileClicked(files.at(index)); }),
                   1);
    row->addLayout(listUnder(tr("Models on this computer"), "cachedModels", models, models,
                             tr("None in Hugging Face's cache"),
                             [this, models](int index) { emit openClicked(Goal::None, models.at(index)); }),
                   1);
    row->addLayout(listUnder(tr("More samples"), "samples", sampleTitles, sampleDescriptions, {},
                             [this, others](int index) { emit sampleClicked(others.at(index)); }),
                   1);
    return row;
}

} // namespace headscope
