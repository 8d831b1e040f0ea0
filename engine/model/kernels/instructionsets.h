#pragma once

#include <vector>

#if defined(__x86_64__)
#define COMPILE_FOR(instructions) [[gnu::target(instructions)]]
#else
#define COMPILE_FOR(instructions)
#endif

namespace headscope::kernels {

enum class InstructionSet { Avx2, AvxVnni, Avx512, Avx512Vnni };

/// Those of this processor, the best last. ATEN_CPU_CAPABILITY=avx2 leaves only AVX2, as it does for LibTorch.
const std::vector<InstructionSet>& instructionSets();

} // namespace headscope::kernels
