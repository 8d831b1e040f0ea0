#pragma once

#include <QWidget>

class QLabel;
class QPushButton;
class QTableWidget;
class QTableWidgetItem;

namespace headscope {

/// A row for each output of a classifier, with the data's label that it stands for. Until the user changes one, it
/// shows what matches by name or number.
class LabelTable : public QWidget {
    Q_OBJECT

public:
    explicit LabelTable(QWidget* parent = nullptr);

    void setNames(const std::vector<std::string>& outputs, const std::vector<std::string>& dataLabels);
    /// The data's label for each output, or nothing where labels are matched by name or number.
    std::vector<std::string> mapping() const;
    void setMapping(const std::vector<std::string>& labels);

private:
    QStringList shownLabels() const;
    void assign(const QTableWidgetItem* item);
    void refresh();

    QStringList m_outputs;
    QStringList m_dataLabels;
    /// Empty, or one for each output; an empty entry is an output without a label.
    QStringList m_chosen;
    QTableWidget* m_table;
    QLabel* m_status;
    QPushButton* m_sort;
    QPushButton* m_reset;
};

} // namespace headscope
