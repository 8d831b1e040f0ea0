#pragma once

#include "engine/core/evaluation.h"
#include "widgets/figures/figure.h"

#include <QWidget>

class QTableWidget;

namespace headscope {

/// Several estimates of one metric: a table, under a plot of their changes with intervals.
class EstimateView : public QWidget {
    Q_OBJECT

public:
    struct Row {
        /// Plain text.
        QString name;
        int examples = 0;
        std::optional<Estimate> estimate;
        bool standsOut = false;
    };

    /// `rowTitle` says what the rows are.
    explicit EstimateView(const QString& rowTitle, QWidget* parent = nullptr);

    /// Figures that are not final carry "≈", have no p-value and are drawn hollow.
    void setRows(Metric metric, std::vector<Row> rows, bool areFinal);
    /// Only the rows that stand out are then named in the plot.
    void setNamesAllRows(bool namesAll) { m_namesAllRows = namesAll; }
    const std::vector<Row>& rows() const { return m_rows; }
    std::optional<int> selectedRow() const;
    /// The plot. The caller adds the name, the lines of text and the numbers.
    Figure figure();

signals:
    void selectedRowChanged();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QStringList cellsOf(const Row& row) const;
    void fillTable();
    void draw();

    QTableWidget* m_table;
    QCustomPlot* m_plot;
    Metric m_metric = Metric::Accuracy;
    std::vector<Row> m_rows;
    bool m_areFinal = false;
    bool m_namesAllRows = true;
};

} // namespace headscope
