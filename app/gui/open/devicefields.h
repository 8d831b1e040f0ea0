#pragma once

#include "engine/core/openrequest.h"

#include <QWidget>

class QComboBox;
class QSpinBox;

namespace headscope {

/// The Open dialog's choice of a device, a precision that it has instructions for, and the room for the cache.
class DeviceFields : public QWidget {
    Q_OBJECT

public:
    explicit DeviceFields(const OpenRequest& previous, QWidget* parent = nullptr);

    /// The first is the automatic one.
    void offer(std::vector<ComputeDevice> devices);
    /// For preferences: a precision changes the figures, so it is chosen with each model.
    void hidePrecision();
    void fill(OpenRequest& request) const;

private:
    std::string device() const;
    std::optional<Precision> precision() const;
    void offerPrecisions();

    /// This pair stays on offer, even if it is emulated.
    std::string m_previousDevice;
    std::optional<Precision> m_previousPrecision;
    std::vector<ComputeDevice> m_devices;
    QComboBox* m_device;
    QComboBox* m_precision;
    QSpinBox* m_cache;
};

} // namespace headscope
