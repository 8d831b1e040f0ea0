#pragma once

#include "app/cli/arguments.h"
#include "app/cli/messages.h"
#include "app/cli/optionrules.h"
#include "app/cli/progressline.h"
#include "app/cli/studyentries.h"
#include "engine/api/session.h"

#include <future>

namespace headscope::cli {

/// Runs a session's requests to completion, showing progress on standard error and cancelling on Ctrl-C.
class Engine {
public:
    enum class Labels {
        /// Each set is tried on a sample as it opens, to warn of labels that seem misread.
        Review,
        /// The command's own work does that.
        LeaveToCommand
    };

    explicit Engine(const Arguments& arguments, Labels labels = Labels::Review);

    /// Opens the model and the data that the arguments name, prints the notes, and checks that --csv can be written.
    WorkspaceHandle open(const Arguments& arguments, bool triesManyMasks = false);
    /// Opens --study with its model and sets. Throws InputError if one is missing, or has changed.
    Study openStudy(const Arguments& arguments);
    /// Another set for the same weights.
    WorkspaceHandle openData(const WorkspaceHandle& first, const DataRequest& request);
    /// --eval-data; null without it.
    WorkspaceHandle openSecond(const Arguments& arguments, const WorkspaceHandle& first);
    /// The same, but null too if it is the first set again.
    WorkspaceHandle openHeldOut(const Arguments& arguments, const WorkspaceHandle& first);
    /// --off with its ablation, for which this may run the reference set.
    HeadMask mask(const Arguments& arguments, const WorkspaceHandle& workspace);
    /// The texts that the last mask's mean or resample ablation drew on.
    const TextSet& referenceTexts() const { return m_referenceTexts; }
    /// Throws InputError, before any long work, if that set cannot be measured so.
    void requireMetric(const WorkspaceHandle& workspace, Metric metric);
    /// Says first how long they will take, and keeps to --resume. The request must name its metrics.
    std::vector<Trial> runTrials(
        const Arguments& arguments, const WorkspaceHandle& workspace, TrialsRequest request,
        const std::function<void(const Trial&)>& onTrial = [](const Trial&) {});
    /// The same with a mask for each of these heads. What is done joins the study, also after Ctrl-C.
    std::vector<Trial> runSweep(const Arguments& arguments, const WorkspaceHandle& workspace,
                                const TrialsRequest& request, Experiment experiment, const std::vector<HeadId>& heads);
    /// Where --study is given, saves what `fill` adds, and returns whether it did. After a failure the command goes on.
    bool addToStudy(const std::function<void(Study&)>& fill);
    /// Saves a study of its own, even after Ctrl-C. Throws what went wrong.
    void saveStudy(const SaveRequest& request);

    /// Calls a Session method, and returns its last result or throws its error. One that a study holds joins it.
    template <typename Result, typename Method, typename... Parameters>
    Result run(Method method, const Parameters&... parameters) {
        Result result{};
        follow<Result>([&result](Result latest) { result = std::move(latest); }, method, parameters...);
        if constexpr (requires(Study & study) { addEntry(study, parameters..., result); })
            addToStudy([&](Study& study) { addEntry(study, parameters..., result); });
        return result;
    }

    /// The same, but hands over each result as it comes, on an engine thread.
    template <typename Result, typename Method, typename... Parameters>
    void follow(std::function<void(Result)> onResult, Method method, Parameters... parameters) {
        const auto ending = std::make_shared<std::promise<Ending>>();
        auto future = ending->get_future();
        const Listener<Result> listener{std::move(onResult), [this](const Progress& progress) { show(progress); },
                                        [ending](const Ending& how) { ending->set_value(how); }};
        wait(future, (m_session.*method)(std::move(parameters)..., listener));
    }

    /// Prints a note from within follow(), over the line of progress.
    void note(const std::string& text);
    /// Of the last call.
    double seconds() const { return m_seconds; }

private:
    using Clock = std::chrono::steady_clock;

    void reviewLabels(const WorkspaceHandle& set);
    void checkStudy(const WorkspaceHandle& set);
    void show(const Progress& progress);
    void wait(std::future<Ending>& future, const Cancellation& cancellation);

    Session m_session;
    ProgressLine m_progress;
    /// Holds the sets and the choices that every addition shares. Without --study it has no path.
    SaveRequest m_study;
    Labels m_labels;
    TextSet m_referenceTexts;
    bool m_heedsInterrupt = true;
    double m_seconds = 0;
};

} // namespace headscope::cli
