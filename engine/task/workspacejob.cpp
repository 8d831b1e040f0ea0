#include "engine/task/workspacejob.h"

#include "engine/core/errors.h"
#include "engine/model/runtime/devices.h"
#include "engine/task/workspace.h"

namespace headscope {

Job::State WorkspaceJob::step(const Cancellation& cancellation) {
    try {
        return advance(cancellation);
    } catch (const std::exception& error) {
        if (!isOutOfMemory(error))
            throw;
    }
    if (!m_workspace->shrink())
        throw InputError("The device ", m_workspace->info().device,
                         " runs out of memory even on a single example. Free some, ",
                         "or shorten the examples (--max-length).");
    return State::Running;
}

} // namespace headscope
