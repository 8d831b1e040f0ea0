#include "engine/study/fingerprint.h"

#include "engine/core/errors.h"
#include "engine/hub/checkpoint.h"
#include "engine/io/digest.h"
#include "engine/task/workspace.h"

#include <mutex>

namespace headscope {
namespace {

std::string digestOf(const fs::path& path, const Cancellation& cancellation) {
    Digest digest;
    digest.addFile(path, cancellation);
    return digest.finish();
}

std::string digestAsOf(const fs::path& path, fs::file_time_type time, const Cancellation& cancellation) {
    static std::mutex mutex;
    static std::map<std::pair<fs::path, fs::file_time_type>, std::string> known;
    const std::scoped_lock lock(mutex);
    auto& digest = known[{fs::absolute(path), time}];
    if (std::error_code missing; digest.empty() && fs::last_write_time(path, missing) == time)
        digest = digestOf(path, cancellation);
    return digest;
}

bool isCompanion(const std::string& name) {
    return std::ranges::count(companionFileNames, name) > 0;
}

} // namespace

ModelFingerprint fingerprintOfModel(const Workspace& workspace, const Cancellation& cancellation) {
    const auto& files = workspace.info().files;
    const auto& times = workspace.fileTimes();
    ModelFingerprint digests;
    for (std::size_t index = 0; index < files.size(); ++index) {
        auto name = files[index].filename();
        // An embedder's modules come last, and their files have the names of the model's.
        if (digests.contains(name))
            name = files[index].parent_path().filename() / name;
        digests[name] = times.size() == files.size() ? digestAsOf(files[index], times[index], cancellation) : "";
    }
    return digests;
}

bool isSameModel(const ModelFingerprint& first, const ModelFingerprint& second) {
    const auto isIn = [](const ModelFingerprint& own, const ModelFingerprint& other) {
        return std::ranges::all_of(own, [&other](const auto& file) {
            const auto found = other.find(file.first);
            return found == other.end() ? isCompanion(file.first)
                                        : !file.second.empty() && file.second == found->second;
        });
    };
    return isIn(first, second) && isIn(second, first);
}

std::string fingerprintOfData(const WorkspaceInfo& info) {
    Digest hash;
    // With its length, so that no two lists of texts run together alike.
    const auto addText = [&hash](const std::string& text) { hash.add(std::to_string(text.size()) + ':' + text); };
    for (const auto& example : info.examples) {
        const auto contrast = example.contrast.value_or(Contrast());
        for (const auto& text : {example.text, example.pair.value_or(""), example.label, contrast.right, contrast.wrong,
                                 contrast.corrupted.value_or("")})
            addText(text);
        for (const auto* list : {&example.references, &example.cells}) {
            addText(std::to_string(list->size()));
            for (const auto& text : *list)
                addText(text);
        }
        for (const auto* list : {&example.choices, &example.tags})
            std::ranges::for_each(*list, addText);
        for (const auto* turns : {&example.messages, &example.preamble})
            for (const auto& [role, content] : *turns)
                addText(concat(role, ':', content));
        if (!example.choices.empty())
            addText(concat(example.answer));
        for (const float score : example.scores)
            addText(concat(score));
    }

    return hash.finish();
}

} // namespace headscope
