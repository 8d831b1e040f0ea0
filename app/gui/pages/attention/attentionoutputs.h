#pragma once

#include "app/gui/state/desk.h"
#include "engine/core/inspection.h"

#include <QWidget>

class QLabel;

namespace headscope {

/// What the original and the masked model make of the inspected sentence, and what the test set expects.
class AttentionOutputs : public QWidget {
    Q_OBJECT

public:
    explicit AttentionOutputs(const Desk& desk, QWidget* parent = nullptr);

    /// `current` is null while there is no inspection of the sentence under the mask; `pending` then says why.
    void showOutputs(const Inspection* current, const QString& pending);
    /// Null for a typed sentence.
    void showAnswerOf(const Example* example);

private:
    void showAnswer(const QString& title, const QString& text);

    const Desk& m_desk;
    QLabel* m_title;
    QLabel* m_before;
    QLabel* m_afterTitle;
    QLabel* m_after;
    QLabel* m_answerTitle;
    QLabel* m_answer;
    QLabel* m_maskHint;
    QLabel* m_notes;
};

} // namespace headscope
