#pragma once

#include "app/gui/state/desk.h"

#include <QTimer>
#include <QWidget>

namespace headscope {

/// A view that is brought up to date only while it can be seen, and so asks nothing of the engine while hidden.
class LazyView : public QWidget {
protected:
    LazyView(Desk& desk, QWidget* parent);

    /// Called only while a workspace is open.
    virtual void refresh() = 0;
    void refreshIfVisible();
    /// Refreshes it as analyses of this kind begin and end, and ten times a second at most as their results arrive.
    void follow(const AnalysisKind& kind);
    /// Refreshes it soon, and once for all calls until then.
    void refreshSoon();
    void showEvent(QShowEvent*) override { refreshIfVisible(); }
    void changeEvent(QEvent* event) override;

    Desk& desk() const { return m_desk; }
    const Study& study() const { return m_desk.document.study(); }
    /// As a figure has it.
    QString commandFor(const Analysis& analysis) const;

private:
    Desk& m_desk;
    QTimer m_gathering;
};

} // namespace headscope
