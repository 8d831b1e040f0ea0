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

static void transfer(const Archive& archive, Results& results) {
    archive("evaluations", results.evaluations)("scores", results.scores)("sweeps", results.sweeps);
    archive("random_masks", results.randomMasks)("roles", results.roles)("sentences", results.sentences);
    archive("curves", results.curves)("speeds", results.speeds)("gates", results.gates)("dynamics", results.dynamics);
    std::erase_if(results.sentences, [](const SavedSentences& saved) { return saved.table.size() == 0; });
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
    archive("current_head", study.currentHead)("current_example", study.currentExample);
    archive("scoring", study.scoring)("pruning_data", study.pruningData)("references", study.references);
    archive("results", study.results);
    if (!archive.isReading())
        archive("texts", texts);
    archive.require(study.currentEdit >= 0 && study.currentEdit < std::ssize(study.history) &&
                        study.history.front().mask.isEmpty(),
                    "have a history from the unmasked model to the current edit");
}

} // namespace headscope
