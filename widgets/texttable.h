#pragma once

#include <QTableWidget>

namespace headscope {

/// A few rows of plain text in little height, of which the user can pick one.
class TextTable : public QTableWidget {
public:
    TextTable(const QString& name, const QString& description, QWidget* parent = nullptr);

    /// The first column and any of phrases are aligned left, and the others, being numbers, right. The picked row
    /// stays.
    void setRows(const QStringList& headings, const QList<QStringList>& rows);
    /// Wide enough for its columns.
    QSize sizeHint() const override;
};

} // namespace headscope
