#pragma once

#include "widgets/look.h"

#include <QFrame>

namespace headscope {

/// One message at the top of the window. It stays until dismissed or replaced, and never blocks anything.
class MessageBar : public QFrame {
    Q_OBJECT

public:
    explicit MessageBar(QWidget* parent = nullptr);

    void showMessage(const QString& text, Tone tone);
    /// Empty while hidden.
    QString text() const;

private:
    QLabel* m_text;
};

} // namespace headscope
