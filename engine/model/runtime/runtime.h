#pragma once

namespace headscope {

/// Process-wide settings, made before any job runs. Zero threads leaves LibTorch's one per core.
void configureRuntime(int threads);

} // namespace headscope
