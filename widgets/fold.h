#pragma once

#include <QWidget>

class QToolButton;

namespace headscope {

/// Seldom needed controls, behind a button that shows and hides them.
class Fold : public QWidget {
    Q_OBJECT

public:
    /// `name` is the button's.
    Fold(const char* name, const QString& title, QWidget* content, QWidget* parent = nullptr);

    void setOpen(bool isOpen);

private:
    QToolButton* m_toggle;
    QWidget* m_content;
};

} // namespace headscope
