#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QActionGroup;
class QBoxLayout;
class QStackedWidget;
class QTabWidget;

namespace headscope {

class HeadsPage;
class LabPage;
class ShrinkPage;
class TryItPage;

/// What the window shows of an open model under the strip: the rail, one of the five pages, and the inspector.
class WorkspacePage : public QWidget {
    Q_OBJECT

public:
    explicit WorkspacePage(Desk& desk, QWidget* parent = nullptr);

    HeadsPage* heads() const { return m_heads; }
    TryItPage* tryIt() const { return m_tryIt; }
    ShrinkPage* shrink() const { return m_shrink; }
    LabPage* lab() const { return m_lab; }
    /// One for each page, in the rail's order.
    QList<QAction*> pageActions() const;
    /// The inspector shows while it is checked.
    QAction* inspectorAction() const { return m_showsInspector; }

    /// One of the five, or an entry of the Lab.
    void showPage(QWidget* page);
    /// These two name a page as settings.ini does. An unknown key is the first page's.
    void showPage(const QString& key);
    QString currentKey() const;
    /// Raises the inspector's tab on the mask.
    void showMaskPanel();

private:
    void addPage(const QString& key, const QString& title, const QString& symbolName, QWidget* page);
    QWidget* createInspector(Desk& desk);

    HeadsPage* m_heads;
    TryItPage* m_tryIt;
    ShrinkPage* m_shrink;
    LabPage* m_lab;
    QBoxLayout* m_rail;
    QStackedWidget* m_pages;
    QActionGroup* m_actions;
    QAction* m_showsInspector;
    QTabWidget* m_inspectorTabs;
};

} // namespace headscope
