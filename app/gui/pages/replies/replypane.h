#pragma once

#include "engine/analyses/generate/replyjob.h"

#include <QWidget>

class QLabel;
class QPlainTextEdit;

namespace headscope {

/// One model's reply, under its name and above how far it has come.
class ReplyPane : public QWidget {
    Q_OBJECT

public:
    explicit ReplyPane(const QString& name, QWidget* parent = nullptr);

    /// What departs from `other` is marked. `pending` stands for the status while the reply is unfinished.
    void showReply(const QString& title, const Reply& reply, const Reply& other, bool showsTokens,
                   const QString& pending);

private:
    QLabel* m_title;
    QPlainTextEdit* m_text;
    QLabel* m_status;
};

} // namespace headscope
