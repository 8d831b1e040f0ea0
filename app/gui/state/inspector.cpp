#include "app/gui/state/inspector.h"

namespace headscope {

Inspector::Inspector(Workbench& workbench) : m_workbench(workbench) {
    connect(&m_channel, &RequestChannel::runningChanged, this, &Inspector::changed);
}

void Inspector::inspect(InspectionRequest request) {
    m_request = std::move(request);
    rerun();
}

void Inspector::rerun() {
    m_isCurrent = false;
    if (m_request) {
        auto request = *m_request;
        request.mask = m_workbench.mask();
        request.decoding = m_workbench.decoding();
        request.wantsReadableTokens = true;
        m_channel.start<Inspection>(
            "Running the sentence",
            [&](auto listener) {
                return m_workbench.session().inspect(m_workbench.workspace(), request, std::move(listener));
            },
            [this](Inspection inspection) {
                m_inspection = std::move(inspection);
                m_isCurrent = true;
                emit changed();
            });
    }
    emit changed();
}

void Inspector::stop() {
    m_request.reset();
    m_channel.cancel();
}

void Inspector::clear() {
    stop();
    m_inspection.reset();
}

} // namespace headscope
