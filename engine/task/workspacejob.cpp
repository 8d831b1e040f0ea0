#include "engine/task/workspacejob.h"

#include "engine/core/errors.h"
#include "engine/model/runtime.h"
#include "engine/task/workspace.h"

namespace headscope {

Job::State WorkspaceJob::step(const Cancellation& cancellation) {
    try {
        return advance(cancellation);
    } catch (const std::exception& error) {
        if (!isDeviceOutOfMemory(error))
            throw;
    }
    if (!m_workspace->shrink())
        throw InputError("The GPU runs out of memory even on a single example. Free some, or use the CPU.");
    return State::Running;
}

} // namespace headscope
