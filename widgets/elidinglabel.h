#pragma once

#include <QLabel>

namespace headscope {

/// Where its text lacks room, it ends in an ellipsis, and the tooltip has it whole.
class ElidingLabel : public QLabel {
public:
    bool isElided() const { return !fits(text()); }

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    int textFlags() const;
    bool fits(const QString& words) const;
};

} // namespace headscope
