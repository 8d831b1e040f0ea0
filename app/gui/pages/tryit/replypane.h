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

private:
    void setTitle(const QString& title);
    QTextEdit::ExtraSelection mark(int from, int to, Tone tone) const;

    QLabel* m_title;
    QPlainTextEdit* m_text;
    QLabel* m_status;
};

} // namespace headscope
