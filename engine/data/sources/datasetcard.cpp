#include "engine/data/sources/datasetcard.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <yaml-cpp/yaml.h>

namespace headscope {
namespace {

std::vector<std::string> oneOrMorePatterns(const YAML::Node& node) {
    return node.IsSequence() ? node.as<std::vector<std::string>>() : std::vector{node.as<std::string>()};
}

DatasetConfig configOfCard(const YAML::Node& node) {
    DatasetConfig config{.name = node["config_name"].as<std::string>(), .folder = node["data_dir"].as<std::string>("")};
    config.isDefault = config.name == "default" || node["default"].as<bool>(false);
    const auto files = node["data_files"];
    if (!files)
        return config;
    if (files.IsMap())
        for (const auto& entry : files)
            config.splits[entry.first.as<std::string>()] = oneOrMorePatterns(entry.second);
    else if (files.IsSequence() && files.size() > 0 && files[0].IsMap())
        for (const auto& entry : files)
            config.splits[entry["split"].as<std::string>()] = oneOrMorePatterns(entry["path"]);
    else
        config.splits["train"] = oneOrMorePatterns(files);
    return config;
}

} // namespace

std::vector<DatasetConfig> readDatasetConfigs(const std::string& owner, const std::string& card) {
    const auto start = card.find("---");
    const auto end = card.find("\n---", start);
    // A byte-order mark or empty lines may come first.
    if (end == std::string::npos || card.find_first_not_of("\xEF\xBB\xBF \r\n") != start ||
        card.find("\nconfigs:") > end)
        return {};
    std::vector<DatasetConfig> configs;
    try {
        // Old cards list bare names here.
        for (const auto& node : YAML::Load(card.substr(start, end - start))["configs"])
            if (node.IsMap())
                configs.push_back(configOfCard(node));
    } catch (const YAML::Exception& error) {
        throw InputError(owner, ": the configs in its README.md cannot be read (", excerpt(error.msg),
                         "). Name a file: ", owner, ":FILE");
    }
    return configs;
}

} // namespace headscope
