#pragma once

#include "engine/api/session.h"
#include "engine/core/errors.h"
#include "engine/core/headscores.h"
#include "engine/core/inspection.h"
#include "engine/io/config.h"

#include <QTemporaryDir>

namespace headscope::test {

fs::path fixtureFolder();

/// A tiny checkpoint with its test set and Transformers' answers.
struct Fixture {
    explicit Fixture(const QString& family);

    /// Rows for a data-driven test, in the column "family".
    static void addFamilies();
    static void addFamiliesAndAdapters();
    /// Each arrangement of stacks and task once, for slow tests of code that names no family.
    static void addOneOfEachShape();
    static void addTranslators();
    static void addCausalModels();
    /// Those whose heads can be cut out.
    static void addSeparableFamilies();
    static void addSeparableFamiliesAndAdapters();

    /// Names of "enc" heads, turned into "dec" where the model has only a decoder.
    std::string heads(const std::string& names) const;

    OpenRequest request;
    Config expected;
    DecodingOptions decoding;
};

/// A temporary folder.
class Scratch {
public:
    fs::path path(const std::string& name = {}) const { return fs::path(m_folder.path().toStdString()) / name; }
    fs::path write(const std::string& name, const std::string& contents) const;
    fs::path copyModel(const std::string& family) const;
    /// Merges the JSON object `changes` into a file's.
    static void patchJson(const fs::path& file, const std::string& changes);

private:
    QTemporaryDir m_folder;
};

/// Writes contrasts.tsv, for the fixture gpt2.
fs::path contrastFile(const Scratch& scratch);

std::vector<std::string> texts(const Config& list);
std::vector<double> numbers(const Config& list);

/// The message of the InputError that `action` throws.
template <typename Action>
QString refusalOf(Action action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "(no error)";
}

/// Runs the event loop until the flag is up.
void waitFor(const std::atomic<bool>& flag);

/// A session whose calls wait. Bad input is thrown as InputError, any other failure as std::runtime_error.
class BlockingSession {
public:
    explicit BlockingSession(Pace pace = Pace::Throughput) : session({pace}) {}

    /// Everything that a method of the session, or the job that a function makes, has published.
    template <typename Result, typename Method, typename... Parameters>
    std::vector<Result> collect(Method method, Parameters... parameters) {
        std::vector<Result> results;
        Ending ending;
        std::atomic<bool> hasEnded = false;
        const auto finish = [&](const Ending& how) {
            ending = how;
            hasEnded = true;
        };
        progress.clear();
        const Listener<Result> listener{[&](Result result) { results.push_back(std::move(result)); },
                                        [this](const Progress& step) { progress.push_back(step); }, finish};
        if constexpr (std::is_member_function_pointer_v<Method>)
            (session.*method)(std::move(parameters)..., listener);
        else
            session.submit(method, std::move(parameters)..., listener);
        waitFor(hasEnded);
        if (ending.status == Ending::Status::BadInput)
            throw InputError(ending.message);
        if (ending.status != Ending::Status::Done)
            throw std::runtime_error(ending.message);
        return results;
    }

    WorkspaceHandle open(const OpenRequest& request) {
        return collect<WorkspaceHandle>(&Session::open, request).back();
    }
    Evaluation evaluate(const WorkspaceHandle& workspace, const std::string& off, const DecodingOptions& decoding = {});
    ScoreMap score(const WorkspaceHandle& workspace, ScoreKind kind, const std::string& off);
    Inspection inspect(const WorkspaceHandle& workspace, const Example& example, const std::string& off);
    ExportReport exportTo(const WorkspaceHandle& workspace, const std::string& off, const fs::path& folder);

    /// Of the latest request.
    std::vector<Progress> progress;
    Session session;
};

HeadMask maskOf(const WorkspaceHandle& workspace, const std::string& off);

} // namespace headscope::test
