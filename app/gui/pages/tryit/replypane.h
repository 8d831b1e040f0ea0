#pragma once

#include "engine/analyses/generate/replyjob.h"
#include "engine/analyses/sentences/worddiff.h"
#include "widgets/look.h"

#include <QTextEdit>
#include <QWidget>

class QLabel;
class QPlainTextEdit;

namespace headscope {

/// One model's reply or output, under its name and above how far it has come.
class ReplyPane : public QWidget {
    Q_OBJECT

public:
    explicit ReplyPane(const QString& name, QWidget* parent = nullptr);

    /// What departs from `other` is marked. `pending` stands for the status while the reply is unfinished.
    void showReply(const QString& title, const Reply& reply, const Reply& other, bool showsTokens,
                   const QString& pending);

    /// The parts that the other model's output lacks are marked.
    void showOutput(const QString& title, const std::vector<DiffPart>& parts, Tone markTone);

signals:
    /// A token of the reply was clicked, or Enter pressed on it. These are all up to that one.
    void tokensPicked(const std::vector<std::int64_t>& ids);

private:
    bool eventFilter(QObject* watched, QEvent* event) override;
    /// The index of the token that made that character.
    std::optional<std::size_t> tokenAt(int position) const;
    void setTitle(const QString& title);
    QTextEdit::ExtraSelection mark(int from, int to, Tone tone) const;

    QLabel* m_title;
    QPlainTextEdit* m_text;
    QLabel* m_status;
    /// Empty unless it shows one.
    Reply m_reply;
    bool m_showsTokens = false;
};

} // namespace headscope
