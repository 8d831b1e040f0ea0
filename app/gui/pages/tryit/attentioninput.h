#pragma once

#include "app/gui/state/desk.h"
#include "engine/core/inspection.h"

#include <QWidget>

class QLabel;
class QLineEdit;
class QToolButton;

namespace headscope {

class PromptEdit;

/// The text to run: the current example, with buttons for its neighbours, or what the user types.
class AttentionInput : public QWidget {
    Q_OBJECT

public:
    explicit AttentionInput(Desk& desk, QWidget* parent = nullptr);

    /// Fits the fields to a new workspace, and shows its first example.
    void reset();
    void showCurrentExample();
    /// Takes the fields as they are, as Enter does.
    void submit();
    /// So that what is typed next replaces it.
    void selectText();

    /// The texts of the last example or the last Enter; nothing before either.
    const std::optional<InspectionRequest>& sentence() const { return m_sentence; }
    /// Null for a typed sentence.
    const Example* example() const;
    /// Whether the fields have changed since.
    bool isEdited() const { return m_isEdited; }

signals:
    void sentenceChanged();
    /// After sentenceChanged(), if the user has asked for the run.
    void submitted();
    void edited();

private:
    QLineEdit* addField(const QString& name, const QString& placeholder);
    QToolButton* addStepButton(const QString& name, const QString& title, int step);
    void markEdited();
    void showPosition();
    void showCorruptedField();

    Desk& m_desk;
    QToolButton* m_previous = nullptr;
    QToolButton* m_next = nullptr;
    QLabel* m_position;
    PromptEdit* m_text;
    QLineEdit* m_pair = nullptr;
    QLineEdit* m_corrupted = nullptr;
    std::optional<InspectionRequest> m_sentence;
    bool m_isTyped = true;
    bool m_isEdited = false;
};

} // namespace headscope
