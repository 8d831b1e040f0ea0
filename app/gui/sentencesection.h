#pragma once

#include "app/gui/workbench.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QListView;

namespace headscope {

class AttentionView;
class ExampleListModel;

/// One sentence, picked or typed: its output before and after the mask, and one head's attention.
class SentenceSection : public QWidget {
    Q_OBJECT

public:
    explicit SentenceSection(Workbench& workbench, QWidget* parent = nullptr);

private:
    QWidget* createPicker();
    QWidget* createOutputs();
    QWidget* createAttention();
    void showWorkspace();
    void pick(int row);
    void runTypedText();
    void showAnswer(const QString& title, const QString& text);
    void showOutputs();
    void showAttention();

    Workbench& m_workbench;
    ExampleListModel* m_examples;
    QListView* m_list;
    QLineEdit* m_text;
    QLineEdit* m_pair;
    QLabel* m_maskHint;
    QLabel* m_outputTitle = nullptr;
    QLabel* m_before;
    QLabel* m_afterTitle;
    QLabel* m_after;
    QLabel* m_referenceTitle;
    QLabel* m_reference;
    QLabel* m_notes;
    QComboBox* m_head;
    AttentionView* m_attention;
};

} // namespace headscope
