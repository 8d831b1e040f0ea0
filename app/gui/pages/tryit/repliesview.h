#pragma once

#include "app/gui/controls/lazyview.h"
#include "engine/analyses/generate/generate.h"

class QCheckBox;
class QLabel;
class QLineEdit;

class QSpinBox;

namespace headscope {

class ReplyPane;

/// What the original and the edited model say to a typed text, side by side. It follows the mask.
class RepliesView : public LazyView {
    Q_OBJECT

public:
    explicit RepliesView(Desk& desk, QWidget* parent = nullptr);

    /// With the controls as they are now. An empty prompt clears the replies.
    void ask(const std::string& prompt, const std::vector<std::string>& turns = {});
    /// Null until it has ended.
    const Reply* originalReply() const { return m_original.isFinished ? &m_original : nullptr; }
    /// Empty if nothing is asked.
    std::string prompt() const { return m_asked ? m_asked->prompt : std::string(); }
    bool isChatting() const;
    bool isWriting() const;
    void stop();
    /// Whether the two replies differ; unset until both have ended.
    std::optional<bool> differ() const { return m_differ; }

signals:
    void changed();
    /// The user has switched the chat template on or off.
    void modeChanged();

private:
    void refresh() override;
    void hideEvent(QHideEvent*) override;
    GenerateAnalysis question() const;
    /// Has the heads scored for the last of these tokens of a reply.
    void explain(const std::vector<std::int64_t>& ids, const HeadMask& writer);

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
    std::optional<bool> m_differ;
    Reply m_original;
    /// Either reply, for the prompt that both have read.
    Reply m_read;
};

} // namespace headscope
