#include "engine/export/sharedsettings.h"

#include "engine/hub/hub.h"
#include "engine/io/config.h"

#include <nlohmann/json.hpp>

namespace headscope {
namespace {

bool namesLocalFile(const std::string& key, const std::string& value) {
    if (key.ends_with("name_or_path"))
        return !value.empty() && (!isHubId(value) || fs::exists(value));
    const bool isAbsolute = value.starts_with('/') || value.starts_with("~/") || value.find(":\\") == 1;
    const bool isFileKey = key.ends_with("_file") || key.ends_with("_path") || key.ends_with("_dir");
    return isFileKey ? value.find_first_of("/\\") != std::string::npos
                     : isAbsolute && (key == "vocab" || key.ends_with("_spm"));
}

/// Returns whether there were any. Label names are the user's own, whatever they look like.
bool removeLocalSettings(nlohmann::ordered_json& settings) {
    std::vector<std::string> local;
    bool hadAny = false;
    for (auto& [key, value] : settings.items()) {
        if (key == "auto_map" || key == "transformers_weights" ||
            (value.is_string() && namesLocalFile(key, value.get<std::string>())))
            local.push_back(key);
        else if (value.is_object() && key != "label2id")
            hadAny = removeLocalSettings(value) || hadAny;
    }
    for (const auto& key : local)
        settings.erase(key);
    return hadAny || !local.empty();
}

} // namespace

std::string withoutLocalSettings(const std::string& json, const std::string& fileName) {
    auto settings = nlohmann::ordered_json::parse(Config::parse(json, fileName).spelling());
    return settings.is_object() && removeLocalSettings(settings) ? settings.dump(2) + '\n' : json;
}

} // namespace headscope
