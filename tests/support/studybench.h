#pragma once

#include "engine/study/study.h"
#include "engine/weights/checksummedfile.h"
#include "tests/support/fixture.h"

#include <fstream>
#include <nlohmann/json.hpp>

namespace headscope::test {

inline OpenedStudy openStudy(BlockingSession& engine, const StudyRequest& request) {
    return engine.collect<OpenedStudy>(&Session::openStudy, request).back();
}

inline void saveStudy(BlockingSession& engine, const fs::path& path, const Study& study) {
    engine.collect<fs::path>(&Session::saveStudy, SaveRequest{path, study});
}

inline nlohmann::json jsonOfStudy(const fs::path& path) {
    const auto stored = indexSafetensors(path).at("study.json");
    return nlohmann::json::parse(readFile(path).substr(stored.offset, stored.bytes));
}

/// Writes a study with the tensors of `source`, and other JSON.
inline void rewriteStudy(const fs::path& source, const fs::path& target, const nlohmann::json& json) {
    const auto file = readFile(source);
    std::vector<std::pair<std::string, StoredTensor>> entries;
    std::string body;
    auto tensors = indexSafetensors(source);
    tensors.erase("sha256");
    for (auto [name, tensor] : tensors) {
        const auto bytes = name == "study.json" ? json.dump() : file.substr(tensor.offset, tensor.bytes);
        if (name == "study.json")
            tensor = {.type = "U8", .shape = {std::ssize(bytes)}, .bytes = bytes.size()};
        entries.emplace_back(name, tensor);
        body += bytes;
    }
    writeWithChecksum(target, entries, [&body](const WriteBytes& write) { write(body); });
}

} // namespace headscope::test
