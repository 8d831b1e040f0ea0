#pragma once

#include "engine/api/session.h"

#include <QDialog>

class QCheckBox;
class QGridLayout;
class QLineEdit;

namespace headscope {

class ExportFormatChoice;
class PathField;
struct Desk;

/// Asks where the pruned checkpoint goes and in what form, and says what it will and will not be.
class ExportDialog : public QDialog {
    Q_OBJECT

public:
    /// `request` holds what the dialog does not ask: the mask, its origin (if empty, chosen by hand), whether the open
    /// data chose it, the metrics and the search.
    ExportDialog(const WorkspaceHandle& workspace, ExportRequest request, const QString& startFolder,
                 QWidget* parent = nullptr);
    ExportRequest request() const;

private:
    void addMaskRows(QGridLayout& form, const WorkspaceInfo& info) const;
    void addMeasuringRows(QGridLayout& form, const WorkspaceInfo& info);
    void addTargetRows(QGridLayout& form);
    void fitHeight();
    std::filesystem::path folder() const;

    ExportRequest m_request;
    ExportFormatChoice* m_format;
    QCheckBox* m_measures;
    PathField* m_parent;
    QLineEdit* m_name;
};

/// For the current mask. It starts the export.
void showExportDialog(Desk& desk, QWidget* window);
/// For the message bar.
QString describeExport(const ExportReport& report);

} // namespace headscope
