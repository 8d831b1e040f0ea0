#pragma once

#include "app/cli/arguments.h"
#include "engine/api/session.h"
#include "engine/core/csv.h"

#include <future>

namespace headscope::cli {

/// Runs a session's requests to completion, showing progress on standard error and cancelling on Ctrl-C.
class Engine {
public:
    explicit Engine(const Arguments& arguments);

    /// Opens the model and the data that the arguments name, prints the notes, and checks that --csv can be written.
    WorkspaceHandle open(const Arguments& arguments, bool triesManyMasks = false);
    /// --eval-data; null without it.
    WorkspaceHandle openSecond(const Arguments& arguments, const WorkspaceHandle& first);
    /// The same, but null too if it is the first set again.
    WorkspaceHandle openHeldOut(const Arguments& arguments, const WorkspaceHandle& first);
    /// --off with its ablation, for which this may run the reference set.
    HeadMask mask(const Arguments& arguments, const WorkspaceHandle& workspace);
    /// Throws InputError, before any long work, if that set cannot be measured so.
    void requireMetric(const WorkspaceHandle& workspace, Metric metric);
    /// Says first how long they will take, and keeps to --resume. The request must name its metrics.
    std::vector<Trial> runTrials(const Arguments& arguments, const WorkspaceHandle& workspace, TrialsRequest request);

    /// Calls a Session method, and returns its last result or throws its error.
    template <typename Result, typename Method, typename... Parameters>
    Result run(Method method, Parameters... parameters) {
        Result result{};
        follow<Result>([&result](Result latest) { result = std::move(latest); }, method, std::move(parameters)...);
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

    WorkspaceHandle openData(const WorkspaceHandle& first, const DataRequest& request);
    void show(const Progress& progress);
    void wait(std::future<Ending>& future, const Cancellation& cancellation);

    Session m_session;
    Clock::time_point m_lastShown = Clock::now();
    bool m_hasOpenLine = false;
    double m_seconds = 0;
};

void printNote(const std::string& note);
/// And progress, for a rank that is not the first.
void silenceNotes();
/// --eval-data, read as --data is. It has no path without that option. Throws InputError if others need it.
DataRequest secondSetRequest(const Arguments& arguments);
/// As in "40 s" or "12 min".
std::string durationText(double seconds);
/// They need not exist. Empty paths are no file.
bool isSameFile(const std::filesystem::path& first, const std::filesystem::path& second);
/// Throws InputError if `output` could not be written, or is an input. An empty path passes.
void checkOutputFile(const std::filesystem::path& output, const Arguments& arguments, const WorkspaceInfo& info);
/// Where --csv is given.
void saveCsv(const Arguments& arguments, const CsvTable& table);
/// By --slice-by; none without it.
std::vector<Slice> slicesFor(const Arguments& arguments, const WorkspaceInfo& info);
/// Those of --heads that are on. Throws InputError if there are none.
std::vector<HeadId> chosenHeads(const Arguments& arguments, const HeadLayout& layout, const HeadMask& mask);

} // namespace headscope::cli
