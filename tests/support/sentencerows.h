#pragma once

#include "engine/analyses/sentences/sentencetable.h"

/// Tables made without a model.
namespace headscope::test {

inline std::shared_ptr<WorkspaceInfo> translationsOf(const std::vector<std::string>& sources) {
    auto info = std::make_shared<WorkspaceInfo>();
    info->task = translation();
    for (const auto& source : sources)
        info->examples.push_back(
            {.text = source, .references = {"reference"}, .line = static_cast<int>(info->examples.size()) + 2});
    return info;
}

inline SentenceRow translatedRow(int index, double damage, const std::string& before, const std::string& after) {
    return {index, {before, 50}, {after, 50 - damage}, damage, before == after ? Flip::None : Flip::Unjudged};
}

} // namespace headscope::test
