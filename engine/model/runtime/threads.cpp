#include "engine/model/runtime/threads.h"

#include <ATen/Parallel.h>
#include <atomic>
#include <condition_variable>
#include <dlfcn.h>
#include <fstream>
#include <omp.h>
#include <thread>
#include <utility>

namespace headscope {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto watchedTime = 50ms;
/// Then spinning is tried again. The time doubles while the cores stay busy, so a brief disturbance costs little.
constexpr Clock::duration shortestSharing = 200ms;
constexpr Clock::duration longestSharing = 3s;
/// Of the watched time, summed over the threads. One busy program on one of their cores takes a half.
constexpr double mostWaiting = 0.25;

std::atomic<bool> sharesCores = false;

/// How long the calling thread's team has been ready to run and has had no core.
std::chrono::nanoseconds timeWithoutCores() {
    std::int64_t total = 0;
#pragma omp parallel reduction(+ : total)
    {
        std::int64_t running = 0, waiting = 0;
        std::ifstream("/proc/thread-self/schedstat") >> running >> waiting;
        total += waiting;
    }
    return std::chrono::nanoseconds(total);
}

/// LLVM's OpenMP, which conda-forge's LibTorch runs on, lets each thread say how long its team spins. GNU's does not.
void letTeamSpin(bool spins) {
    // Its default, which kmp_get_blocktime() hides while there are more threads than cores.
    constexpr int usualMilliseconds = 200;
    static const auto set = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "kmp_set_blocktime"));
    thread_local bool spun = true;
    if (set && std::exchange(spun, spins) != spins)
        set(spins ? usualMilliseconds : 0);
}

/// GNU OpenMP reads its waiting policy only as it is loaded, but it stops spinning whenever it has more threads than
/// cores. So this keeps an idle team that takes it past that number.
void holdIdleTeam(const std::stop_token& stop, int idleThreads, Clock::duration time) {
    letTeamSpin(false);
#pragma omp parallel num_threads(idleThreads + 1)
    {
#pragma omp barrier
    } std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
    sharesCores = false;
}

} // namespace

void shareOut(std::int64_t parts, const std::function<void(std::int64_t, std::int64_t)>& work) {
    const std::int64_t threads = at::get_num_threads();
    std::atomic<std::int64_t> next = 0;
    at::parallel_for(0, std::min(parts, threads), 1, [&](std::int64_t, std::int64_t) {
        for (auto first = next.load(); first < parts; first = next.load())
            if (const auto end = first + 1 + (parts - first) / (2 * threads); next.compare_exchange_strong(first, end))
                work(first, end);
    });
}

void releaseWorkerThreads() {
    omp_pause_resource_all(omp_pause_soft);
}

void adaptToOtherPrograms() {
    thread_local Clock::time_point since;
    thread_local std::chrono::nanoseconds waitedBefore;
    // Zero unless the last watch found the cores busy.
    thread_local Clock::duration sharing;
    thread_local std::jthread holder;
    const auto now = Clock::now();
    letTeamSpin(!sharesCores);
    if (sharesCores)
        since = {};
    if (sharesCores || now - since < watchedTime || at::get_num_threads() == 1)
        return;
    const auto waited = timeWithoutCores();
    if (since != Clock::time_point()) {
        const bool areBusy = waited - waitedBefore > mostWaiting * (now - since);
        if (areBusy && sharing > 0s && !sharesCores.exchange(true))
            holder = std::jthread(holdIdleTeam, std::max(1, omp_get_num_procs() - at::get_num_threads() + 1), sharing);
        sharing = areBusy ? std::clamp(2 * sharing, shortestSharing, longestSharing) : 0s;
    }
    since = now;
    waitedBefore = waited;
}

bool isSharingCores() {
    return sharesCores;
}

} // namespace headscope
