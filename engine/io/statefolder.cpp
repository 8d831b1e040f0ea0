#include "engine/io/statefolder.h"

#include "engine/core/strings.h"

#include <map>
#include <ranges>

namespace headscope {

fs::path stateFolder() {
    const fs::path named = environmentVariable("XDG_STATE_HOME");
    return (named.is_absolute() ? named : fs::path(environmentVariable("HOME")) / ".local/state") / "headscope";
}

std::vector<fs::path> removeOldStateFiles(std::string_view prefix) {
    std::multimap<fs::file_time_type, fs::path, std::greater<>> files;
    std::error_code failure;
    for (const auto& entry : fs::directory_iterator(stateFolder(), failure))
        if (entry.path().filename().string().starts_with(prefix))
            files.emplace(entry.last_write_time(failure), entry.path());
    std::vector<fs::path> removed;
    for (const auto& [time, path] : files | std::views::drop(mostStateFiles))
        if (remove(path, failure))
            removed.push_back(path);
    return removed;
}

} // namespace headscope
