#pragma once

#include "engine/core/fields.h"
#include "engine/core/listener.h"

namespace headscope::cli {

/// Where one run of a command speaks and hears of an interrupt: a terminal, or Python.
class Console {
public:
    enum class Tone { Note, Warning, Error };

    virtual ~Console() = default;

    void note(const std::string& text) { say(Tone::Note, text); }
    /// A reason to doubt the figures. It is said once, and the JSON repeats it. An empty one is none.
    void warn(const std::string& warning);
    /// The command goes on, and counts as failed.
    void fail(const std::string& error);
    const Texts& warnings() const { return m_warnings; }
    const Texts& errors() const { return m_errors; }

    /// Runs `write`. If it fails, that is said after `complaint` and the command goes on, since one failed output must
    /// cost no other. Returns whether it succeeded.
    bool writeOutput(const std::string& complaint, const std::function<void()>& write);
    /// The same for a file of text. An empty path asks for none.
    void saveOutput(const std::filesystem::path& path, const std::string& text);

    /// On an engine thread.
    virtual void show(const Progress& progress) = 0;
    virtual void clearProgress() = 0;
    /// From here on there is work to keep, so an interrupt must not end the process.
    virtual void catchInterrupts() {}
    /// Asked often while the engine works, on the command's thread.
    virtual bool isInterrupted() = 0;

protected:
    /// On any thread.
    virtual void say(Tone tone, const std::string& text) = 0;

private:
    Texts m_warnings;
    Texts m_errors;
};

} // namespace headscope::cli
