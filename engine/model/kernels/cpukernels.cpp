#include "engine/model/kernels/cpukernels.h"

#include "engine/model/kernels/vectorloops.h"

#include <algorithm>
#include <cmath>

namespace headscope::kernels {

FOR_EACH_CPU void normaliseByRootMeanSquare(const float* values, const float* weights, float epsilon, Index count,
                                            float* output) {
    const float scale = 1 / std::sqrt(dot(values, values, count) / static_cast<float>(count) + epsilon);
#pragma omp simd
    for (Index index = 0; index < count; ++index)
        output[index] = values[index] * scale * weights[index];
}

FOR_EACH_CPU Index argmax(const float* values, Index count) {
    constexpr Index blockSize = 1024;
    Index bestBlock = 0;
    float top = values[0];
    int broken = 0;
    for (Index block = 0; block < count; block += blockSize) {
        const Index end = std::min(block + blockSize, count);
#pragma omp simd reduction(| : broken)
        for (Index index = block; index < end; ++index)
            broken |= values[index] < INFINITY ? 0 : 1;
        if (const float candidate = largest(values + block, end - block); candidate > top) {
            top = candidate;
            bestBlock = block;
        }
    }
    return broken != 0 ? -1 : std::find(values + bestBlock, values + count, top) - values;
}

} // namespace headscope::kernels
