#pragma once

namespace headscope {

/// Makes the memory of a freed CPU tensor serve the next ones, so that the process stops growing however long a job
/// runs. Call it before any tensor is computed with.
void reuseTensorMemory();

} // namespace headscope
