#pragma once

#include "app/gui/state/desk.h"

#include <QMenu>

class QActionGroup;
class QToolButton;

namespace headscope {

/// A menu of choices that is made anew each time it opens, and so always shows the document's state.
class ChoiceMenu : public QMenu {
    Q_OBJECT

public:
    /// A button that opens this menu, and owns it.
    QToolButton* createButton(const char* name, const QString& text);

protected:
    ChoiceMenu(const QString& title, Desk& desk, QWidget* parent);

    virtual void fill() = 0;
    /// Starts a group of choices that exclude each other.
    void addHeading(const QString& title);
    /// `text` is shown to the letter.
    void addChoice(QMenu* menu, const QString& text, bool isChosen, std::function<void()> choose);
    Desk& desk() const { return m_desk; }

private:
    Desk& m_desk;
    QActionGroup* m_group = nullptr;
};

/// What stands in for the heads that are off, and the reference set that it draws on.
class AblationMenu : public ChoiceMenu {
    Q_OBJECT

public:
    explicit AblationMenu(Desk& desk, QWidget* parent = nullptr);

private:
    void fill() override;
};

/// What the heatmaps' scores are computed on, and how importance is summed.
class ScoreMenu : public ChoiceMenu {
    Q_OBJECT

public:
    explicit ScoreMenu(Desk& desk, QWidget* parent = nullptr);

private:
    void fill() override;
    void addSlices(const std::string& key);
};

} // namespace headscope
