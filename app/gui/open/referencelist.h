#pragma once

#include <QWidget>

class QListWidget;
class QPushButton;

namespace headscope {

/// Any number of reference files, with buttons to add and remove them.
class ReferenceList : public QWidget {
    Q_OBJECT

public:
    explicit ReferenceList(QWidget* parent = nullptr);

    QStringList paths() const;
    void setPaths(QStringList paths);
    void addPaths(const QStringList& more) { setPaths(paths() + more); }

    /// While the list is empty, each of these has a button that adds it.
    void offer(const QStringList& candidates);

signals:
    void changed();
    /// The user says that this file is the source.
    void swapClicked(int index);

private:
    void browse();
    void showOffers();

    QListWidget* m_list;
    QPushButton* m_remove;
    QPushButton* m_swap;
    QWidget* m_offers;
    QStringList m_candidates;
};

} // namespace headscope
