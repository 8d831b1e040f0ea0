#pragma once

#include "engine/core/ranks.h"

#include <memory>

namespace headscope::cli {

/// The processes that mpirun or srun started together; otherwise this one alone. Throws InputError if there are
/// several and this program was built without MPI.
std::shared_ptr<Ranks> joinLaunch();
/// After success. It waits for the other ranks.
void leaveLaunch();
/// Ends every rank, if there are several.
void abortLaunch(int status);

} // namespace headscope::cli
