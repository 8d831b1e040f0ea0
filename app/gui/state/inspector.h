#pragma once

#include "app/gui/state/workbench.h"

namespace headscope {

/// One sentence through the model, kept in step with the workbench's mask and decoding.
class Inspector : public QObject {
    Q_OBJECT

public:
    explicit Inspector(Workbench& workbench);

    const std::optional<Inspection>& inspection() const { return m_inspection; }
    bool isRunning() const { return m_channel.isRunning(); }
    bool isCurrent() const { return m_isCurrent; }
    RequestChannel& channel() { return m_channel; }

    /// Fills in the mask and the decoding.
    void inspect(InspectionRequest request);
    /// After either has changed.
    void rerun();
    /// Ends that. The last inspection stays, and is no longer current once the mask changes.
    void stop();
    void clear();

signals:
    void changed();

private:
    Workbench& m_workbench;
    RequestChannel m_channel;
    std::optional<InspectionRequest> m_request;
    std::optional<Inspection> m_inspection;
    bool m_isCurrent = false;
};

} // namespace headscope
