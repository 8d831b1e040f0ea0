#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/inspection.h"
#include "engine/core/listener.h"
#include "engine/core/pace.h"
#include "engine/core/ranks.h"
#include "engine/core/tasks/task.h"
#include "engine/core/workspaceinfo.h"
#include "engine/data/previews.h"
#include "engine/export/exportrequest.h"
#include "engine/probe/trials.h"
#include "engine/task/evaluationrequest.h"

namespace headscope {

class Workspace;
// From engine/core: pruning.h, roles.h, sentences.h, speed.h, study.h and training.h.
struct PruneRequest;
struct PruneUpdate;
struct RoleRequest;
struct RoleReport;
struct SentenceRequest;
struct SentenceReport;
struct SpeedRequest;
struct Speed;
struct Footprint;
struct GatesRequest;
struct GatesUpdate;
struct ScratchRequest;
struct ScratchUpdate;
struct DynamicsRequest;
struct CheckpointCurve;
struct Study;
struct StudyRequest;
struct OpenedStudy;
struct SaveRequest;

/// An open model with its test set and caches. It lives while a handle or a job holds it, and belongs to the session
/// that opened it.
using WorkspaceHandle = std::shared_ptr<Workspace>;

/// Safe on any thread.
const WorkspaceInfo& infoOf(const WorkspaceHandle& workspace);
/// Whether changed weights and reference sets of one serve the other too.
bool haveSameWeights(const WorkspaceHandle& first, const WorkspaceHandle& second);
/// For examples of `length` tokens. Reads no file, and is safe on any thread.
Footprint footprintOf(const WorkspaceHandle& workspace, const HeadMask& mask, int length);

struct SessionOptions {
    Pace pace = Pace::Interactive;
    /// For the whole process. Zero: one per core.
    int threads = 0;
    /// With several, every rank must make the same requests, one at a time. They share the work of evaluate(),
    /// scoreHeads(), runTrials(), trainGates() and trainFromScratch().
    std::shared_ptr<Ranks> ranks = std::make_shared<Ranks>();
};

struct TokenizeRequest {
    std::string model;
    std::string text;
    std::optional<std::string> pair;
    std::string prefix;
    ModelOptions modelOptions;
    /// Zero: nothing is cut.
    int maxLength = 0;
};

struct Tokenization {
    std::vector<std::int64_t> ids;
    std::vector<std::string> tokens;
    std::vector<std::string> notes;
};

/// The engine. Every call returns at once, with a means to cancel it, and answers through its listener.
/// A request cancels an unfinished one of its kind on the same workspace (for scores, of the same score); exports and
/// training are never superseded.
class Session {
public:
    explicit Session(const SessionOptions& options = {});
    /// Cancels all requests and waits for their `ended` callbacks.
    ~Session();
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    /// Workspaces that are open stay usable, whether this succeeds or not.
    Cancellation open(OpenRequest request, Listener<WorkspaceHandle> listener);
    /// The same, but it shares the weights of `current` if the request names them again and their files are unchanged.
    Cancellation reopen(WorkspaceHandle current, OpenRequest request, Listener<WorkspaceHandle> listener);
    /// A second workspace, which shares the first one's weights.
    Cancellation openData(WorkspaceHandle workspace, DataRequest request, Listener<WorkspaceHandle> listener);
    Cancellation previewData(DataOptions options, Task task, Listener<DataPreview> listener);
    /// The GPUs, then the CPU. "auto" is the first.
    Cancellation listDevices(Listener<std::vector<ComputeDevice>> listener);
    /// These two need no weights.
    Cancellation previewModel(std::string model, ModelOptions options, Listener<ModelPreview> listener);
    Cancellation tokenize(TokenizeRequest request, Listener<Tokenization> listener);

    /// At the interactive pace these two publish running results before the complete one.
    Cancellation evaluate(WorkspaceHandle workspace, EvaluationRequest request, Listener<Evaluation> listener);
    Cancellation scoreHeads(WorkspaceHandle workspace, ScoreRequest request, Listener<ScoreMap> listener);

    /// Fixes a reference set, drawn from this workspace's data. The result serves every workspace of the same weights.
    Cancellation prepareAblation(WorkspaceHandle workspace, AblationRequest request, Listener<Ablation> listener);
    /// Publishes each mask's figures in turn. What was computed is kept, for evaluate() and for a repeated request.
    Cancellation runTrials(WorkspaceHandle workspace, TrialsRequest request, Listener<Trial> listener);
    /// How long runTrials() would take, from a few seconds of its work.
    Cancellation estimateTrials(WorkspaceHandle workspace, TrialsRequest request, Listener<TimeEstimate> listener);

    Cancellation findRoles(WorkspaceHandle workspace, RoleRequest request, Listener<RoleReport> listener);
    Cancellation compareSentences(WorkspaceHandle workspace, SentenceRequest request,
                                  Listener<SentenceReport> listener);
    Cancellation inspect(WorkspaceHandle workspace, InspectionRequest request, Listener<Inspection> listener);

    /// Calibrates on the workspace's data. The last point that it publishes is the result.
    Cancellation prune(WorkspaceHandle workspace, PruneRequest request, Listener<PruneUpdate> listener);
    /// Publishes each mask's timing at each batch size in turn. Needs no data.
    Cancellation measureSpeed(WorkspaceHandle workspace, SpeedRequest request, Listener<Speed> listener);
    Cancellation exportCheckpoint(WorkspaceHandle workspace, ExportRequest request, Listener<ExportReport> listener);

    /// Trains a copy of the model on the workspace's data. Like the next, it saves a checkpoint if it is cancelled.
    Cancellation trainGates(WorkspaceHandle workspace, GatesRequest request, Listener<GatesUpdate> listener);
    Cancellation trainFromScratch(ScratchRequest request, Listener<ScratchUpdate> listener);
    Cancellation traceDynamics(DynamicsRequest request, Listener<CheckpointCurve> listener);

    /// Opens the study's model and test sets too. It cancels an unfinished open(), and the other way round.
    Cancellation openStudy(StudyRequest request, Listener<OpenedStudy> listener);
    /// What extending the file would save. It writes nothing, but fails where that would.
    Cancellation previewSave(SaveRequest request, Listener<Study> listener);
    /// Publishes the file's path. Saves run in the order of their requests.
    Cancellation saveStudy(SaveRequest request, Listener<std::filesystem::path> listener);

private:
    struct Threads;
    Pace m_pace;
    std::shared_ptr<Ranks> m_ranks;
    std::unique_ptr<Threads> m_threads;
};

} // namespace headscope
