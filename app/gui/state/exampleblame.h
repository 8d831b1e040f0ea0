#pragma once

#include "app/gui/state/focus.h"
#include "app/gui/state/runner.h"
#include "engine/analyses/sentences/examplecosts.h"

namespace headscope {

/// Finds which of the heads that are off has damaged the current example, and makes that head the current one.
class ExampleBlame : public QObject {
    Q_OBJECT

public:
    ExampleBlame(const Document& document, Focus& focus, Runner& runner, Activities& activities);

    bool canFind() const { return m_document.hasData() && m_document.mask().count() > 0; }
    void find();
    void stop() { m_channel.cancel(); }
    bool isRunning() const { return m_channel.isRunning(); }
    /// Of the current example and mask, as far as it has come.
    const std::optional<Blame>& result() const { return m_result; }
    /// None until all heads are tried, or if none has a share in any damage.
    std::optional<HeadId> culprit() const;

signals:
    void changed();

private:
    void forget();

    const Document& m_document;
    Focus& m_focus;
    Runner& m_runner;
    RequestChannel& m_channel;
    std::optional<Blame> m_result;
};

} // namespace headscope
