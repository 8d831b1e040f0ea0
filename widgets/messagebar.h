#pragma once

#include "engine/core/labeloffer.h"
#include "widgets/look.h"

#include <QFrame>
#include <functional>

class QPushButton;

namespace headscope {

/// One message. It stays until dismissed, replaced or left behind, and never blocks anything.
class MessageBar : public QFrame {
    Q_OBJECT

public:
    explicit MessageBar(QWidget* parent = nullptr);

    /// Lays it over the bottom right corner of `area`, where its coming and going moves nothing.
    void floatOver(QWidget* area);
    void showMessage(const QString& text, Tone tone);
    /// Adds a button to the message that is showing.
    void offer(const QString& text, const QString& toolTip, std::function<void()> action);
    void offerLabels(const LabelOffer& offer, std::function<void()> reopen);
    void hideError();
    /// The message that is showing may go once the user has left the page on which it came.
    void allowLeaving() { m_mayBeLeft = true; }
    void leave();
    /// For a message that holds until its cause is gone.
    void forbidDismissing();
    /// Empty while hidden.
    QString text() const;

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void place();

    bool m_floats = false;
    bool m_mayBeLeft = false;
    Tone m_tone = Tone::Plain;
    QLabel* m_text;
    QPushButton* m_offer;
    std::function<void()> m_action;
};

} // namespace headscope
