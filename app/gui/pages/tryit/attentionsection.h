#pragma once

#include "app/gui/pages/tryit/attentionchoice.h"
#include "app/gui/pages/tryit/attentionpane.h"
#include "app/gui/state/desk.h"
#include "engine/analyses/attention/attention.h"

class QBoxLayout;
class QCheckBox;
class QComboBox;
class QLabel;
class QSplitter;

namespace headscope {

class AttentionInput;
struct Reply;
class ThumbnailPanel;

/// Runs the input's text while it can be seen, and shows all heads in small and one head in full.
class AttentionSection : public QWidget {
    Q_OBJECT

public:
    AttentionSection(Desk& desk, AttentionInput* input, QWidget* parent = nullptr);

    /// Of the text as it stands, under the mask. Null while there is none.
    const Inspection* current() const { return isCurrent() ? inspection().get() : nullptr; }
    bool isRunning() const;
    /// In place of the input's text: what a language model has read and written.
    void setPassage(const Reply* reply);
    void showOriginal();

signals:
    void changed();

protected:
    void showEvent(QShowEvent* event) override;
    void resizeEvent(QResizeEvent*) override { arrangePanes(); }

private:
    /// In the order of its box.
    enum class Comparison { After, Before, SideBySide, Difference };

    QLayout* createControls();
    void followDesk();
    Comparison comparison() const;
    AttentionChoice mainChoice() const;
    /// Needs a sentence.
    AttentionAnalysis question() const;
    /// The latest, which may be of another sentence or mask. Null if there is none.
    std::shared_ptr<const Inspection> inspection() const;
    bool isCurrent() const;
    /// Why the views are not current; empty if they are.
    QString caveat() const;
    QString command(const QString& subject, const AttentionChoice& choice) const;
    Figure wordsFor(const QString& subject, const AttentionChoice& choice) const;
    AttentionPane::Content contentFor(const AttentionChoice& choice) const;

    void showWorkspace();
    /// Runs the sentence now, or once it can be seen.
    void run();
    void showAll();
    void showThumbnails();
    void showHead();
    void arrangePanes();

    Desk& m_desk;
    AttentionInput* m_input;

    QComboBox* m_head;
    QComboBox* m_style;
    QComboBox* m_comparison;
    QCheckBox* m_words;
    QCheckBox* m_hidesSpecial;
    ThumbnailPanel* m_overview;
    AttentionPane* m_beforePane;
    AttentionPane* m_mainPane;
    QBoxLayout* m_panes = nullptr;
    QSplitter* m_views;
    QLabel* m_prompt;
    QLabel* m_about;
    std::optional<InspectionRequest> m_passage;
};

} // namespace headscope
