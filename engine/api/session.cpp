#include "engine/api/session.h"

#include "engine/analyses/attention/inspectionjob.h"
#include "engine/analyses/dynamics/dynamicsjob.h"
#include "engine/analyses/gates/gatesjob.h"
#include "engine/analyses/roles/rolesjob.h"
#include "engine/analyses/sentences/sentencejob.h"
#include "engine/analyses/speed/speedjob.h"
#include "engine/data/dataset.h"
#include "engine/export/exporter.h"
#include "engine/hub/checkpoint.h"
#include "engine/jobs/jobrunner.h"
#include "engine/model/families/families.h"
#include "engine/model/footprint.h"
#include "engine/model/runtime/devices.h"
#include "engine/model/runtime/runtime.h"
#include "engine/model/runtime/threads.h"
#include "engine/probe/referencejob.h"
#include "engine/probe/scorejob.h"
#include "engine/probe/trialsjob.h"
#include "engine/prune/prunejob.h"
#include "engine/study/studyfile.h"
#include "engine/task/evaluationjob.h"
#include "engine/task/workspace.h"
#include "engine/train/scratchjob.h"

namespace headscope {
namespace {

/// Runs `work(cancellation, progress)` in one step and publishes what it returns.
template <typename Result, typename Work>
Cancellation submitWhole(JobRunner& runner, const std::string& channel, Listener<Result> listener, Work work) {
    auto ended = [report = listener.ended](const Ending& ending) {
        releaseWorkerThreads();
        report(ending);
    };
    auto job = std::make_unique<SingleStepJob>(
        [listener = std::move(listener), work = std::move(work)](const Cancellation& cancellation) {
            listener.result(work(cancellation, listener.progress));
        });
    return runner.submit(std::move(job), channel, std::move(ended));
}

/// Runs the job that `create` makes. It cancels an earlier one of that kind on the same workspace.
template <typename Create, typename Request, typename Result>
Cancellation submitJob(JobRunner& runner, std::string_view kind, Create create, WorkspaceHandle workspace,
                       Request request, Listener<Result> listener) {
    auto channel = concat(kind, '@', workspace.get());
    auto ended = listener.ended;
    return runner.submit(create(std::move(workspace), std::move(request), std::move(listener)), std::move(channel),
                         std::move(ended));
}

} // namespace

struct Session::Threads {
    explicit Threads(Pace pace)
        : engine(pace == Pace::Interactive ? JobRunner::Priority::Background : JobRunner::Priority::Normal) {}

    JobRunner engine;
    JobRunner loader;
    /// After the engine, on which an export waits, so that it stops first.
    JobRunner writer;
    /// Its own, so that a preview does not wait for a download.
    JobRunner reader;
};

const WorkspaceInfo& infoOf(const WorkspaceHandle& workspace) {
    return workspace->info();
}

bool haveSameWeights(const WorkspaceHandle& first, const WorkspaceHandle& second) {
    return first->model()->output.weight.isSameAs(second->model()->output.weight);
}

Footprint footprintOf(const WorkspaceHandle& workspace, const HeadMask& mask, int length) {
    return footprintOf(*workspace->model(), mask, length);
}

Session::Session(const SessionOptions& options)
    : m_pace(options.pace), m_ranks(options.ranks), m_threads(std::make_unique<Threads>(options.pace)) {
    configureRuntime(options.threads);
}

Session::~Session() = default;

Cancellation Session::open(OpenRequest request, Listener<WorkspaceHandle> listener) {
    auto work = [request = std::move(request), pace = m_pace, ranks = m_ranks](const auto& cancellation,
                                                                               const auto& progress) {
        return openWorkspace(request, pace, ranks, cancellation, progress);
    };
    return submitWhole(m_threads->loader, "open", std::move(listener), std::move(work));
}

Cancellation Session::reopen(WorkspaceHandle current, OpenRequest request, Listener<WorkspaceHandle> listener) {
    auto work = [current = std::move(current), request = std::move(request), pace = m_pace,
                 ranks = m_ranks](const auto& cancellation, const auto& progress) {
        return current && current->holdsModelOf(request)
                   ? std::make_shared<Workspace>(*current, request, pace, cancellation, progress)
                   : openWorkspace(request, pace, ranks, cancellation, progress);
    };
    return submitWhole(m_threads->loader, "open", std::move(listener), std::move(work));
}

Cancellation Session::openData(WorkspaceHandle workspace, DataRequest request, Listener<WorkspaceHandle> listener) {
    auto work = [workspace = std::move(workspace), request = std::move(request),
                 pace = m_pace](const auto& cancellation, const auto& progress) {
        return std::make_shared<Workspace>(*workspace, request, pace, cancellation, progress);
    };
    return submitWhole(m_threads->loader, "open data", std::move(listener), std::move(work));
}

Cancellation Session::previewData(DataOptions options, Task task, Listener<DataPreview> listener) {
    return submitWhole(
        m_threads->reader, "data", std::move(listener),
        [options = std::move(options), task](const auto&, const auto&) { return previewDataset(options, task); });
}

Cancellation Session::listDevices(Listener<std::vector<ComputeDevice>> listener) {
    return submitWhole(m_threads->reader, "", std::move(listener),
                       [](const auto&, const auto&) { return availableDevices(); });
}

Cancellation Session::previewModel(std::string model, ModelOptions options, Listener<ModelPreview> listener) {
    auto work = [model = std::move(model), options = std::move(options)](const auto& cancellation,
                                                                         const auto& progress) {
        const auto checkpoint = locateCheckpoint({.model = model,
                                                  .needsWeights = false,
                                                  .progress = progress,
                                                  .cancellation = cancellation,
                                                  .options = options,
                                                  .vetConfig = describeCheckpoint});
        const auto architecture = describeCheckpoint(checkpoint);
        const InputEncoder encoder(checkpoint, architecture, {.modelOptions = options});
        return ModelPreview{architecture.family,
                            architecture.task,
                            architecture.labels,
                            architecture.taskPrefixes,
                            encoder.tokenizer().languages(),
                            encoder.maxTokens(),
                            encoder.startToken() ? encoder.spelling(*encoder.startToken()) : "",
                            encoder.tokenizerAddsStartToken()};
    };
    return submitWhole(m_threads->loader, "preview", std::move(listener), std::move(work));
}

Cancellation Session::tokenize(TokenizeRequest request, Listener<Tokenization> listener) {
    auto work = [request = std::move(request)](const Cancellation& cancellation, const ProgressCallback& progress) {
        const auto checkpoint = locateCheckpoint({.model = request.model,
                                                  .needsWeights = false,
                                                  .progress = progress,
                                                  .cancellation = cancellation,
                                                  .options = request.modelOptions});
        const auto tokenizer = loadTokenizer(checkpoint, request.modelOptions);
        EncodeOptions options{Side::Source, request.prefix, request.pair};
        if (request.maxLength > 0)
            options.maxTokens = request.maxLength;
        const auto ids = tokenizer->encode(request.text, options).ids;
        return Tokenization{ids, tokenizer->pieces(ids, Side::Source), checkpoint.notes};
    };
    return submitWhole(m_threads->loader, "tokenize", std::move(listener), std::move(work));
}

Cancellation Session::evaluate(WorkspaceHandle workspace, EvaluationRequest request, Listener<Evaluation> listener) {
    return submitJob(m_threads->engine, "evaluate", createEvaluationJob, std::move(workspace), std::move(request),
                     std::move(listener));
}

Cancellation Session::scoreHeads(WorkspaceHandle workspace, ScoreRequest request, Listener<ScoreMap> listener) {
    const auto kind = scoreName(request.kind);
    return submitJob(m_threads->engine, kind, createScoreJob, std::move(workspace), std::move(request),
                     std::move(listener));
}

Cancellation Session::prepareAblation(WorkspaceHandle workspace, AblationRequest request, Listener<Ablation> listener) {
    return submitJob(m_threads->engine, "reference", createReferenceJob, std::move(workspace), request,
                     std::move(listener));
}

Cancellation Session::runTrials(WorkspaceHandle workspace, TrialsRequest request, Listener<Trial> listener) {
    const auto kind = "trials " + request.name;
    return submitJob(m_threads->engine, kind, createTrialsJob, std::move(workspace), std::move(request),
                     std::move(listener));
}

Cancellation Session::estimateTrials(WorkspaceHandle workspace, TrialsRequest request,
                                     Listener<TimeEstimate> listener) {
    const auto kind = "timing " + request.name;
    return submitJob(m_threads->engine, kind, createTrialsTimer, std::move(workspace), std::move(request),
                     std::move(listener));
}

Cancellation Session::measureSpeed(WorkspaceHandle workspace, SpeedRequest request, Listener<Speed> listener) {
    return submitJob(m_threads->engine, "speed", createSpeedJob, std::move(workspace), std::move(request),
                     std::move(listener));
}

Cancellation Session::findRoles(WorkspaceHandle workspace, RoleRequest request, Listener<RoleReport> listener) {
    return submitJob(m_threads->engine, "roles", createRolesJob, std::move(workspace), std::move(request),
                     std::move(listener));
}

Cancellation Session::compareSentences(WorkspaceHandle workspace, SentenceRequest request,
                                       Listener<SentenceReport> listener) {
    return submitJob(m_threads->engine, "sentences", createSentenceJob, std::move(workspace), std::move(request),
                     std::move(listener));
}

Cancellation Session::inspect(WorkspaceHandle workspace, InspectionRequest request, Listener<Inspection> listener) {
    return submitJob(m_threads->engine, "inspect", createInspectionJob, std::move(workspace), std::move(request),
                     std::move(listener));
}

Cancellation Session::prune(WorkspaceHandle workspace, PruneRequest request, Listener<PruneUpdate> listener) {
    const auto kind = "prune " + request.name;
    return submitJob(m_threads->engine, kind, createPruneJob, std::move(workspace), std::move(request),
                     std::move(listener));
}

Cancellation Session::exportCheckpoint(WorkspaceHandle workspace, ExportRequest request,
                                       Listener<ExportReport> listener) {
    auto work = [workspace = std::move(workspace), request = std::move(request), &engine = m_threads->engine,
                 pace = m_pace](const auto& cancellation, const auto& progress) {
        return headscope::exportCheckpoint(workspace, request, {engine, pace, cancellation, progress});
    };
    return submitWhole(m_threads->writer, "", std::move(listener), std::move(work));
}

Cancellation Session::trainGates(WorkspaceHandle workspace, GatesRequest request, Listener<GatesUpdate> listener) {
    auto ended = listener.ended;
    return m_threads->engine.submit(createGatesJob(std::move(workspace), std::move(request), std::move(listener)), "",
                                    std::move(ended));
}

Cancellation Session::trainFromScratch(ScratchRequest request, Listener<ScratchUpdate> listener) {
    auto ended = listener.ended;
    return m_threads->engine.submit(createScratchJob(std::move(request), m_pace, m_ranks, std::move(listener)), "",
                                    std::move(ended));
}

Cancellation Session::traceDynamics(DynamicsRequest request, Listener<CheckpointCurve> listener) {
    auto ended = listener.ended;
    return m_threads->engine.submit(createDynamicsJob(std::move(request), m_pace, std::move(listener)), "dynamics",
                                    std::move(ended));
}

Cancellation Session::openStudy(StudyRequest request, Listener<OpenedStudy> listener) {
    auto work = [request = std::move(request), pace = m_pace](const auto& cancellation, const auto& progress) {
        return readStudy(request, {pace, cancellation, progress});
    };
    return submitWhole(m_threads->loader, "open", std::move(listener), std::move(work));
}

Cancellation Session::previewSave(SaveRequest request, Listener<Study> listener) {
    auto work = [request = std::move(request), pace = m_pace](const auto& cancellation, const auto& progress) {
        return studyToWrite(request, {pace, cancellation, progress});
    };
    return submitWhole(m_threads->writer, "", std::move(listener), std::move(work));
}

Cancellation Session::saveStudy(SaveRequest request, Listener<std::filesystem::path> listener) {
    auto work = [request = std::move(request), pace = m_pace](const auto& cancellation, const auto& progress) {
        writeStudy(request, {pace, cancellation, progress});
        return request.path;
    };
    return submitWhole(m_threads->writer, "", std::move(listener), std::move(work));
}

} // namespace headscope
