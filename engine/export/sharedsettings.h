#pragma once

#include <string>

namespace headscope {

/// A checkpoint's JSON settings without what holds only where it came from: local paths, the name of its weights' file,
/// and pointers to code that is not exported. Settings that have none of these keep their bytes.
std::string withoutLocalSettings(const std::string& json, const std::string& fileName);

} // namespace headscope
