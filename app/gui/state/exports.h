#pragma once

#include "app/gui/state/runner.h"
#include "engine/export/exportrequest.h"

namespace headscope {

/// Exports checkpoints, and remembers the last.
class Exports : public QObject {
    Q_OBJECT

public:
    Exports(const Document& document, Runner& runner, Activities& activities, Notices& notices);

    /// It is measured on `set`.
    void start(const WorkspaceHandle& set, const ExportRequest& request);
    bool isRunning() const { return m_channel.isRunning(); }
    /// Null if there is none of the open model.
    const ExportReport* last() const { return m_last ? &*m_last : nullptr; }
    bool hasCurrentMask() const;
    void copyLoadingCode() const;

signals:
    void changed();
    void finished(const headscope::ExportReport& report);

private:
    const Document& m_document;
    Runner& m_runner;
    Notices& m_notices;
    RequestChannel& m_channel;
    std::optional<ExportReport> m_last;
    /// The last one's mask, without keeping its weights alive.
    HeadMask m_heads;
    std::weak_ptr<const Overrides> m_weights;
};

} // namespace headscope
