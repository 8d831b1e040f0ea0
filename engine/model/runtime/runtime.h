#pragma once

#include <memory>

namespace headscope {

/// For a program of Headscope's own, first of all. It may start the program again, with these arguments.
void prepareProcess(char** arguments);
/// Process-wide settings, made before any job runs. Zero threads leaves LibTorch's one per core.
void configureRuntime(int threads);
/// Instead of those two, in another's process: what the engine needs of LibTorch, until the handle is dropped. Only one
/// may be held at a time.
std::shared_ptr<void> borrowRuntime();

} // namespace headscope
