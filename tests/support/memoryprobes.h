#pragma once

#include <cstdint>

namespace headscope::test {

/// Makes and frees a tensor so many times, keeping small objects from each round as a run keeps its outcomes.
/// Returns how many different places the tensor had.
int placesOfRepeatedTensor(std::int64_t bytes, int rounds);

} // namespace headscope::test
