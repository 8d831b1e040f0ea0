#pragma once

#include "app/gui/state/previewer.h"
#include "engine/core/tasks/task.h"

class QBoxLayout;
class QComboBox;
class QLabel;

namespace headscope {

class FieldRows;
class ColumnBox;
class LabelTable;
class PathField;
class PreviewTable;
class ReferenceList;

/// The Open dialog's rows on the test set: its files, how they are read, and their first rows as read that way.
class DataFields : public QObject {
    Q_OBJECT

public:
    /// The files' rows go into `form`, and the preview into `below`.
    DataFields(const QString& title, const DataOptions& previous, FieldRows& form, QBoxLayout& below, QObject* parent);

    void setFiles(const QString& data, const QStringList& references);
    /// A file dropped on the references joins them.
    void acceptDrops();
    /// For when the model changes: a mapping belongs to one model's outputs.
    void forgetLabels();
    void showPreview(const std::optional<ModelPreview>& model, const Preview<DataPreview>& preview);
    /// Leaves out what the model's task has no use for.
    void fill(DataOptions& options) const;

signals:
    void changed();

private:
    QWidget* createReadingRow(const DataOptions& previous);
    void forgetReading();
    void showColumns(const DataPreview& data);
    void showStatus(const Preview<DataPreview>& preview);
    bool mayHave(bool TaskKind::*trait) const { return !m_task || m_task->*trait; }
    bool has(bool TaskKind::*trait) const { return m_task && m_task->*trait; }
    bool takesReferences() const { return m_takesAnswerFile || mayHave(&TaskKind::hasReferences); }
    bool mayHaveAnswers() const { return !m_task || !m_task->predictsOwnText(); }
    bool mayHaveContrasts() const { return !m_task || m_task->predictsOwnText(); }
    std::array<ColumnBox*, 6> columnBoxes() const;

    FieldRows& m_form;
    /// Null until it is known.
    Task m_task = nullptr;
    bool m_takesAnswerFile = false;
    PathField* m_path;
    ReferenceList* m_references;
    QWidget* m_reading = nullptr;
    ColumnBox* m_textColumn;
    ColumnBox* m_pairColumn;
    ColumnBox* m_answerColumn;
    ColumnBox* m_rightColumn;
    ColumnBox* m_wrongColumn;
    ColumnBox* m_corruptedColumn;
    QComboBox* m_header;
    QComboBox* m_encoding;
    PreviewTable* m_table;
    LabelTable* m_labels;
    QLabel* m_status;
};

} // namespace headscope
