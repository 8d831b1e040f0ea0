#pragma once

#include "engine/core/listener.h"
#include "engine/core/pace.h"
#include "engine/core/ranks.h"
#include "engine/data/previews.h"
#include "engine/export/exportrequest.h"
#include "engine/jobs/job.h"
#include "engine/task/workspacehandle.h"

namespace headscope {

class Analysis;
struct Companions;
struct OpenedStudy;
struct SaveRequest;
struct ScratchRequest;
struct ScratchUpdate;
struct Study;
struct StudyRequest;

struct SessionOptions {
    Pace pace = Pace::Interactive;
    /// For the whole process. Zero: one per core.
    int threads = 0;
    /// With several, every rank must make the same requests, one at a time.
    std::shared_ptr<Ranks> ranks = std::make_shared<Ranks>();
    /// The process is another's, as Python's is. LibTorch is then left as it was found, its threads too, and only one
    /// session may live at a time.
    bool isGuest = false;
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

    /// Publishes copies of the analysis and its parts as they grow, and last of all the whole.
    Cancellation run(const Analysis& question, Companions companions, Listener<std::shared_ptr<Analysis>> listener);
    /// For work on the engine's thread that is no result of its own, such as a reference set or an estimate of time.
    template <typename Input, typename Request, typename Result>
    Cancellation submit(std::unique_ptr<Job> (*create)(Input, Request, Listener<Result>),
                        std::type_identity_t<Input> input, std::type_identity_t<Request> request,
                        std::type_identity_t<Listener<Result>> listener) {
        const auto ended = listener.ended;
        return start(create(std::move(input), std::move(request), std::move(listener)), ended);
    }

    Cancellation exportCheckpoint(WorkspaceHandle workspace, ExportRequest request, Listener<ExportReport> listener);
    /// It saves a checkpoint if it is cancelled.
    Cancellation trainFromScratch(ScratchRequest request, Listener<ScratchUpdate> listener);

    /// Opens the study's model and test sets too. It cancels an unfinished open(), and the other way round.
    Cancellation openStudy(StudyRequest request, Listener<OpenedStudy> listener);
    /// What extending the file would save. It writes nothing, but fails where that would.
    Cancellation previewSave(SaveRequest request, Listener<Study> listener);
    /// Publishes the file's path. Saves run in the order of their requests.
    Cancellation saveStudy(SaveRequest request, Listener<std::filesystem::path> listener);

private:
    struct Threads;

    Cancellation start(std::unique_ptr<Job> job, std::function<void(const Ending&)> ended);
    Pace m_pace;
    std::shared_ptr<Ranks> m_ranks;
    std::unique_ptr<Threads> m_threads;
};

} // namespace headscope
