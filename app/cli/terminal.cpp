#include "app/cli/terminal.h"

#include <csignal>

namespace headscope::cli {
namespace {

volatile std::sig_atomic_t hasSignal = 0;

void onInterrupt(int signal) {
    hasSignal = 1;
    // What reads the output may have been ended by the same signal.
    std::signal(SIGPIPE, SIG_IGN);
    // A second one ends the program at once. A closing terminal sends two by itself.
    if (signal != SIGHUP)
        std::signal(signal, SIG_DFL);
}

} // namespace

void Terminal::show(const Progress& progress) {
    if (!m_isQuiet)
        m_progress.show(progress);
}

void Terminal::catchInterrupts() {
    std::signal(SIGINT, onInterrupt);
    std::signal(SIGTERM, onInterrupt);
    // Under nohup it stays ignored.
    if (std::signal(SIGHUP, onInterrupt) == SIG_IGN)
        std::signal(SIGHUP, SIG_IGN);
}

bool Terminal::isInterrupted() {
    return hasSignal != 0;
}

void Terminal::say(Tone tone, const std::string& text) {
    m_progress.clear();
    if (tone == Tone::Error || !m_isQuiet)
        printRaw(concat(tone == Tone::Error ? "error: " : "note: ", text, '\n'));
}

} // namespace headscope::cli
