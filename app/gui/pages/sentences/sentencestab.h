#pragma once

#include "engine/analyses/sentences/sentencequery.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QToolButton;

namespace headscope {

class ClassTable;

class SentenceDetail;
class SentenceModel;
class SentenceView;
struct Desk;

/// Every example of the test set, with what the current mask does to it.
class SentencesTab : public QWidget {
    Q_OBJECT

public:
    explicit SentencesTab(Desk& desk, QWidget* parent = nullptr);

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

    void offerFilters(const SentenceTable& table);
    void applyQuery();
    void showCurrentExample();
    void showPanes();
    void showStatus();

    Desk& m_desk;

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

    /// It comes back when a mask gives it a meaning again.
    SentenceFilter m_chosenFilter = SentenceFilter::All;

    bool m_awaitsShowing = false;
};

} // namespace headscope
