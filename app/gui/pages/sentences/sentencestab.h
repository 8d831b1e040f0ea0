#pragma once

#include "engine/analyses/sentences/sentencequery.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QToolButton;

namespace headscope {

class ClassTable;
class RequestChannel;
class SentenceDetail;
class SentenceModel;
class SentenceView;
class Workbench;

/// Every example of the test set, with what the current mask does to it.
class SentencesTab : public QWidget {
    Q_OBJECT

public:
    explicit SentencesTab(Workbench& workbench, QWidget* parent = nullptr);

    /// Of the current mask, with all rows that have come in.
    const SentenceTable& table() const;
    QString command() const;
    /// Fills the table even while the tab is hidden, if a report would show it. Then calls `done`, also after a stop.
    void whenComplete(std::function<void()> done);

protected:
    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    QLayout* createControls();
    QWidget* createPanes();
    void showWorkspace();
    /// Empties the table, and fills it now or when the tab is next shown.
    void restart();
    void start();
    void followEvaluation();
    void serveWaiting();
    void offerFilters(const SentenceTable& table);
    void applyQuery();
    void showCurrentExample();
    void showPanes();
    void showStatus();

    std::vector<std::function<void()>> m_waiting;
    Workbench& m_workbench;
    RequestChannel& m_channel;
    SentenceModel* m_model;
    SentenceView* m_view;
    SentenceDetail* m_detail;
    ClassTable* m_classes;
    QLineEdit* m_search;
    QComboBox* m_filter;
    QLabel* m_status;
    QToolButton* m_resume;
    QToolButton* m_showDetail;
    QToolButton* m_showClasses;

    /// The table's.
    HeadMask m_mask;
    /// It comes back when a mask gives it a meaning again.
    SentenceFilter m_chosenFilter = SentenceFilter::All;
    int m_received = 0;
    bool m_awaitsShowing = false;
    bool m_wasEvaluating = false;
};

} // namespace headscope
