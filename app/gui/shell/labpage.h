#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QListWidget;
class QStackedWidget;

namespace headscope {

/// The analyses that are no step of the main jobs, each listed with the question that it answers.
class LabPage : public QWidget {
    Q_OBJECT

public:
    struct Entry {
        /// As settings.ini names it.
        QString key;
        QString title;
        QString question;
        QWidget* page;
    };

    explicit LabPage(Desk& desk, QWidget* parent = nullptr);

    const std::vector<Entry>& entries() const { return m_entries; }
    const Entry& current() const;
    /// Whether it is one of the entries.
    bool choose(const QWidget* page);

private:
    void add(Entry entry);
    void addCatalogue(Desk& desk);

    QListWidget* m_list;
    QStackedWidget* m_pages;
    std::vector<Entry> m_entries;
};

} // namespace headscope
