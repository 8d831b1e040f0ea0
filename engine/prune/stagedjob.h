#pragma once

#include "engine/jobs/job.h"
#include "engine/jobs/stage.h"

namespace headscope {

/// A job that is one coroutine. If the device runs out of memory, the job is interrupted and fails.
class StagedJob : public Job {
public:
    explicit StagedJob(ProgressCallback progress) : m_stage{{}, std::move(progress)} {}

    State step(const Cancellation& cancellation) final;

protected:
    Stage m_stage;

private:
    /// The derived job holds them as its last member, since they refer to all the others.
    virtual Steps& steps() = 0;
    virtual std::string outOfMemoryMessage() const = 0;

    bool m_hasBegun = false;
};

} // namespace headscope
