#pragma once

#include "app/cli/arguments.h"
#include "engine/api/session.h"
#include "engine/study/study.h"

#include <future>

namespace headscope::cli {

/// Runs a session's requests to completion, showing progress on the console and cancelling on its interrupt.
class Engine {
public:
    enum class Labels {
        /// Each set is tried on a sample as it opens, to warn of labels that seem misread.
        Review,
        /// The command's own work does that.
        LeaveToCommand
    };

    explicit Engine(const Arguments& arguments, Labels labels = Labels::Review);

    /// Opens a model and the data, prints the notes, and checks that the outputs can be written.
    WorkspaceHandle open(const OpenRequest& request);
    /// What the options name, with --off still under zero ablation. Streams are cached if masks will share them.
    Subject openSubject(bool triesManyMasks);
    /// Opens --study with its model and sets. Throws InputError if one is missing.
    Study openStudy(std::optional<std::int64_t> cacheBytes = 0);
    /// With --ablation, for which this may run the reference set.
    HeadMask withAblation(const Subject& subject);
    /// The sets and the reference set that are open, without results.
    const Study& study() const { return m_study; }

    /// Answers it in place, as far as that gets, and adds what it has to --study however it ends.
    template <typename Wanted>
    void run(Wanted& analysis) {
        follow(analysis, [&analysis](const Analysis& latest) { analysis = static_cast<const Wanted&>(latest); });
    }
    /// The same, but hands over each copy of its kind as it comes.
    void follow(const Analysis& question, const std::function<void(const Analysis&)>& take);
    /// Whether the last run's results are in --study.
    bool hasAddedToStudy() const { return m_hasAddedToStudy; }
    /// Even after Ctrl-C. Throws what went wrong.
    void saveStudy(const SaveRequest& request);

    /// Calls a Session method, and returns its last result or throws its error.
    template <typename Result, typename Method, typename... Parameters>
    Result call(Method method, const Parameters&... parameters) {
        Result result{};
        listen<Result>([&result](Result latest) { result = std::move(latest); },
                       [&](auto listener) { return (m_session.*method)(parameters..., std::move(listener)); });
        return result;
    }
    /// `submit` hands the listener to session(). `onResult` is called on an engine thread.
    template <typename Result, typename Submit>
    void listen(std::function<void(Result)> onResult, Submit submit) {
        const auto ending = std::make_shared<std::promise<Ending>>();
        auto future = ending->get_future();
        wait(future, submit(Listener<Result>{std::move(onResult),
                                             [this](const Progress& progress) { m_console.show(progress); },
                                             [ending](const Ending& how) { ending->set_value(how); }}));
    }
    Session& session() { return m_session; }

    Console& console() const { return m_console; }
    /// Of the last call or run.
    double seconds() const { return m_seconds; }

private:
    using Clock = std::chrono::steady_clock;

    WorkspaceHandle openData(const WorkspaceHandle& first, const DataRequest& request);
    void noteOn(const WorkspaceInfo& info, const std::string& note, const std::string& prefix);
    void reviewLabels(const WorkspaceHandle& set);
    void addSet(const WorkspaceHandle& set);
    /// Whether the results go to the held study.
    bool isOnHeldSet() const;
    void addToStudy(const Study& results);
    void wait(std::future<Ending>& future, const Cancellation& cancellation);

    const Arguments& m_arguments;
    Console& m_console;
    Session m_session;
    Study m_study;
    Labels m_labels;
    bool m_hasAddedToStudy = false;
    bool m_heedsInterrupt = true;
    double m_seconds = 0;
};

/// Whether they are one file, read in one way.
bool areSameSet(const WorkspaceHandle& first, const WorkspaceHandle& second);
/// The study as it would be if the command had made it.
Study studyOf(Study sets, const Study& results);

} // namespace headscope::cli
