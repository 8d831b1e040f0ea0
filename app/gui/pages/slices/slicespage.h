#pragma once

#include "app/gui/state/desk.h"
#include "widgets/figures/figure.h"

#include <QWidget>

class QComboBox;
class QLabel;

namespace headscope {

class EstimateView;
class FigureSaver;
class PageHeader;

/// The current mask's impact on each part of the test set, by length or by a column.
class SlicesPage : public QWidget {
    Q_OBJECT

public:
    explicit SlicesPage(Desk& desk, QWidget* parent = nullptr);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void showKeys();
    void askForSlices();

    void refresh();
    void showFinding(bool isFinal);
    void scoreSelectedSlice();
    Figure figure() const;

    Desk& m_desk;
    std::vector<Slice> m_slices;
    QComboBox* m_key;
    PageHeader* m_header;
    QLabel* m_status;
    FigureSaver* m_save;
    EstimateView* m_view;
};

} // namespace headscope
