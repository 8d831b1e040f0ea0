#pragma once

#include "engine/study/study.h"

namespace headscope {

/// One HTML page of the settings, the masks and every result that the study's file would hold. It names files without
/// their folders. Safe on any thread.
std::string reportOf(const Study& study);
/// What holds for every figure of the first set, as that they are stale. Empty if nothing does.
std::string caveatOf(const Study& study);

} // namespace headscope
