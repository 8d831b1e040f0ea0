#pragma once

#include "engine/io/files.h"
#include "tests/support/driver.h"
#include "widgets/figures/figurefile.h"
#include "widgets/figures/figuresaver.h"

#include <QMenu>
#include <QMenuBar>

namespace headscope::test {

/// The first entry whose text starts so, shortcut marks aside. The menu is opened for it, and closed.
inline QAction* entryOf(QMenu* menu, const QString& start) {
    menu->popup({});
    menu->close();
    QStringList texts;
    for (auto* action : menu->actions()) {
        texts << action->text().replace(QRegularExpression("&(.)"), "\\1");
        if (texts.back().startsWith(start))
            return action;
    }
    throw std::runtime_error(("No entry " + start + " in " + texts.join('|')).toStdString());
}

/// `path` starts with a title in the menu bar, or with the name of a button that has a menu.
inline QAction* entryAt(Driver& user, const QStringList& path) {
    QAction* action = nullptr;
    for (auto* title : user.window.menuBar()->actions())
        if (title->text().remove('&') == path.front())
            action = title;
    if (!action)
        action = user.find<QToolButton>(path.front())->menu()->menuAction();
    for (const auto& step : path.mid(1))
        action = entryOf(action->menu(), step);
    user.activate();
    return action;
}

inline void pick(Driver& user, const QStringList& path) {
    auto* action = entryAt(user, path);
    if (!action->isEnabled())
        throw std::runtime_error(path.join(" > ").toStdString() + " is disabled");
    action->trigger();
}

/// Saves the figure in every format, and returns the lines of its CSV file.
inline QStringList savedLines(const Figure& figure) {
    const Scratch scratch;
    for (const std::string suffix : {"png", "svg", "pdf", "csv"})
        saveFigure(figure, toQString(scratch.path("figure." + suffix).string()));
    return toQString(readFile(scratch.path("figure.csv"))).remove('\r').split('\n', Qt::SkipEmptyParts);
}

} // namespace headscope::test
