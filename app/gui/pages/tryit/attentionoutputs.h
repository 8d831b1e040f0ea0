#pragma once

#include "app/gui/state/desk.h"
#include "engine/core/inspection.h"

#include <QWidget>

class QLabel;

namespace headscope {

class ReplyPane;

/// What the original and the masked model make of the text, side by side with their difference marked, and what the
/// test set expects.
class AttentionOutputs : public QWidget {
    Q_OBJECT

public:
    explicit AttentionOutputs(const Desk& desk, QWidget* parent = nullptr);

    /// `current` is null while there is no inspection of the sentence under the mask; `pending` then says why.
    void showOutputs(const Inspection* current, const QString& pending);
    /// Null for a typed sentence.
    void showAnswerOf(const Example* example);

private:
    const Desk& m_desk;
    ReplyPane* m_before;
    ReplyPane* m_after;
    QLabel* m_answer;
    QLabel* m_maskHint;
    QLabel* m_notes;
};

/// As in "Edited: 5 heads off".
QString editedTitle(const HeadMask& mask);

} // namespace headscope
