#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/workspaceinfo.h"

namespace headscope {

class Workspace;

/// The SHA-256 of each of a model's files, by name. That of a file which changed after it was loaded is empty.
using ModelFingerprint = std::map<std::string, std::string>;

/// Reads each file once in a process.
ModelFingerprint fingerprintOfModel(const Workspace& workspace, const Cancellation& cancellation);
/// Two copies of one model may differ in which of the tokenizer's files they have.
bool isSameModel(const ModelFingerprint& first, const ModelFingerprint& second);

/// The SHA-256 of the examples as they were read, so that other line endings or another encoding are no change.
std::string fingerprintOfData(const WorkspaceInfo& info);

} // namespace headscope
