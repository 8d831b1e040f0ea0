#pragma once

#include "engine/core/workspaceinfo.h"

#include <QDialog>

class QLineEdit;

namespace headscope {

class PathField;

/// Asks where the pruned checkpoint goes, and says what it will and will not be.
class ExportDialog : public QDialog {
    Q_OBJECT

public:
    ExportDialog(const WorkspaceInfo& info, const HeadMask& mask, QWidget* parent = nullptr);
    std::filesystem::path folder() const;

private:
    PathField* m_parent;
    QLineEdit* m_name;
};

} // namespace headscope
