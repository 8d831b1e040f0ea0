#include "app/gui/shell/commandsearch.h"

#include "widgets/look.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenuBar>
#include <QPointer>
#include <QRegularExpression>
#include <QTreeWidget>
#include <QWidgetAction>

namespace headscope {
namespace {

constexpr int mostListed = 100;

QString plainTextOf(const QAction& action) {
    return action.text().section('\t', 0, 0).replace(QRegularExpression("&(.)"), "\\1");
}

void collect(QMenu& menu, const QString& path, int depth, std::vector<CommandSearch::Entry>& entries) {
    // Some menus are made as they open.
    emit menu.aboutToShow();
    for (auto* action : menu.actions()) {
        if (action->isSeparator() || !action->isEnabled() || !action->isVisible() ||
            qobject_cast<QWidgetAction*>(action))
            continue;
        const auto title = path + " › " + plainTextOf(*action);
        if (action->menu() && depth > 0)
            collect(*action->menu(), title, depth - 1, entries);
        else if (!action->menu())
            entries.push_back({title,
                               action->statusTip().isEmpty() ? action->shortcut().toString() : action->statusTip(),
                               [action = QPointer(action)] {
                                   if (action)
                                       action->trigger();
                               }});
    }
}

} // namespace

std::vector<CommandSearch::Entry> CommandSearch::entriesOf(const QMenuBar& bar) {
    std::vector<Entry> entries;
    for (const auto* title : bar.actions())
        if (title->isEnabled())
            collect(*title->menu(), plainTextOf(*title), 1, entries);
    return entries;
}

CommandSearch::CommandSearch(std::vector<Entry> entries, QWidget* parent)
    : QDialog(parent), m_entries(std::move(entries)), m_words(new QLineEdit), m_list(new QTreeWidget) {
    setWindowTitle(tr("Search commands"));
    setAttribute(Qt::WA_DeleteOnClose);
    m_words->setObjectName("commandWords");
    m_words->setPlaceholderText(tr("A command, a head, or a topic of the manual"));
    m_words->setAccessibleName(m_words->placeholderText());
    m_list->setObjectName("commands");
    m_list->setAccessibleName(tr("Matching commands"));
    m_list->setColumnCount(2);
    m_list->setHeaderHidden(true);
    m_list->setRootIsDecorated(false);
    m_list->setUniformRowHeights(true);
    m_list->setAllColumnsShowFocus(true);
    m_list->header()->setSectionResizeMode(QHeaderView::Stretch);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_words);
    layout->addWidget(m_list);
    resize(fontMetrics().averageCharWidth() * 120, fontMetrics().lineSpacing() * 24);
    connect(m_words, &QLineEdit::textChanged, this, &CommandSearch::showMatches);
    connect(m_list, &QTreeWidget::itemClicked, this, &CommandSearch::runCurrent);
    showMatches();
}

void CommandSearch::showMatches() {
    const auto words = m_words->text().split(' ', Qt::SkipEmptyParts);
    m_list->clear();
    for (int index = 0; index < std::ssize(m_entries) && m_list->topLevelItemCount() < mostListed; ++index) {
        const auto& entry = m_entries[index];
        const auto holds = [text = entry.title + ' ' + entry.hint](const QString& word) {
            return text.contains(word, Qt::CaseInsensitive);
        };
        if (words.isEmpty() ? !entry.isAlwaysListed : !std::ranges::all_of(words, holds))
            continue;
        auto* item = new QTreeWidgetItem(m_list, {entry.title, entry.hint});
        item->setData(0, Qt::UserRole, index);
        item->setForeground(1, colourOf(Tone::Muted, palette()));
    }
    m_list->setCurrentItem(m_list->topLevelItem(0));
}

void CommandSearch::runCurrent() {
    if (!m_list->currentItem())
        return;
    const auto run = m_entries.at(m_list->currentItem()->data(0, Qt::UserRole).toInt()).run;
    accept();
    run();
}

void CommandSearch::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (key == Qt::Key_Return || key == Qt::Key_Enter)
        runCurrent();
    else if (const int row = m_list->currentIndex().row() + (key == Qt::Key_Down ? 1 : -1);
             key != Qt::Key_Down && key != Qt::Key_Up)
        QDialog::keyPressEvent(event);
    else if (auto* item = m_list->topLevelItem(row))
        m_list->setCurrentItem(item);
}

} // namespace headscope
