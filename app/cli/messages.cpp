#include "app/cli/messages.h"

#include "engine/api/textfiles.h"
#include "engine/core/cancellation.h"
#include "engine/core/errors.h"

#include <algorithm>
#include <cstdio>

namespace headscope::cli {
namespace {

bool isSilent = false;
bool isAnOutputMissing = false;
std::vector<std::string> givenWarnings;

} // namespace

void printRaw(const std::string& text) {
    std::fwrite(text.data(), 1, text.size(), stderr);
}

void printNote(const std::string& note) {
    if (!isSilent)
        printRaw(concat("note: ", note, '\n'));
}

void printWarning(const std::string& warning) {
    if (!warning.empty() && std::ranges::count(givenWarnings, warning) == 0)
        printNote(givenWarnings.emplace_back(warning));
}

const std::vector<std::string>& warnings() {
    return givenWarnings;
}

void forgetWarnings() {
    givenWarnings.clear();
}

void silenceNotes() {
    isSilent = true;
}

bool areNotesSilent() {
    return isSilent;
}

bool writeOutput(const std::string& complaint, const std::function<void()>& write) {
    try {
        write();
        return true;
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& error) {
        printRaw(concat("error: ", complaint, error.what(), '\n'));
        isAnOutputMissing = true;
        return false;
    }
}

void saveOutput(const std::filesystem::path& path, const std::string& text) {
    if (!path.empty())
        writeOutput(path.string() + " was not written. ", [&] { saveText(path, text); });
}

bool hasOutputFailed() {
    return isAnOutputMissing;
}

} // namespace headscope::cli
