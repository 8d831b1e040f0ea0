#pragma once

#include "engine/core/speed.h"
#include "engine/core/workspaceinfo.h"

namespace headscope {

class Workspace;

/// An open model with its test set and caches. It lives while a handle or a job holds it, and belongs to the session
/// that opened it.
using WorkspaceHandle = std::shared_ptr<Workspace>;

/// Safe on any thread.
const WorkspaceInfo& infoOf(const WorkspaceHandle& workspace);
/// Whether changed weights and reference sets of one serve the other too.
bool haveSameWeights(const WorkspaceHandle& first, const WorkspaceHandle& second);
/// For examples of `length` tokens. Reads no file, and is safe on any thread.
Footprint footprintOf(const WorkspaceHandle& workspace, const HeadMask& mask, int length);

/// What opens the same test set again, beside another.
DataRequest dataRequestOf(const WorkspaceHandle& set);

/// Throws InputError, which names the set, if it cannot be measured so.
void requireMetric(const WorkspaceHandle& set, Metric metric);

/// BLEU's and chrF's, in sacreBLEU's spelling. Empty unless a translator's data has references.
std::vector<std::string> metricSignatures(const WorkspaceInfo& info);

} // namespace headscope
