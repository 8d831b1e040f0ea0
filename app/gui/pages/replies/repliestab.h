#pragma once

#include "app/gui/controls/lazyview.h"
#include "engine/analyses/generate/generate.h"

class QCheckBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QSpinBox;

namespace headscope {

class ReplyPane;

/// What the original and the edited model say to a typed text, side by side. It follows every click.
class RepliesTab : public LazyView {
    Q_OBJECT

public:
    explicit RepliesTab(Desk& desk, QWidget* parent = nullptr);

private:
    void refresh() override;
    void hideEvent(QHideEvent*) override;
    void offerFirstPrompt();
    /// Takes the controls as they are now.
    void ask();
    GenerateAnalysis question() const;

    QLineEdit* m_prompt;
    QPushButton* m_button;
    QCheckBox* m_chat;
    QLineEdit* m_system;
    QCheckBox* m_samples;
    QSpinBox* m_draw;
    QSpinBox* m_length;
    QCheckBox* m_showsTokens;
    ReplyPane* m_before;
    ReplyPane* m_after;
    QLabel* m_notes;
    /// Unset until the user has sent a text.
    std::optional<GenerateAnalysis> m_asked;
    /// The question has changed since it was last started. One that was stopped, or failed, is not tried again unasked.
    bool m_isDue = false;
};

} // namespace headscope
