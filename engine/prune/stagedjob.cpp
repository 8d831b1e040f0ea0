#include "engine/prune/stagedjob.h"

#include "engine/core/errors.h"
#include "engine/model/runtime/devices.h"

#include <utility>

namespace headscope {

Job::State StagedJob::step(const Cancellation& cancellation) {
    // Only once, since work in the background reads it.
    if (!std::exchange(m_hasBegun, true))
        m_stage.cancellation = cancellation;
    try {
        return steps().advance() ? State::Running : State::Finished;
    } catch (const std::exception& error) {
        if (!isOutOfMemory(error))
            throw;
    }
    interrupt();
    throw InputError(outOfMemoryMessage());
}

} // namespace headscope
