#pragma once

#include <QWidget>

class QLabel;
class QTableView;

namespace headscope {

class SentenceModel;

/// A classifier's per-class figures, over the rows of `sentences` that are done.
class ClassTable : public QWidget {
    Q_OBJECT

public:
    explicit ClassTable(const SentenceModel& sentences, QWidget* parent = nullptr);

private:
    class Model;

    void refresh();

    const SentenceModel& m_sentences;
    Model* m_model;
    QTableView* m_view;
    QLabel* m_caption;
};

} // namespace headscope
