#pragma once

#include "app/gui/pages/attention/attentionchoice.h"
#include "app/gui/pages/attention/attentionpane.h"
#include "app/gui/state/desk.h"
#include "engine/analyses/attention/attention.h"

class QBoxLayout;
class QCheckBox;
class QComboBox;

namespace headscope {

class AttentionInput;
class AttentionOutputs;
class ThumbnailPanel;

/// One sentence, picked or typed: its output before and after the mask, all heads in small, and one head in full.
class AttentionTab : public QWidget {
    Q_OBJECT

public:
    explicit AttentionTab(Desk& desk, QWidget* parent = nullptr);

protected:
    void showEvent(QShowEvent* event) override;
    void resizeEvent(QResizeEvent*) override { arrangePanes(); }

private:
    /// In the order of its box.
    enum class Comparison { After, Before, SideBySide, Difference };

    void addControls(QBoxLayout* row);
    void followDesk();
    Comparison comparison() const;
    AttentionChoice mainChoice() const;
    /// Needs a sentence.
    AttentionAnalysis question() const;
    /// The latest, which may be of another sentence or mask. Null if there is none.
    std::shared_ptr<const Inspection> inspection() const;
    bool isRunning() const;
    bool isCurrent() const;
    /// Why the views are not current; empty if they are.
    QString caveat() const;
    QString command(const QString& subject, const AttentionChoice& choice) const;
    Figure wordsFor(const QString& subject, const AttentionChoice& choice) const;
    AttentionPane::Content contentFor(const AttentionChoice& choice) const;

    void showWorkspace();
    /// Runs the sentence now, or once the tab is visible.
    void run();
    void showAll();
    void showThumbnails();
    void showHead();
    void arrangePanes();

    Desk& m_desk;
    AttentionInput* m_input;
    AttentionOutputs* m_outputs;
    QComboBox* m_head;
    QComboBox* m_style;
    QComboBox* m_comparison;
    QCheckBox* m_words;
    QCheckBox* m_hidesSpecial;
    ThumbnailPanel* m_overview;
    AttentionPane* m_beforePane;
    AttentionPane* m_mainPane;
    QBoxLayout* m_panes = nullptr;
};

} // namespace headscope
