#pragma once

#include "engine/jobs/job.h"

namespace headscope {

class Workspace;

/// A job on the engine thread. When an allocation fails, it repeats the step with smaller batches.
/// Constructors run on the caller's thread, so they only store their arguments.
class WorkspaceJob : public Job {
public:
    explicit WorkspaceJob(std::shared_ptr<Workspace> workspace) : m_workspace(std::move(workspace)) {}

    State step(const Cancellation& cancellation) final;

protected:
    /// Must be safe to call again after it has thrown.
    virtual State advance(const Cancellation& cancellation) = 0;
    Workspace& workspace() const { return *m_workspace; }

private:
    std::shared_ptr<Workspace> m_workspace;
};

} // namespace headscope
