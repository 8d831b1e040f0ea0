#pragma once

#include "app/cli/arguments.h"
#include "engine/api/session.h"

#include <future>

namespace headscope::cli {

/// Runs a session's requests to completion, showing progress on standard error and cancelling on Ctrl-C.
class Engine {
public:
    explicit Engine(const Arguments& arguments);

    /// Opens the model and the data that the arguments name, and prints the notes.
    WorkspaceHandle open(const Arguments& arguments);

    /// Calls a Session method, and returns its last result or throws its error.
    template <typename Result, typename Method, typename... Parameters>
    Result run(Method method, Parameters... parameters) {
        Result result{};
        const auto ending = std::make_shared<std::promise<Ending>>();
        auto future = ending->get_future();
        const Listener<Result> listener{[&result](Result latest) { result = std::move(latest); },
                                        [this](const Progress& progress) { show(progress); },
                                        [ending](const Ending& how) { ending->set_value(how); }};
        wait(future, (m_session.*method)(std::move(parameters)..., listener));
        return result;
    }

    /// Of the last run().
    double seconds() const { return m_seconds; }

private:
    using Clock = std::chrono::steady_clock;

    void show(const Progress& progress);
    void wait(std::future<Ending>& future, const Cancellation& cancellation);

    Session m_session;
    Clock::time_point m_lastShown = Clock::now();
    bool m_hasOpenLine = false;
    double m_seconds = 0;
};

void printNote(const std::string& note);
/// Throws InputError if the output file that the arguments name could not be written, or is an input.
void checkOutputFile(const Arguments& arguments, const WorkspaceInfo& info);

} // namespace headscope::cli
