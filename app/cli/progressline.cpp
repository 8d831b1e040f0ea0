#include "app/cli/progressline.h"

#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/core/wording.h"

#include <algorithm>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utility>

namespace headscope::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto clearLine = "\r\x1b[K";

int terminalColumns() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// A line that wrapped could not be redrawn.
std::string fitted(std::string_view text, int columns) {
    return std::string(leadingBytes(text, std::max(columns, 0)));
}

std::string barOf(const Progress& progress, std::optional<double> secondsLeft) {
    constexpr std::int64_t cells = 24;
    const auto done = std::clamp<std::int64_t>(progress.done, 0, progress.total);
    const auto filled = cells * done / progress.total;
    return fmt::format(" [{}{}] {:>3}%{}", std::string(filled, '#'), std::string(cells - filled, '.'),
                       100 * done / progress.total, secondsLeft ? ", " + spellDuration(*secondsLeft) + " left" : "");
}

} // namespace

void printRaw(const std::string& text) {
    std::fwrite(text.data(), 1, text.size(), stderr);
}

void ProgressLine::show(const Progress& progress) {
    static const bool isTerminal = isatty(STDERR_FILENO) != 0 && environmentVariable("TERM") != "dumb";
    if (progress.activity != m_first.activity || progress.total != m_first.total || progress.done < m_first.done) {
        m_first = progress;
        m_firstSeen = Clock::now();
    }
    if (Clock::now() - m_lastShown < (isTerminal ? 200ms : 10000ms))
        return;
    m_lastShown = Clock::now();
    if (!isTerminal) {
        printRaw(fmt::format("{}{}\n", progress.activity,
                             progress.total > 0 ? fmt::format(": {}%", 100 * progress.done / progress.total) : ""));
        return;
    }
    const int columns = terminalColumns() - 1;
    const auto bar = progress.total > 0 ? barOf(progress, secondsLeft(progress)) : "";
    printRaw(fmt::format("{}{}", clearLine,
                         fitted(fitted(progress.activity, columns - static_cast<int>(bar.size())) + bar, columns)));
    m_isOpen = true;
}

std::optional<double> ProgressLine::secondsLeft(const Progress& progress) const {
    const std::chrono::duration<double> elapsed = Clock::now() - m_firstSeen;
    if (elapsed < 2s || progress.done <= m_first.done)
        return std::nullopt;
    return elapsed.count() * static_cast<double>(progress.total - progress.done) /
           static_cast<double>(progress.done - m_first.done);
}

void ProgressLine::clear() {
    if (std::exchange(m_isOpen, false))
        printRaw(std::string(clearLine));
}

} // namespace headscope::cli
