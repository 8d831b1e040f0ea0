#pragma once

#include "engine/api/session.h"
#include "engine/core/inspection.h"

namespace headscope::test {

/// Of the file's first example: a classifier's logits, or a translator's at the last teacher-forced position.
std::vector<float> firstLogits(const WorkspaceHandle& workspace, const HeadMask& mask);
/// Of the same example, teacher-forced: the last query's weights in each layer's first head.
std::map<HeadId, std::vector<float>> firstAttentionRows(const WorkspaceHandle& workspace, const HeadMask& mask);
/// The mean loss per prediction with one gate set to `gate`.
double lossWithGate(const WorkspaceHandle& workspace, HeadId head, float gate);

/// Between the packed product and BLAS, on random inputs, with or without bias and addend; and of their gradients.
double largestProductDifference(std::int64_t panelWidth, std::array<std::int64_t, 3> rowsInputsOutputs, bool adds);

std::int64_t encoderLayersComputed(const WorkspaceHandle& workspace);
std::int64_t cachedBytes(const WorkspaceHandle& workspace);

/// Steps a job that runs out of GPU memory so many times, and returns how many steps it took to finish.
int stepsToSurviveOutOfMemory(const WorkspaceHandle& workspace, int failures);

} // namespace headscope::test
