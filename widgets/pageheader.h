#pragma once

#include "widgets/look.h"

#include <QWidget>

class QHBoxLayout;

namespace headscope {

/// What every page starts with: its title, its finding in a sentence, and its one primary button on the right. Its
/// height never changes, so that nothing below it moves.
class PageHeader : public QWidget {
    Q_OBJECT

public:
    explicit PageHeader(const QString& title = {}, QWidget* parent = nullptr);

    void setTitle(const QString& title);
    void setFinding(const QString& finding, Tone tone = Tone::Plain);
    QPushButton* primary() const { return m_primary; }
    /// Goes before the primary button, after those added earlier.
    void addControl(QWidget* control);
    /// Shows a bar under the header. A total of zero shows activity without an amount.
    void setProgress(bool isShown, std::int64_t done = 0, std::int64_t total = 0);

private:
    QLabel* m_title;
    QLabel* m_finding;
    QPushButton* m_primary;
    QProgressBar* m_progress;
    QHBoxLayout* m_row;
};

} // namespace headscope
