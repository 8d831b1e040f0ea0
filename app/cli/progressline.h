#pragma once

#include "engine/core/listener.h"

#include <chrono>

namespace headscope::cli {

/// To standard error. It never fails, so that a terminal that has gone cannot keep work from being saved.
void printRaw(const std::string& text);

/// Progress on standard error: a bar that is redrawn on a terminal, and elsewhere a line every ten seconds.
class ProgressLine {
public:
    void show(const Progress& progress);
    /// Before anything else is printed.
    void clear();

private:
    using Clock = std::chrono::steady_clock;

    std::optional<double> secondsLeft(const Progress& progress) const;

    Clock::time_point m_lastShown = Clock::now();
    bool m_isOpen = false;
    /// Where the present activity was first seen.
    Progress m_first;
    Clock::time_point m_firstSeen;
};

} // namespace headscope::cli
