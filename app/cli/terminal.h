#pragma once

#include "app/cli/console.h"
#include "app/cli/progressline.h"

namespace headscope::cli {

/// Standard error and the process's signals.
class Terminal : public Console {
public:
    /// A quiet one says only errors.
    explicit Terminal(bool isQuiet) : m_isQuiet(isQuiet) {}

    void show(const Progress& progress) override;
    void clearProgress() override { m_progress.clear(); }
    void catchInterrupts() override;
    bool isInterrupted() override;

private:
    void say(Tone tone, const std::string& text) override;

    bool m_isQuiet;
    ProgressLine m_progress;
};

} // namespace headscope::cli
