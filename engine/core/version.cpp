#include "engine/core/version.h"

namespace headscope {

std::string releaseNumber() {
    return HEADSCOPE_VERSION;
}

} // namespace headscope
