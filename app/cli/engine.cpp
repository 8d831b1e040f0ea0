#include "app/cli/engine.h"

#include "engine/api/textfiles.h"
#include "engine/core/errors.h"

#include <csignal>
#include <fmt/core.h>
#include <unistd.h>
#include <utility>

namespace headscope::cli {
namespace {

using namespace std::chrono_literals;

volatile std::sig_atomic_t isInterrupted = 0;

void onInterrupt(int signal) {
    isInterrupted = 1;
    // A second one ends the program at once.
    std::signal(signal, SIG_DFL);
}

} // namespace

Engine::Engine(const Arguments& arguments) : m_session({Pace::Throughput, arguments.threads}) {
    std::signal(SIGINT, onInterrupt);
    std::signal(SIGTERM, onInterrupt);
}

WorkspaceHandle Engine::open(const Arguments& arguments) {
    auto request = arguments.open;
    // Only a masked model reuses streams: those of the baseline, which runs beside it.
    if (!arguments.off)
        request.cacheBytes = 0;
    auto workspace = run<WorkspaceHandle>(&Session::open, request);
    for (const auto& note : infoOf(workspace).notes)
        printNote(note);
    return workspace;
}

void Engine::show(const Progress& progress) {
    static const bool isTerminal = isatty(STDERR_FILENO) != 0;
    if (Clock::now() - m_lastShown < (isTerminal ? 200ms : 10000ms))
        return;
    m_lastShown = Clock::now();
    const auto line = progress.total > 0
                          ? fmt::format("{}: {}%", progress.activity, 100 * progress.done / progress.total)
                          : progress.activity;
    fmt::print(stderr, "{}", isTerminal ? "\r\x1b[K" + line : line + '\n');
    m_hasOpenLine = isTerminal;
}

void Engine::wait(std::future<Ending>& future, const Cancellation& cancellation) {
    const auto start = Clock::now();
    while (future.wait_for(50ms) != std::future_status::ready)
        if (isInterrupted != 0)
            cancellation.cancel();
    m_seconds = std::chrono::duration<double>(Clock::now() - start).count();
    if (std::exchange(m_hasOpenLine, false))
        fmt::print(stderr, "\r\x1b[K");

    const auto ending = future.get();
    switch (ending.status) {
    case Ending::Status::Done: return;
    case Ending::Status::Cancelled: throw Cancelled();
    case Ending::Status::BadInput: throw InputError(ending.message);
    case Ending::Status::Failed: throw std::runtime_error(ending.message);
    }
}

void printNote(const std::string& note) {
    fmt::print(stderr, "note: {}\n", note);
}

void checkOutputFile(const Arguments& arguments, const WorkspaceInfo& info) {
    if (arguments.output.empty())
        return;
    auto inputs = arguments.open.data.references;
    inputs.push_back(arguments.open.data.path);
    inputs.insert(inputs.end(), info.files.begin(), info.files.end());
    requireOutputPath(arguments.output, inputs);
}

} // namespace headscope::cli
