#pragma once

#include "engine/core/origin.h"
#include "engine/core/slice.h"
#include "engine/study/analysis.h"

#include <ranges>

namespace headscope {

/// All that was done with one model, as a .headscope file holds it.

/// A mask under the user's name for it, or under that of the edit that led to it.
struct NamedMask {
    std::string name;
    HeadMask mask;
    /// May be null.
    std::shared_ptr<const MaskOrigin> origin;

    /// What its figures leave out, where other examples remain.
    TextSet usedTexts() const { return origin ? origin->usedFor(mask) : TextSet(); }
};

/// Where mean or resample ablation was drawn from.
struct SavedReference {
    /// Null once it is closed. A file has it only if it is one of the study's sets.
    WorkspaceHandle set;
    std::filesystem::path file;
    AblationRequest request;
    Ablation ablation;
};

/// What the heatmaps show.
struct ScoringChoice {
    HeadMask mask;
    /// Zero: all examples.
    int sample = 256;
    bool isPerToken = false;
    bool isOnSecondSet = false;
    std::optional<Slice> slice;
};

/// The examples of a pruning run.
struct PruningData {
    WorkspaceHandle calibration;
    /// Null: the engine splits the calibration set.
    WorkspaceHandle evaluation;
    /// As PruneRequest::calibrationExamples.
    int examples = 0;

    /// The open set that the figures come from, or from a part of.
    const WorkspaceHandle& reported() const { return evaluation ? evaluation : calibration; }
    bool operator==(const PruningData&) const = default;
};

struct Study {
    static constexpr std::size_t mostSets = 2;

    /// Workspaces of the same weights. The first may lack data.
    std::vector<WorkspaceHandle> sets;
    Metric metric = Metric::Accuracy;
    DecodingOptions decoding;
    /// The first is the unmasked model.
    std::vector<NamedMask> history{1};
    int currentEdit = 0;
    std::vector<NamedMask> namedMasks;
    std::set<HeadId> locked;
    std::set<HeadId> selection;
    /// The user's own words.
    std::map<HeadId, std::string> notes;
    std::optional<HeadId> currentHead;
    /// Of the first set.
    int currentExample = 0;
    /// These two are unset until the window or a command has made the choice.
    std::optional<ScoringChoice> scoring;
    std::optional<PruningData> pruningData;
    std::vector<SavedReference> references;
    /// The oldest first.
    std::vector<std::shared_ptr<const Analysis>> results;
    /// Why the results may no longer hold: a sentence for each input that has changed since. Empty if none has.
    std::vector<std::string> staleness;

    // What these three return is valid until the results change.
    template <typename Wanted>
    std::vector<const Wanted*> all() const {
        std::vector<const Wanted*> found;
        for (const auto& result : results)
            if (const auto* wanted = as<Wanted>(*result))
                found.push_back(wanted);
        return found;
    }
    /// Null if there is none.
    template <typename Wanted>
    const Wanted* latest() const {
        const auto found = all<Wanted>();
        return found.empty() ? nullptr : found.back();
    }
    /// The latest complete answer, or else the latest partial one, or null.
    template <typename Wanted>
    const Wanted* find(const Wanted& question) const {
        return static_cast<const Wanted*>(answerTo(question));
    }

    /// In the place of those that it replaces.
    void put(const std::shared_ptr<Analysis>& result);
    /// Whether all of its sets are among the study's.
    bool hasSetsOf(const Analysis& analysis) const;

    /// Makes the mask the current one, as a new last edit unless the history has it.
    void goTo(NamedMask edit);
    /// Takes another's results and reference sets, and opens on those. The two have the same handle for the same set.
    void absorb(const Study& later);
    /// The edit or named mask that is this mask, or null.
    const NamedMask* editOf(const HeadMask& mask) const;
    /// Null unless it is a mean or resample ablation of this study.
    const SavedReference* referenceOf(const Ablation& ablation) const;
    /// What a mean or a resample draws on.
    TextSet referenceTexts(const Ablation& ablation) const;
    const Analysis* answerTo(const Analysis& question) const;
};

struct StudyRequest {
    std::filesystem::path path;
    /// The new places of models and data files, by the places that the study names.
    std::map<std::filesystem::path, std::filesystem::path> moved;
    /// These two are the machine's, so a study has neither.
    std::string device = "auto";
    std::optional<std::int64_t> cacheBytes;
};

struct MissingInput {
    std::filesystem::path path;
    bool isFolder = false;
};

struct OpenedStudy {
    /// If this is set, nothing was opened. Ask again with its new place.
    std::optional<MissingInput> missing;
    Study study;
};

struct SaveRequest {
    enum class Mode {
        Replace,
        /// Adds to the study that the file holds, if there is one.
        Extend
    };

    std::filesystem::path path;
    Study study;
    Mode mode = Mode::Replace;
    /// If set, the save fails where the file has another time, since something else has then written it.
    std::optional<std::filesystem::file_time_type> replaces;
    /// A folder of inputs that will not last. The file names their copies beside it instead.
    std::filesystem::path temporaryInputs;
};

} // namespace headscope
