#pragma once

#include "engine/api/session.h"

#include <QWidget>

class QCheckBox;
class QLabel;
class QRadioButton;

namespace headscope {

/// An export's format and the type of its changed weights, with what loads each and the size that each would have.
class ExportFormatChoice : public QWidget {
    Q_OBJECT

public:
    ExportFormatChoice(const WorkspaceHandle& workspace, const HeadMask& mask, QWidget* parent = nullptr);

    ExportFormat format() const;
    bool keepsSourceType() const;
    /// Why this mask cannot be exported. Empty if it can, and until that is known.
    QString refusal() const { return m_sizes.refusal; }

signals:
    void sizesArrived();

private:
    struct Sizes {
        /// By format, and whether the source's type is kept.
        std::map<std::pair<ExportFormat, bool>, std::int64_t> bytes;
        QString refusal;
    };

    static Sizes sizesOf(const WorkspaceHandle& workspace, const HeadMask& mask);
    void requestSizes(const WorkspaceHandle& workspace, const HeadMask& mask);
    void showSizes();

    std::int64_t m_sourceBytes;
    Sizes m_sizes;
    QRadioButton* m_compatible;
    QRadioButton* m_compact;
    QCheckBox* m_keepsType;
    QLabel* m_size;
};

} // namespace headscope
