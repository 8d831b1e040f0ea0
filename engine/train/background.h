#pragma once

#include "engine/jobs/steps.h"
#include "engine/model/runtime/threads.h"

#include <functional>
#include <future>

namespace headscope {

/// Does long work that cannot pause on a thread of its own, so that other jobs go on meanwhile.
inline Steps inBackground(const std::function<void()>& work) {
    auto done = std::async(std::launch::async, [&work] {
        work();
        releaseWorkerThreads();
    });
    while (done.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready)
        co_yield Steps::pause;
    done.get();
}

} // namespace headscope
