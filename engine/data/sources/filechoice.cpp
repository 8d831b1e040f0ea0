#include "engine/data/sources/filechoice.h"

#include "engine/core/strings.h"
#include "engine/data/sources/datasetcard.h"
#include "engine/io/textfile.h"

#include <algorithm>
#include <array>
#include <fnmatch.h>
#include <functional>

namespace headscope {
namespace {

using FileNames = std::vector<std::string>;

bool matchesGlob(const std::string& name, const std::string& pattern, int flags = FNM_EXTMATCH | FNM_CASEFOLD) {
    return ::fnmatch(pattern.c_str(), name.c_str(), flags) == 0;
}

template <typename Test>
FileNames filesWhere(FileNames files, Test test) {
    std::erase_if(files, std::not_fn(test));
    return files;
}

/// "**" stands for any folders, or none.
FileNames filesMatching(const FileNames& files, std::string pattern) {
    pattern.erase(0, pattern.starts_with("./") ? 2 : 0);
    const int flags = pattern.find("**") == std::string::npos ? FNM_PATHNAME : 0;
    return filesWhere(files, [&](const std::string& file) {
        return matchesGlob(file, pattern, flags) || matchesGlob(file, replaceAll(pattern, "**/", ""), FNM_PATHNAME);
    });
}

/// Not what systems, editors, Spark and the datasets library leave beside the data.
bool couldBeData(const std::string& file) {
    return !matchesGlob(file, "?(*/)@(.|__|~$)*") &&
           !matchesGlob(fs::path(file).filename(),
                        "@(@(readme|license|licence|copying|citation|changelog|notice)?([._-]*)|*.@(md|py|sh|pdf|png|"
                        "jpg|crc|lock)|"
                        "@(state|dataset_info|dataset_infos|dataset_dict|config).json|cache-*.arrow|"
                        "_success|_metadata|_common_metadata|thumbs.db|desktop.ini)");
}

/// By the datasets library's conventions: a folder's name or else a file's has the split's as a word.
FileNames filesOfSplit(const FileNames& files, const std::string& split) {
    std::string words = split;
    for (const std::string usual : {"train|training", "validation|valid|dev|val", "test|testing|eval|evaluation"})
        if (usual.starts_with(split + '|'))
            words = usual;
    const auto word = "?(*[-._ 0-9/])@(" + words + ")";
    // A split's own name comes first, since "test" and "test_hard" may both be there.
    for (const auto& pattern : {"?(*/)" + split + "/*", "?(*/)" + split + "@(.|-[0-9])*([!/])",
                                word + "?([-._ 0-9]*)/*", word + "[-._ 0-9]*"})
        if (auto found = filesWhere(files, [&](const std::string& file) { return matchesGlob(file, pattern); });
            !found.empty())
            return found;
    return {};
}

/// What the shards of one table have in common. Empty for a file whose name does not number it as one.
std::string shardFamily(const std::string& file) {
    const auto name = fs::path(file).filename().string();
    if (!matchesGlob(name, "@(*[0-9]-of-[0-9]*|?(*[-_.])part?([-_.])[0-9]*|?(*[-_.])0[0-9][0-9]*)"))
        return {};
    return file.substr(0, file.size() - name.size()) + name.substr(0, name.find_first_of("0123456789")) +
           extensionOf(file);
}

bool areOneTable(const FileNames& files) {
    const auto family = shardFamily(files.front());
    return files.size() == 1 || (!family.empty() && std::ranges::all_of(files, [&](const auto& file) {
               return shardFamily(file) == family;
           }));
}

/// A copy or a download that broke off must not pass for the whole split.
void requireAllShards(const FileCollection& collection, const FileNames& files) {
    for (const auto& file : files) {
        if (!matchesGlob(file, "*-00000-of-[0-9][0-9][0-9][0-9][0-9]*") && &file != &files.front())
            continue;
        const auto at = file.rfind("-of-");
        const auto count = at == std::string::npos || at < 5 ? std::nullopt : parseInteger(file.substr(at + 4, 5));
        if (!count)
            continue;
        const auto found = std::ranges::count_if(
            files, [start = file.substr(0, at - 5)](const std::string& other) { return other.starts_with(start); });
        if (found < *count)
            throw InputError(collection.name, " has only ", found, " of the ", *count, " shards like ", file,
                             ". Copy or download the others, or name one alone: ", collection.name, ':', file);
    }
}

FileNames filesOfCard(const FileCollection& collection, const FileNames& files,
                      const std::vector<DatasetConfig>& configs, const std::string& config, const std::string& split) {
    const auto chosen = std::ranges::find_if(configs, [&](const DatasetConfig& one) {
        return config.empty() ? one.isDefault || configs.size() == 1 : one.name == config;
    });
    if (chosen == configs.end()) {
        FileNames names(configs.size());
        std::ranges::transform(configs, names.begin(), &DatasetConfig::name);
        throw InputError(collection.name, " has the configurations ", listSome(names),
                         ". Choose one, and its split: ", collection.name, ':', names.front(), ":SPLIT");
    }
    const auto inFolder = filesMatching(files, (fs::path(chosen->folder) / "**").string());
    const auto& splits = chosen->splits;
    if (splits.empty())
        return split.empty() ? inFolder : filesOfSplit(inFolder, split);
    const auto patterns = split.empty() && splits.size() == 1 ? splits.begin() : splits.find(split);
    if (patterns == splits.end()) {
        FileNames names;
        for (const auto& entry : splits)
            names.push_back(entry.first);
        throw InputError(collection.name, " has the splits ", listSome(names), ". Choose one: ", collection.name,
                         config.empty() ? "" : ':' + config, ':', names.front());
    }
    FileNames found;
    for (const auto& pattern : patterns->second)
        std::ranges::move(filesMatching(inFolder, (fs::path(chosen->folder) / pattern).string()),
                          std::back_inserter(found));
    return found;
}

FileNames filesByConvention(FileNames files, const std::string& config, const std::string& split) {
    if (!config.empty())
        files = filesWhere(files, [&](const std::string& file) { return file.starts_with(config + '/'); });
    if (split.empty())
        return files;
    // Files that name no split are the training set.
    const bool isUnsplit = std::ranges::all_of(std::array{"train", "validation", "test"},
                                               [&](const char* usual) { return filesOfSplit(files, usual).empty(); });
    return isUnsplit && split == "train" ? files : filesOfSplit(files, split);
}

} // namespace

std::vector<std::string> filesBelow(const fs::path& folder) {
    FileNames files;
    std::size_t count = 0;
    std::error_code error, ignored;
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
         !error && entry != end(entry); entry.increment(error)) {
        if (++count > DataLimits::files)
            throw InputError(folder.string(), " holds more than the limit of ", DataLimits::files,
                             " files. Choose the test set's own file or folder.");
        if (entry->path().filename().string().starts_with('.'))
            entry.disable_recursion_pending();
        else if (entry->is_regular_file(ignored))
            files.push_back(entry->path().lexically_relative(folder));
    }
    return files;
}

FileChoice chooseFiles(const FileCollection& collection, const std::string& part) {
    const auto& name = collection.name;
    const auto colon = std::min(part.find(':'), part.size());
    const auto first = part.substr(0, colon), rest = part.substr(std::min(colon + 1, part.size()));
    if (std::ranges::count(collection.files, first) > 0)
        return {{first}, rest};
    auto files = filesWhere(collection.files, couldBeData);
    std::ranges::sort(files);
    if (files.empty())
        throw InputError(name,
                         " holds no data file. Choose a test set's file, or a folder or an archive that has one.");
    // Archives often wrap their files in a folder.
    if (const auto named = filesWhere(files, [&](const auto& file) { return file.ends_with('/' + first); });
        named.size() == 1)
        return {named, rest};
    if (first.find_first_of("*?[") != std::string::npos)
        if (const auto matching = filesMatching(files, first); !matching.empty())
            return {matching, rest};

    const auto config = rest.empty() ? "" : first, split = rest.empty() ? first : rest;
    const bool hasCard = std::ranges::count(collection.files, datasetCardName) > 0;
    const auto configs = hasCard ? readDatasetConfigs(name, collection.readCard()) : std::vector<DatasetConfig>();
    FileNames chosen;
    if (split.find_first_of("*?[]()|\\") == std::string::npos)
        chosen = configs.empty() ? filesByConvention(files, config, split)
                                 : filesOfCard(collection, files, configs, config, split);
    if (chosen.empty())
        throw InputError(name, " has no split or file '", excerpt(part), "'. Its files are ", listSome(files),
                         ". Choose one: ", name, ':', files.front());
    if ((configs.empty() || split.empty()) && !areOneTable(chosen))
        throw InputError(name, part.empty() ? "" : ':' + part, " holds ", listSome(chosen), ". After a colon, choose ",
                         part.empty() ? "a split such as 'test', " : "", "a pattern with *, or a file: ", name, ':',
                         chosen.front());
    requireAllShards(collection, chosen);
    return {chosen};
}

std::string listSome(const std::vector<std::string>& names) {
    constexpr std::size_t mostShown = 12;
    std::vector<std::string> shown(std::min(names.size(), mostShown));
    std::transform(names.begin(), names.begin() + std::ssize(shown), shown.begin(), excerpt);
    return join(shown, ", ") + (names.size() > mostShown ? concat(" and ", names.size() - mostShown, " more") : "");
}

} // namespace headscope
