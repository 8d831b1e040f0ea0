#include "engine/model/kernels/instructionsets.h"

#include "engine/core/strings.h"

namespace headscope::kernels {
namespace {

std::vector<InstructionSet> detectInstructionSets() {
    std::vector<InstructionSet> sets;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        sets.push_back(InstructionSet::Avx2);
    if (environmentVariable("ATEN_CPU_CAPABILITY") == "avx2")
        return sets;
    if (__builtin_cpu_supports("avxvnni"))
        sets.push_back(InstructionSet::AvxVnni);
    if (__builtin_cpu_supports("avx512bw"))
        sets.push_back(InstructionSet::Avx512);
    if (__builtin_cpu_supports("avx512vnni"))
        sets.push_back(InstructionSet::Avx512Vnni);
#endif
    return sets;
}

} // namespace

const std::vector<InstructionSet>& instructionSets() {
    static const auto sets = detectInstructionSets();
    return sets;
}

} // namespace headscope::kernels
