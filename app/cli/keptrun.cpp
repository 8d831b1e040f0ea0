#include "app/cli/keptrun.h"

#include "engine/core/hashing.h"
#include "engine/core/strings.h"

#include <fmt/core.h>
#include <ranges>

namespace headscope::cli {

std::filesystem::path keptRunOf(const Arguments& arguments) {
    const std::set<std::string> outputOptions{"--cache",     "--csv", "--format", "--json",
                                              "--keep-type", "--out", "--threads"};
    auto key = hashOfText(std::filesystem::current_path().string());
    for (const auto& [option, values] : arguments.given)
        if (!outputOptions.contains(option))
            key = hashOfText(option + ' ' + join(values, " "), key);
    std::filesystem::path state = environmentVariable("XDG_STATE_HOME");
    if (!state.is_absolute())
        state = std::filesystem::path(environmentVariable("HOME")) / ".local/state";
    return state / "headscope" / fmt::format("prune-{:012x}.headscope", key >> 16);
}

std::vector<std::filesystem::path> removeOldKeptRuns(const std::filesystem::path& folder) {
    std::multimap<std::filesystem::file_time_type, std::filesystem::path, std::greater<>> runs;
    std::error_code failure;
    for (const auto& entry : std::filesystem::directory_iterator(folder, failure))
        if (entry.path().filename().string().starts_with("prune-"))
            runs.emplace(entry.last_write_time(failure), entry.path());
    std::vector<std::filesystem::path> removed;
    for (const auto& [time, path] : runs | std::views::drop(mostKeptRuns))
        if (remove(path, failure))
            removed.push_back(path);
    return removed;
}

} // namespace headscope::cli
