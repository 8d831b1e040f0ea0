#include "engine/api/session.h"

#include "engine/analyses/catalogue.h"
#include "engine/data/dataset.h"
#include "engine/export/exporter.h"
#include "engine/hub/checkpoint.h"
#include "engine/jobs/jobrunner.h"
#include "engine/model/families/families.h"
#include "engine/model/runtime/devices.h"
#include "engine/model/runtime/runtime.h"
#include "engine/model/runtime/threads.h"
#include "engine/study/context.h"
#include "engine/study/studyfile.h"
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

} // namespace

struct Session::Threads {
    explicit Threads(Pace pace)
        : engine(pace == Pace::Interactive ? JobRunner::Priority::Background : JobRunner::Priority::Normal) {}

    /// First, so that it outlasts all work.
    std::shared_ptr<void> borrowedRuntime;
    JobRunner engine;
    JobRunner loader;
    /// After the engine, on which an export waits, so that it stops first.
    JobRunner writer;
    /// Its own, so that a preview does not wait for a download.
    JobRunner reader;
};

Session::Session(const SessionOptions& options)
    : m_pace(options.pace), m_ranks(options.ranks), m_threads(std::make_unique<Threads>(options.pace)) {
    if (options.isGuest)
        m_threads->borrowedRuntime = borrowRuntime();
    else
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
    return submitWhole(m_threads->reader, "data", std::move(listener),
                       [options = std::move(options), task](const auto& cancellation, const auto& progress) {
                           return previewDataset(options, task, {cancellation, progress});
                       });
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

Cancellation Session::start(std::unique_ptr<Job> job, std::function<void(const Ending&)> ended) {
    return m_threads->engine.submit(std::move(job), "", std::move(ended));
}

Cancellation Session::run(const Analysis& question, Companions companions,
                          Listener<std::shared_ptr<Analysis>> listener) {
    const auto ended = listener.ended;
    return start(std::make_unique<Context>(question, m_pace, std::move(listener), std::move(companions)), ended);
}

Cancellation Session::exportCheckpoint(WorkspaceHandle workspace, ExportRequest request,
                                       Listener<ExportReport> listener) {
    auto work = [workspace = std::move(workspace), request = std::move(request), &engine = m_threads->engine,
                 pace = m_pace](const auto& cancellation, const auto& progress) {
        return headscope::exportCheckpoint(workspace, request, {engine, pace, cancellation, progress});
    };
    return submitWhole(m_threads->writer, "", std::move(listener), std::move(work));
}

Cancellation Session::trainFromScratch(ScratchRequest request, Listener<ScratchUpdate> listener) {
    const auto ended = listener.ended;
    return start(createScratchJob(std::move(request), m_pace, m_ranks, std::move(listener)), ended);
}

Cancellation Session::openStudy(StudyRequest request, Listener<OpenedStudy> listener) {
    auto work = [request = std::move(request), pace = m_pace](const auto& cancellation, const auto& progress) {
        return readStudy(request, {catalogue(), pace, cancellation, progress});
    };
    return submitWhole(m_threads->loader, "open", std::move(listener), std::move(work));
}

Cancellation Session::previewSave(SaveRequest request, Listener<Study> listener) {
    auto work = [request = std::move(request), pace = m_pace](const auto& cancellation, const auto& progress) {
        return studyToWrite(request, {catalogue(), pace, cancellation, progress});
    };
    return submitWhole(m_threads->writer, "", std::move(listener), std::move(work));
}

Cancellation Session::saveStudy(SaveRequest request, Listener<std::filesystem::path> listener) {
    auto work = [request = std::move(request), pace = m_pace](const auto& cancellation, const auto& progress) {
        writeStudy(request, {catalogue(), pace, cancellation, progress});
        return request.path;
    };
    return submitWhole(m_threads->writer, "", std::move(listener), std::move(work));
}

} // namespace headscope
