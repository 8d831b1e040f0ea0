#pragma once

#include "app/gui/state/desk.h"
#include "widgets/figure.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QPushButton;

namespace headscope {

class EstimateView;
class FigureSaver;

/// The current mask's impact on each part of the test set, by length or by a column.
class SlicesTab : public QWidget {
    Q_OBJECT

public:
    explicit SlicesTab(Desk& desk, QWidget* parent = nullptr);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void showKeys();
    void askForSlices();

    void refresh();
    void scoreSelectedSlice();
    Figure figure() const;

    Desk& m_desk;
    std::vector<Slice> m_slices;
    QComboBox* m_key;
    QLabel* m_status;
    QPushButton* m_score;
    FigureSaver* m_save;
    EstimateView* m_view;
};

} // namespace headscope
