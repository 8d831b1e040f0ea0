#include "app/cli/console.h"

#include "engine/api/textfiles.h"

namespace headscope::cli {

void Console::warn(const std::string& warning) {
    if (!warning.empty() && std::ranges::count(m_warnings, warning) == 0)
        say(Tone::Warning, m_warnings.emplace_back(warning));
}

void Console::fail(const std::string& error) {
    say(Tone::Error, m_errors.emplace_back(error));
}

bool Console::writeOutput(const std::string& complaint, const std::function<void()>& write) {
    try {
        write();
        return true;
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        fail(complaint + error.what());
        return false;
    }
}

void Console::saveOutput(const std::filesystem::path& path, const std::string& text) {
    if (!path.empty())
        writeOutput(path.string() + " was not written. ", [&] { saveText(path, text); });
}

} // namespace headscope::cli
