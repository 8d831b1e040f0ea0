#pragma once

#include "engine/core/labeloffer.h"
#include "widgets/look.h"

#include <QFrame>
#include <functional>

class QPushButton;

namespace headscope {

/// One message at the top of the window. It stays until dismissed or replaced, and never blocks anything.
class MessageBar : public QFrame {
    Q_OBJECT

public:
    explicit MessageBar(QWidget* parent = nullptr);

    void showMessage(const QString& text, Tone tone);
    /// Adds a button to the message that is showing.
    void offer(const QString& text, const QString& toolTip, std::function<void()> action);
    void offerLabels(const LabelOffer& offer, std::function<void()> reopen);
    void hideError();
    /// For a message that holds until its cause is gone.
    void forbidDismissing();
    /// Empty while hidden.
    QString text() const;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Tone m_tone = Tone::Plain;
    QLabel* m_text;
    QPushButton* m_offer;
    std::function<void()> m_action;
};

} // namespace headscope
