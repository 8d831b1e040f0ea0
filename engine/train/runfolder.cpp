#include "engine/train/runfolder.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/io/formatversion.h"
#include "engine/io/stagedfolder.h"

#include <nlohmann/json.hpp>

namespace headscope {
namespace {

constexpr auto formatName = "headscope-training";
constexpr int runFolderVersion = 1;
constexpr auto settingsName = "training.json";

std::string spell(const RunSettings& settings) {
    nlohmann::ordered_json json{{"format", formatName},
                                {"version", runFolderVersion},
                                {"command", settings.command},
                                {"fixed", settings.fixed},
                                {"adjustable", settings.adjustable}};
    for (const auto& [name, hash] : settings.fingerprints)
        json["fingerprints"][name] = concat(std::hex, hash);
    return json.dump(2) + '\n';
}

} // namespace

std::map<int, fs::path> checkpointFoldersIn(const fs::path& run) {
    constexpr std::string_view prefix = "checkpoint-";
    std::map<int, fs::path> folders;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(run, error)) {
        const auto name = entry.path().filename().string();
        const auto step = name.starts_with(prefix) ? parseInteger(name.substr(prefix.size())) : std::nullopt;
        if (step && *step >= 0 && entry.is_directory())
            folders[*step] = entry.path();
    }
    if (error)
        throw InputError("Cannot read the folder ", run.string(), ": ", error.message(), ".");
    return folders;
}

RunFolder::RunFolder(const fs::path& path, const RunSettings& settings, bool resumes, const Ranks& ranks)
    : m_path(path) {
    if (!ranks.isFirst())
        return;
    std::error_code unreadable;
    if (path.empty() || !fs::exists(path / settingsName, unreadable)) {
        StagedFolder staged(path);
        writeFileAtomically(staged.stagingPath() / settingsName, spell(settings));
        staged.commit();
    } else if (!resumes) {
        throw InputError(path.string(), " holds a run already. Go on with it (--resume), or choose a new folder.");
    }
    compareWithStored(settings);
    if (!m_lock.emplace(path / ".lock", File::Mode::Append).tryLock())
        throw InputError("Another process is training in ", path.string(), ". Stop it, or choose a new folder.");
    removeLeftovers();
    if (!m_notes.empty())
        writeFileAtomically(path / settingsName, spell(settings));
}

void RunFolder::compareWithStored(const RunSettings& settings) {
    const auto stored = Config::read(m_path / settingsName);
    if (const auto format = stored["format"]; !format.isText() || format.text() != formatName)
        format.reject(concat("should be \"", formatName, "\". Choose a new folder"));
    requireKnownVersion(stored, runFolderVersion);
    const auto refuse = [this](const std::string& how) {
        throw InputError("The run in ", m_path.string(), " was started with ", how,
                         ". Resume it as it was started, or choose a new folder.");
    };
    if (const auto command = stored["command"].text(); command != settings.command)
        refuse("the command '" + command + "'");
    for (const auto& [name, value] : settings.fixed)
        if (const auto before = stored["fixed"][name].text("no"); before != value)
            refuse(concat(name, ' ', before, ", not ", value));
    for (const auto& [name, hash] : settings.fingerprints)
        if (stored["fingerprints"][name].text() != concat(std::hex, hash))
            refuse("other " + name);
    for (const auto& [name, value] : settings.adjustable)
        if (const auto before = stored["adjustable"][name].text(value); before != value)
            m_notes.push_back(
                concat("Earlier steps in this folder had ", name, ' ', before, ". New ones have ", value, "."));
}

/// What a process left that was killed while it wrote a checkpoint.
void RunFolder::removeLeftovers() const {
    for (const auto& entry : fs::directory_iterator(m_path))
        if (!entry.is_directory() && entry.path().filename().string().starts_with('.') &&
            entry.path().extension() == ".partial")
            fs::remove(entry.path());
}

} // namespace headscope
