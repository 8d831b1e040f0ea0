#pragma once

#include "engine/analyses/dynamics/dynamicsjob.h"
#include "engine/analyses/prune/pruningcurve.h"
#include "engine/analyses/sentences/sentencetable.h"
#include "engine/core/origin.h"

/// All that was done with one model, as a .headscope file holds it.
namespace headscope {

/// A mask under the user's name for it, or under that of the edit that led to it.
struct NamedMask {
    std::string name;
    HeadMask mask;
    /// May be null.
    std::shared_ptr<const MaskOrigin> origin;
};

/// Where mean or resample ablation was drawn from.
struct SavedReference {
    /// Null if it is neither of the study's sets.
    WorkspaceHandle set;
    std::filesystem::path file;
    AblationRequest request;
    Ablation ablation;
};

/// Against the original model. It may be partial.
struct SavedEvaluation {
    WorkspaceHandle set;
    DecodingOptions decoding;
    Evaluation evaluation;
};

struct SavedScores {
    WorkspaceHandle set;
    std::optional<Slice> slice;
    ScoreMap map;
};

enum class Experiment { HeadOff, SoleSurvivor };

/// One trial for each of some heads.
struct SavedSweep {
    WorkspaceHandle set;
    Experiment experiment = Experiment::HeadOff;
    Metric metric = Metric::Accuracy;
    int sample = 0;
    HeadMask base;
    DecodingOptions decoding;
    std::string sliceKey;
    std::map<HeadId, Evaluation> trials;
    /// The heads that were asked for, as for --heads. Empty: all.
    std::string heads;
};

/// The user's mask comes first, in the request and in the trials.
struct SavedRandomMasks {
    WorkspaceHandle set;
    TrialsRequest request;
    std::vector<Evaluation> trials;
};

struct SavedRoles {
    WorkspaceHandle set;
    std::shared_ptr<const RoleReport> report;
};

/// Only a complete table is kept.
struct SavedSentences {
    WorkspaceHandle set;
    HeadMask mask;
    DecodingOptions decoding;
    SentenceTable table;
};

struct SavedGates {
    GatePlan plan;
    std::vector<GateRun> runs;
};

struct SavedDynamics {
    DynamicsRequest request;
    std::vector<CheckpointCurve> curves;
};

/// A timing, which refitted weights share with the original ones.
struct SavedSpeed {
    /// As it was asked for.
    int length = 0;
    std::set<HeadId> off;
    Speed speed;
};

/// Each list has the oldest first, and a result outdates an earlier one to the same question.
struct Results {
    std::vector<SavedEvaluation> evaluations;
    std::vector<SavedScores> scores;
    std::vector<SavedSweep> sweeps;
    std::vector<SavedRandomMasks> randomMasks;
    std::vector<SavedRoles> roles;
    std::vector<SavedSentences> sentences;
    std::vector<PruningCurve> curves;
    std::vector<SavedSpeed> speeds;
    std::optional<SavedGates> gates;
    std::optional<SavedDynamics> dynamics;

    /// Scores that answer the request, on at least as many examples. These two may be null.
    const ScoreMap* scoresFor(const WorkspaceHandle& set, const ScoreRequest& request) const;
    const SentenceTable* sentencesFor(const WorkspaceHandle& set, const HeadMask& mask, DecodingOptions decoding) const;

    void append(Results later);
    void dropOutdated();
    /// Drops those that need any other set.
    void keepOnly(const std::vector<WorkspaceHandle>& sets);
    /// Those that were measured in a metric.
    bool hasFigures() const;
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
    std::optional<HeadId> currentHead;
    /// Of the first set.
    int currentExample = 0;
    /// Unset in what the command line adds, unless it has scored heads.
    std::optional<ScoringChoice> scoring;
    /// What pruning calibrates on; likewise.
    std::optional<PruningData> pruningData;
    std::vector<SavedReference> references;
    Results results;
    /// Why the results may no longer hold: a sentence for each input that has changed since. Empty if none has.
    std::vector<std::string> staleness;

    /// Makes the mask the current one, as a new last edit unless the history has it.
    void goTo(NamedMask edit);
    /// Takes another's results, its current mask and its choices. The two have the same handle for the same set.
    void absorb(Study later);
    /// Lets go of the refitted weights of each curve's earlier points, which applying one fits again. Those that a
    /// mask of the history has, or a named one, stay.
    void dropSpareWeights();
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
};

} // namespace headscope
