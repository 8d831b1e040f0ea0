#pragma once

#include <QWidget>
#include <string>
#include <vector>

class QPlainTextEdit;

namespace headscope {

/// The exchanges that came before the text. Both models read the same ones, so that their next replies compare.
class ChatHistory : public QWidget {
    Q_OBJECT

public:
    explicit ChatHistory(QWidget* parent = nullptr);

    /// The user's message and the model's, in turns.
    const std::vector<std::string>& turns() const { return m_turns; }
    void add(const std::string& message, const std::string& reply);
    void clear();

signals:
    void restarted();

private:
    std::vector<std::string> m_turns;
    QPlainTextEdit* m_text;
};

} // namespace headscope
