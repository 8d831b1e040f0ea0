#pragma once

#include "engine/analyses/sentences/sentencequery.h"
#include "engine/core/slice.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLineEdit;
class QToolButton;

namespace headscope {

class BlamePanel;
class ClassTable;
class PageHeader;

class SentenceDetail;
class SentenceModel;
class SentenceView;
struct Desk;

/// Every example of the test set, with what the current mask does to it.
class ExamplesPage : public QWidget {
    Q_OBJECT

public:
    explicit ExamplesPage(Desk& desk, QWidget* parent = nullptr);

protected:
    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    QLayout* createControls();
    QWidget* createPanes();
    void showWorkspace();
    /// Empties the table, and fills it now or when the page is next shown.
    void restart();
    void start();

    void offerFilters(const SentenceTable& table);
    void offerSlices();
    void applyQuery();
    void followWorst();
    void showHeader();
    void showCurrentExample();
    void showPanes();
    void showStatus();

    Desk& m_desk;

    PageHeader* m_header;
    SentenceModel* m_model;
    SentenceView* m_view;
    SentenceDetail* m_detail;
    ClassTable* m_classes;
    BlamePanel* m_blame;
    QLineEdit* m_search;
    QComboBox* m_sliceKey;
    QComboBox* m_slice;
    std::vector<Slice> m_slices;
    QComboBox* m_filter;
    QLabel* m_status;
    QToolButton* m_resume;

    QToolButton* m_showClasses;

    /// It comes back when a mask gives it a meaning again.
    SentenceFilter m_chosenFilter = SentenceFilter::All;

    bool m_awaitsShowing = false;
    /// Since the mask changed. Until then the worst row is picked for the user.
    bool m_hasPicked = false;
};

} // namespace headscope
