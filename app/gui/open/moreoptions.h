#pragma once

#include "engine/core/openrequest.h"

#include <QObject>

class QBoxLayout;
class QLineEdit;
class QSpinBox;

namespace headscope {

class DeviceFields;
class PathField;

/// The Open dialog's rows that few people need. They are folded away unless one holds a value.
class MoreOptions : public QObject {
    Q_OBJECT

public:
    MoreOptions(const OpenRequest& previous, QBoxLayout& layout, QObject* parent);

    /// A folder dropped on the tokenizer's or the base model's field goes there.
    void acceptDrops();
    DeviceFields* device() const { return m_device; }
    void fill(OpenRequest& request) const;

signals:
    void changed();

private:
    DeviceFields* m_device;
    QSpinBox* m_maxLength;
    QSpinBox* m_limit;
    QLineEdit* m_revision;
    PathField* m_tokenizer;
    PathField* m_base;
};

} // namespace headscope
