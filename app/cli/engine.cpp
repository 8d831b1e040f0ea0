#include "app/cli/engine.h"

#include "app/cli/trialfile.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>
#include <csignal>
#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>
#include <utility>

namespace headscope::cli {
namespace {

using namespace std::chrono_literals;

volatile std::sig_atomic_t isInterrupted = 0;

void onInterrupt(int signal) {
    isInterrupted = 1;
    // What reads the output may have been ended by the same signal.
    std::signal(SIGPIPE, SIG_IGN);
    // A second one ends the program at once. A closing terminal sends two by itself.
    if (signal != SIGHUP)
        std::signal(signal, SIG_DFL);
}

void printNoteOn(const WorkspaceInfo& info, const std::string& note, const std::string& prefix) {
    (note == info.oneClassWarning ? printWarning : printNote)(prefix + note);
}

/// One file named twice is one file.
bool readsTheSame(const OpenRequest& first, OpenRequest second) {
    if (isSameFile(first.data.path, second.data.path))
        second.data.path = first.data.path;
    return first.data == second.data && first.prefix == second.prefix && first.modelOptions == second.modelOptions;
}

/// Ranks on one machine divide its cores, unless the launcher has bound each to fewer.
int threadsFor(const Arguments& arguments) {
    cpu_set_t allowed;
    if (arguments.threads > 0 || arguments.ranks->localCount() == 1 ||
        sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return arguments.threads;
    return std::clamp(static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)) / arguments.ranks->localCount(), 1,
                      CPU_COUNT(&allowed));
}

} // namespace

Engine::Engine(const Arguments& arguments, Labels labels)
    : m_session({Pace::Throughput, threadsFor(arguments), arguments.ranks}), m_labels(labels) {
    std::signal(SIGINT, onInterrupt);
    std::signal(SIGTERM, onInterrupt);
    // Under nohup it stays ignored.
    if (std::signal(SIGHUP, onInterrupt) == SIG_IGN)
        std::signal(SIGHUP, SIG_IGN);
}

WorkspaceHandle Engine::open(const Arguments& arguments, bool triesManyMasks) {
    checkOptionsAgree(arguments);
    auto request = arguments.open;
    // Only a masked model reuses streams: those of the baseline, which runs beside it.
    if (!arguments.off && !triesManyMasks)
        request.cacheBytes = 0;
    auto workspace = run<WorkspaceHandle>(&Session::open, request);
    for (const auto& note : infoOf(workspace).notes)
        printNoteOn(infoOf(workspace), note, "");
    checkSuits(arguments, infoOf(workspace));
    checkOutputFile(arguments.csv, arguments, infoOf(workspace));
    if (!arguments.resume.empty())
        requireOutputPath(arguments.resume, arguments.inputsBeside(infoOf(workspace).files));
    if (!arguments.study.empty() && arguments.ranks->isFirst()) {
        requireOutputPath(arguments.study, arguments.inputsBeside(infoOf(workspace).files));
        const auto metrics = arguments.metrics.empty() ? infoOf(workspace).usualMetrics() : arguments.metrics;
        m_study = {
            arguments.study, {.metric = metrics.front(), .decoding = arguments.decoding}, SaveRequest::Mode::Extend};
        checkStudy(workspace);
    }
    reviewLabels(workspace);
    return workspace;
}

Study Engine::openStudy(const Arguments& arguments) {
    auto opened = run<OpenedStudy>(&Session::openStudy, StudyRequest{arguments.study, {}, arguments.open.device, 0});
    if (opened.missing)
        throw InputError(arguments.study.string(), " needs ", opened.missing->path.string(),
                         ". Put it there, or beside the study.");
    if (!opened.study.staleness.empty())
        throw InputError(arguments.study.string(), " is stale. ", join(opened.study.staleness, " "),
                         " Recompute it in the window.");
    return std::move(opened.study);
}

void Engine::reviewLabels(const WorkspaceHandle& set) {
    constexpr int fewestExamples = 128, examplesPerLabel = 10;
    const auto& info = infoOf(set);
    if (m_labels != Labels::Review || !info.task->classifies || !info.hasAnswers || info.examples.empty())
        return;
    const int examples = std::max(fewestExamples, examplesPerLabel * static_cast<int>(info.labels.size()));
    std::string warning;
    follow<Evaluation>([&warning](const Evaluation& original) { warning = original.labelWarning; }, &Session::evaluate,
                       set, EvaluationRequest{.metrics = {Metric::Accuracy}, .examples = examples});
    printWarning(warning);
}

/// Before any long work, that the study can take this set's results.
void Engine::checkStudy(const WorkspaceHandle& set) {
    if (m_study.path.empty())
        return;
    m_study.study.sets.push_back(set);
    run<Study>(&Session::previewSave, m_study);
}

bool Engine::addToStudy(const std::function<void(Study&)>& fill) {
    if (m_study.path.empty())
        return false;
    auto request = m_study;
    fill(request.study);
    return writeOutput("The results were not added to the study. ", [&] { saveStudy(request); });
}

void Engine::saveStudy(const SaveRequest& request) {
    const double seconds = m_seconds;
    m_heedsInterrupt = false;
    const auto restore = [this, seconds](void*) {
        m_heedsInterrupt = true;
        m_seconds = seconds;
    };
    const std::unique_ptr<void, decltype(restore)> afterwards(this, restore);
    run<std::filesystem::path>(&Session::saveStudy, request);
}

WorkspaceHandle Engine::openData(const WorkspaceHandle& first, const DataRequest& request) {
    auto workspace = run<WorkspaceHandle>(&Session::openData, first, request);
    for (const auto& note : infoOf(workspace).notes)
        if (std::ranges::count(infoOf(first).notes, note) == 0 &&
            (!request.data.ignoresAnswers || note.find("dense model") == std::string::npos))
            printNoteOn(infoOf(workspace), note, request.data.path.filename().string() + ": ");
    reviewLabels(workspace);
    return workspace;
}

WorkspaceHandle Engine::openSecond(const Arguments& arguments, const WorkspaceHandle& first) {
    if (arguments.evalData.path.empty())
        return nullptr;
    auto second = openData(first, secondSetRequest(arguments));
    checkSuits(arguments, infoOf(second));
    if (!readsTheSame(infoOf(first).request, infoOf(second).request))
        checkStudy(second);
    return second;
}

WorkspaceHandle Engine::openHeldOut(const Arguments& arguments, const WorkspaceHandle& first) {
    auto second = openSecond(arguments, first);
    return second && readsTheSame(infoOf(first).request, infoOf(second).request) ? nullptr : second;
}

HeadMask Engine::mask(const Arguments& arguments, const WorkspaceHandle& workspace) {
    auto mask = HeadMask::parse(arguments.off.value_or(""), infoOf(workspace).layout);
    auto reference = workspace;
    if (!arguments.reference.path.empty()) {
        auto options = readLike(arguments.open.data, arguments.reference);
        // Labels play no part in a head's output.
        options.ignoresAnswers = options.ignoresAnswers || infoOf(workspace).task->classifies;
        reference = openData(workspace, {options, arguments.open.prefix});
    }
    mask.setAblation(run<Ablation>(&Session::prepareAblation, reference, arguments.ablation));
    if (needsReference(arguments.ablation.kind)) {
        m_study.study.references = {{reference == workspace ? workspace : nullptr, infoOf(reference).request.data.path,
                                     arguments.ablation, mask.ablation()}};
        m_referenceTexts = textsOf(infoOf(reference));
    }
    return mask;
}

void Engine::requireMetric(const WorkspaceHandle& workspace, Metric metric) {
    try {
        run<TimeEstimate>(&Session::estimateTrials, workspace, TrialsRequest{.metrics = {metric}});
    } catch (const InputError& error) {
        throw InputError(infoOf(workspace).request.data.path.string(), ": ", error.what());
    }
}

std::vector<Trial> Engine::runTrials(const Arguments& arguments, const WorkspaceHandle& workspace,
                                     TrialsRequest request, const std::function<void(const Trial&)>& onTrial) {
    std::optional<TrialFile> file;
    if (!arguments.resume.empty())
        file.emplace(arguments, infoOf(workspace), request);
    std::vector<Trial> trials;
    std::vector<int> missing;
    for (auto& mask : std::exchange(request.masks, {})) {
        const auto saved = file ? file->find(mask) : std::nullopt;
        trials.push_back({static_cast<int>(trials.size()), saved.value_or(Evaluation())});
        if (saved) {
            onTrial(trials.back());
        } else {
            missing.push_back(trials.back().index);
            request.masks.push_back(std::move(mask));
        }
    }
    if (file)
        printNote(fmt::format("{} has {} of these {} masks.", arguments.resume.string(), trials.size() - missing.size(),
                              trials.size()));
    const auto estimate = run<TimeEstimate>(&Session::estimateTrials, workspace, request);
    // The estimate's work is kept, so its time counts.
    const double spent = m_seconds;
    if (!missing.empty())
        printNote(fmt::format("{}: {} to measure, about {}.", request.name,
                              missing.size() == 1 ? "1 mask" : concat(missing.size(), " masks"),
                              durationText(estimate.seconds)));
    const auto keep = [&](Trial trial) {
        if (file && arguments.ranks->isFirst() &&
            !writeOutput("The run cannot be resumed from here on. ", [&] { file->add(trial.evaluation); }))
            file.reset();
        trials[missing[trial.index]].evaluation = std::move(trial.evaluation);
        onTrial(trials[missing[trial.index]]);
    };
    follow<Trial>(keep, &Session::runTrials, workspace, request);
    m_seconds += spent;
    return trials;
}

std::vector<Trial> Engine::runSweep(const Arguments& arguments, const WorkspaceHandle& workspace,
                                    const TrialsRequest& request, Experiment experiment,
                                    const std::vector<HeadId>& heads) {
    SavedSweep sweep{workspace,
                     experiment,
                     request.metrics.front(),
                     request.examples,
                     request.baseline,
                     request.decoding,
                     request.slices.empty() ? "" : arguments.sliceKey};
    if (arguments.given.contains("--heads"))
        sweep.heads = arguments.heads;
    const auto save = [&] {
        if (!sweep.trials.empty())
            addToStudy([&sweep](Study& study) { addEntry(study, sweep); });
    };
    try {
        auto trials = runTrials(arguments, workspace, request,
                                [&](const Trial& trial) { sweep.trials[heads[trial.index]] = trial.evaluation; });
        save();
        return trials;
    } catch (const std::exception&) {
        save();
        throw;
    }
}

void Engine::show(const Progress& progress) {
    if (!areNotesSilent())
        m_progress.show(progress);
}

void Engine::note(const std::string& text) {
    m_progress.clear();
    printNote(text);
}

void Engine::wait(std::future<Ending>& future, const Cancellation& cancellation) {
    const auto start = Clock::now();
    while (future.wait_for(50ms) != std::future_status::ready)
        if (isInterrupted != 0 && m_heedsInterrupt)
            cancellation.cancel();
    m_seconds = std::chrono::duration<double>(Clock::now() - start).count();
    m_progress.clear();

    const auto ending = future.get();
    switch (ending.status) {
    case Ending::Status::Done: return;
    case Ending::Status::Cancelled: throw Cancelled();
    case Ending::Status::BadInput: throw InputError(ending.message);
    case Ending::Status::Failed: throw std::runtime_error(ending.message);
    }
}

} // namespace headscope::cli
