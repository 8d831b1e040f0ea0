#pragma once

#include "engine/core/decoding.h"
#include "engine/core/openrequest.h"
#include "engine/core/ranks.h"

namespace headscope::cli {

/// The options that several commands share.
struct Arguments {
    OpenRequest open;
    std::optional<std::string> off;
    AblationRequest ablation{AblationKind::Zero};
    /// Only paths. Empty: the test set.
    DataOptions reference;
    /// The second test set: only paths, the limit, and columns that differ from the first one's.
    DataOptions evalData;
    std::optional<std::string> evalPrefix;
    std::string evalSourceLanguage;
    std::string evalTargetLanguage;
    DecodingOptions decoding;
    int threads = 0;
    bool json = false;
    std::shared_ptr<Ranks> ranks = std::make_shared<Ranks>();

    std::string text;
    std::optional<std::string> pair;
    std::vector<Metric> metrics;
    /// The heads to work on, spelt as for --off.
    std::string heads = "*.*.*";
    std::string sliceKey;
    std::filesystem::path csv;
    std::filesystem::path resume;
    std::filesystem::path study;
    /// A seeded sample of so many examples. Zero: all.
    int sample = 0;
    /// Every option on the command line, with its values as typed.
    std::map<std::string, std::vector<std::string>> given;

    /// `files`, then all data files.
    std::vector<std::filesystem::path> inputsBeside(std::vector<std::filesystem::path> files) const {
        for (const auto* data : {&open.data, &evalData, &reference}) {
            if (!data->path.empty())
                files.push_back(data->path);
            files.insert(files.end(), data->references.begin(), data->references.end());
        }
        return files;
    }
};

} // namespace headscope::cli
