#pragma once

#include <QDialog>
#include <functional>

class QLineEdit;
class QMenuBar;
class QTreeWidget;

namespace headscope {

/// Finds a command by any words of its name, and runs it. It deletes itself.
class CommandSearch : public QDialog {
    Q_OBJECT

public:
    struct Entry {
        QString title;
        /// Its key, or what it answers. It is searched too.
        QString hint;
        std::function<void()> run;
        /// Otherwise it is listed only once something is typed.
        bool isAlwaysListed = true;
    };

    CommandSearch(std::vector<Entry> entries, QWidget* parent);

    /// Every command of these menus that can be run now.
    static std::vector<Entry> entriesOf(const QMenuBar& bar);

private:
    void showMatches();
    void runCurrent();
    void keyPressEvent(QKeyEvent* event) override;

    std::vector<Entry> m_entries;
    QLineEdit* m_words;
    QTreeWidget* m_list;
};

} // namespace headscope
