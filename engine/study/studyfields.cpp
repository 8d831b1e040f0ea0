#include "engine/study/fields.h"
#include "engine/task/workspace.h"

namespace headscope {

// These serve this file alone, but templates find only what shares their arguments' namespace.

static void transfer(const Archive& archive, TextSet& texts) {
    auto& stored = archive.context().texts;
    std::vector<int> parts;
    for (const auto& keys : texts.parts) {
        const auto known = std::ranges::find_if(stored, [&keys](const auto& other) { return *other == *keys; });
        if (parts.emplace_back(known - stored.begin()) == std::ssize(stored))
            stored.push_back(keys);
    }
    archive("texts", parts)("files", texts.files);
    texts.parts.clear();
    for (const int part : parts) {
        archive.require(part >= 0 && part < std::ssize(stored) && stored[part], "point into texts");
        texts.parts.push_back(stored[part]);
    }
}

static void transfer(const Archive& archive, MaskOrigin& origin) {
    archive("heads", origin.heads)("description", origin.description);
    if (archive.isAtLeast(2)) {
        archive("looked_at", origin.lookedAt)("calibrated_on", origin.calibratedOn)("fitted_on", origin.fittedOn);
        archive("headline", origin.headline);
        return;
    }
    // Version 1 knew the files, and not their texts.
    archive("chosen_on", origin.lookedAt.files);
    for (const auto& [key, texts] :
         {std::pair{"calibrated_on", &origin.calibratedOn}, {"fitted_on", &origin.fittedOn}}) {
        archive(key, texts->files.emplace_back());
        std::erase(texts->files, std::filesystem::path());
    }
}

static void transfer(const Archive& archive, NamedMask& named) {
    archive("name", named.name)("mask", named.mask)("origin", named.origin);
}

static void transfer(const Archive& archive, SavedReference& reference) {
    archive("set", reference.set)("file", reference.file)("request", reference.request);
    archive("ablation", reference.ablation);
}

static void transfer(const Archive& archive, ScoringChoice& choice) {
    archive("mask", choice.mask)("sample", choice.sample)("per_token", choice.isPerToken);
    archive("on_second_set", choice.isOnSecondSet)("slice", choice.slice);
    const auto& sets = archive.context().sets;
    archive.require(choice.sample >= 0 && (!choice.isOnSecondSet || sets.size() > 1), "name examples of the study");
    if (archive.isReading() && choice.slice) {
        const auto& set = sets[choice.isOnSecondSet ? 1 : 0];
        if (archive.context().changedSets.contains(set) ||
            choice.slice->examples.back() >= std::ssize(set->info().examples))
            choice.slice.reset();
    }
}

static void readResults(const Archive& archive, const Analysis& unasked, Study& study) {
    const auto read = [&](const Archive& item) {
        const auto result = unasked.clone();
        result->transfer(item);
        if (result->isWorthKeeping())
            study.results.push_back(result);
    };
    if (unasked.kind().isSingle)
        return archive.json().is_null() ? void() : read(archive);
    archive.require(archive.json().is_array(), "be a list");
    for (std::size_t index = 0; index < archive.json().size(); ++index)
        read(archive.item(index));
}

static void writeResults(const Archive& archive, const AnalysisKind& kind, const Study& study) {
    archive.json() = kind.isSingle ? nlohmann::json() : nlohmann::json::array();
    for (const auto& result : study.results)
        if (&result->kind() == &kind && result->isWorthKeeping() && study.hasSetsOf(*result))
            result->clone()->transfer(kind.isSingle ? archive : archive.item(archive.json().size()));
}

/// A kind that came later than the file has no key in it.
static void transferResults(const Archive& archive, Study& study) {
    archive.require(archive.json().is_object(), "be an object");
    archive.context().study = &study;
    auto unknown = archive.isReading() ? archive.json().size() : 0;
    for (const auto& unasked : archive.context().catalogue) {
        const std::string key(unasked->kind().key);
        if (!key.empty() && !archive.isReading()) {
            writeResults(archive.field(key), unasked->kind(), study);
        } else if (!key.empty() && archive.json().contains(key)) {
            readResults(archive.field(key), *unasked, study);
            --unknown;
        }
    }
    // They refer to weights by index, so they could not be saved again as they are.
    if (unknown > 0)
        throw InputError(archive.context().file.string(), " holds results of a later Headscope. Update Headscope.");
}

void transferSet(const Archive& archive, WorkspaceHandle& set, const char* key) {
    archive(key, set);
    archive.require(set != nullptr, "name its test set");
}

void transfer(const Archive& archive, Study& study) {
    auto& texts = archive.context().texts;
    if (archive.isReading() && archive.isAtLeast(2))
        archive("texts", texts);
    archive("metric", study.metric)("decoding", study.decoding)("stale", study.staleness);
    archive("history", study.history)("current_edit", study.currentEdit)("named_masks", study.namedMasks);
    archive("locked", study.locked)("selection", study.selection);
    if (archive.mayHave("notes"))
        archive("notes", study.notes);
    archive("current_head", study.currentHead)("current_example", study.currentExample);
    archive("scoring", study.scoring)("pruning_data", study.pruningData)("references", study.references);
    archive.require(study.currentEdit >= 0 && study.currentEdit < std::ssize(study.history) &&
                        study.history.front().mask.isEmpty(),
                    "have a history from the unmasked model to the current edit");
    transferResults(archive.field("results"), study);
    if (!archive.isReading())
        archive("texts", texts);
}

void transfer(const Archive& archive, PruningData& data) {
    transferSet(archive, data.calibration, "calibration_set");
    archive("evaluation_set", data.evaluation)("calibration_size", data.examples);
}

} // namespace headscope
