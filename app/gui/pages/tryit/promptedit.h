#pragma once

#include <QPlainTextEdit>

namespace headscope {

/// A field of several lines. Enter sends its text, and Shift+Enter starts a new line.
class PromptEdit : public QPlainTextEdit {
    Q_OBJECT

public:
    explicit PromptEdit(QWidget* parent = nullptr);

    /// To the letter, where toPlainText() would change spaces that do not break.
    QString text() const;

signals:
    void submitted();

protected:
    void keyPressEvent(QKeyEvent* event) override;
};

} // namespace headscope
