#pragma once

#include "engine/api/session.h"

#include <QWidget>

class QButtonGroup;
class QCheckBox;
class QLabel;

namespace headscope {

/// An export's format and the type of its weights, with what loads it and the size that it would have.
class ExportFormatChoice : public QWidget {
    Q_OBJECT

public:
    ExportFormatChoice(const WorkspaceHandle& workspace, const HeadMask& mask, QWidget* parent = nullptr);

    /// Sets the request's format and types.
    void fill(ExportRequest& request) const;
    /// Why the mask cannot be exported so. Empty if it can, and until that is known.
    QString refusal() const;

signals:
    /// Also when the sizes arrive.
    void changed();

private:
    struct Size {
        std::int64_t bytes = 0;
        QString refusal;
    };
    /// By format, and whether the weights are rounded: to int8 for ONNX, and otherwise to the source's type.
    using Sizes = std::map<std::pair<ExportFormat, bool>, Size>;

    static Sizes sizesOf(const WorkspaceHandle& workspace, const HeadMask& mask);
    ExportFormat format() const;
    bool rounds() const;
    void requestSizes(const WorkspaceHandle& workspace, const HeadMask& mask);
    void showChoice();

    WorkspaceHandle m_workspace;
    ExportFormat m_fastest;
    Sizes m_sizes;
    QButtonGroup* m_formats;
    QLabel* m_description;
    QCheckBox* m_keepsType;
    QCheckBox* m_int8;
    QLabel* m_size;
};

} // namespace headscope
