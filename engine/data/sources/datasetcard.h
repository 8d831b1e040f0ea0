#pragma once

#include <map>
#include <string>
#include <vector>

namespace headscope {

struct DatasetConfig {
    std::string name;
    bool isDefault = false;
    /// Within which the patterns hold.
    std::string folder;
    /// Patterns of files, by split. Empty where the files' names tell.
    std::map<std::string, std::vector<std::string>> splits;
};

/// The `configs` in the front matter of a data set's README.md, if it has any.
std::vector<DatasetConfig> readDatasetConfigs(const std::string& owner, const std::string& card);

} // namespace headscope
