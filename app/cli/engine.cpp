#include "app/cli/engine.h"

#include "app/cli/trialfile.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"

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
bool areNotesSilent = false;

void onInterrupt(int signal) {
    isInterrupted = 1;
    // A second one ends the program at once.
    std::signal(signal, SIG_DFL);
}

/// Another set's own options, and the first set's for the rest. Columns carry over only to a file of the same kind.
DataOptions readLike(const DataOptions& first, const DataOptions& own) {
    DataOptions options{.labels = first.labels, .encoding = first.encoding, .ignoresAnswers = first.ignoresAnswers};
    if (own.path.extension() == first.path.extension())
        options = first;
    options.path = own.path;
    options.references = own.references;
    options.limit = own.limit;
    for (const auto column : {&DataOptions::textColumn, &DataOptions::labelColumn})
        if (!(own.*column).empty())
            options.*column = own.*column;
    return options;
}

/// Before any long work, what would fail only when the set's turn comes.
void checkSuits(const Arguments& arguments, const WorkspaceInfo& info) {
    const auto name = info.request.data.path.string();
    if (arguments.ablation.kind == AblationKind::Patch && !name.empty() && !info.hasCorruptedPrompts())
        throw InputError(name, " has no corrupted prompts to patch from. Use prompt contrasts with a 'corrupted' ",
                         "column, or another kind of ablation.");
    try {
        slicesFor(arguments, info);
    } catch (const InputError& error) {
        throw InputError(name, ": ", error.what());
    }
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

DataRequest secondSetRequest(const Arguments& arguments) {
    for (const auto& [option, values] : arguments.given)
        if (option.starts_with("--eval-") && arguments.evalData.path.empty())
            throw InputError(option, " describes a second test set. Name it (--eval-data).");
    return {readLike(arguments.open.data, arguments.evalData), arguments.evalPrefix.value_or(arguments.open.prefix),
            arguments.evalSourceLanguage, arguments.evalTargetLanguage};
}

Engine::Engine(const Arguments& arguments) : m_session({Pace::Throughput, threadsFor(arguments), arguments.ranks}) {
    std::signal(SIGINT, onInterrupt);
    std::signal(SIGTERM, onInterrupt);
}

WorkspaceHandle Engine::open(const Arguments& arguments, bool triesManyMasks) {
    secondSetRequest(arguments);
    if (arguments.reference.path.empty() && !arguments.reference.references.empty())
        throw InputError("--reference-ref belongs to a reference set. Name it (--reference-data).");
    if (!arguments.reference.path.empty() && !needsReference(arguments.ablation.kind))
        throw InputError("Only --ablation mean and resample draw on --reference-data.");
    if (needsReference(arguments.ablation.kind) && arguments.reference.path.empty() && arguments.open.data.path.empty())
        throw InputError("--ablation ", ablationName(arguments.ablation.kind),
                         " needs a reference set (--reference-data).");
    if (isSameFile(arguments.resume, arguments.csv))
        throw InputError("--resume and --csv name the same file. Give each its own.");
    auto request = arguments.open;
    // Only a masked model reuses streams: those of the baseline, which runs beside it.
    if (!arguments.off && !triesManyMasks)
        request.cacheBytes = 0;
    auto workspace = run<WorkspaceHandle>(&Session::open, request);
    for (const auto& note : infoOf(workspace).notes)
        printNote(note);
    checkSuits(arguments, infoOf(workspace));
    checkOutputFile(arguments.csv, arguments, infoOf(workspace));
    checkOutputFile(arguments.resume, arguments, infoOf(workspace));
    return workspace;
}

WorkspaceHandle Engine::openData(const WorkspaceHandle& first, const DataRequest& request) {
    auto workspace = run<WorkspaceHandle>(&Session::openData, first, request);
    for (const auto& note : infoOf(workspace).notes)
        if (std::ranges::count(infoOf(first).notes, note) == 0 &&
            (!request.data.ignoresAnswers || note.find("dense model") == std::string::npos))
            printNote(request.data.path.filename().string() + ": " + note);
    return workspace;
}

WorkspaceHandle Engine::openSecond(const Arguments& arguments, const WorkspaceHandle& first) {
    if (arguments.evalData.path.empty())
        return nullptr;
    auto second = openData(first, secondSetRequest(arguments));
    checkSuits(arguments, infoOf(second));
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
        options.ignoresAnswers = options.ignoresAnswers || infoOf(workspace).task == Task::Classification;
        reference = openData(workspace, {options, arguments.open.prefix});
    }
    mask.setAblation(run<Ablation>(&Session::prepareAblation, reference, arguments.ablation));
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
                                     TrialsRequest request) {
    std::optional<TrialFile> file;
    if (!arguments.resume.empty())
        file.emplace(arguments, infoOf(workspace), request);
    std::vector<Trial> trials;
    std::vector<int> missing;
    for (auto& mask : std::exchange(request.masks, {})) {
        const auto saved = file ? file->find(mask) : std::nullopt;
        trials.push_back({static_cast<int>(trials.size()), saved.value_or(Evaluation())});
        if (!saved) {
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
        if (file && arguments.ranks->isFirst()) {
            file->add(trial.evaluation);
            file->save();
        }
        trials[missing[trial.index]].evaluation = std::move(trial.evaluation);
    };
    follow<Trial>(keep, &Session::runTrials, workspace, request);
    m_seconds += spent;
    return trials;
}

void Engine::show(const Progress& progress) {
    static const bool isTerminal = isatty(STDERR_FILENO) != 0;
    if (areNotesSilent || Clock::now() - m_lastShown < (isTerminal ? 200ms : 10000ms))
        return;
    m_lastShown = Clock::now();
    const auto line = progress.total > 0
                          ? fmt::format("{}: {}%", progress.activity, 100 * progress.done / progress.total)
                          : progress.activity;
    fmt::print(stderr, "{}", isTerminal ? "\r\x1b[K" + line : line + '\n');
    m_hasOpenLine = isTerminal;
}

void Engine::note(const std::string& text) {
    if (std::exchange(m_hasOpenLine, false))
        fmt::print(stderr, "\r\x1b[K");
    printNote(text);
}

void Engine::wait(std::future<Ending>& future, const Cancellation& cancellation) {
    const auto start = Clock::now();
    while (future.wait_for(50ms) != std::future_status::ready)
        if (isInterrupted != 0)
            cancellation.cancel();
    m_seconds = std::chrono::duration<double>(Clock::now() - start).count();
    if (std::exchange(m_hasOpenLine, false))
        fmt::print(stderr, "\r\x1b[K");

    const auto ending = future.get();
    switch (ending.status) {
    case Ending::Status::Done: return;
    case Ending::Status::Cancelled: throw Cancelled();
    case Ending::Status::BadInput: throw InputError(ending.message);
    case Ending::Status::Failed: throw std::runtime_error(ending.message);
    }
}

void printNote(const std::string& note) {
    if (!areNotesSilent)
        fmt::print(stderr, "note: {}\n", note);
}

void silenceNotes() {
    areNotesSilent = true;
}

std::string durationText(double seconds) {
    if (seconds < 90)
        return fmt::format("{:.0f} s", std::max(1.0, seconds));
    return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

bool isSameFile(const std::filesystem::path& first, const std::filesystem::path& second) {
    const auto resolved = [](const auto& path) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    };
    return !first.empty() && !second.empty() && resolved(first) == resolved(second);
}

void checkOutputFile(const std::filesystem::path& output, const Arguments& arguments, const WorkspaceInfo& info) {
    if (!output.empty())
        requireOutputPath(output, arguments.inputsBeside(info.files));
}

void saveCsv(const Arguments& arguments, const CsvTable& table) {
    if (!arguments.csv.empty() && arguments.ranks->isFirst())
        saveText(arguments.csv, toCsv(table));
}

std::vector<Slice> slicesFor(const Arguments& arguments, const WorkspaceInfo& info) {
    return arguments.sliceKey.empty() ? std::vector<Slice>() : slicesOf(info, arguments.sliceKey);
}

std::vector<HeadId> chosenHeads(const Arguments& arguments, const HeadLayout& layout, const HeadMask& mask) {
    const auto named = HeadMask::parse(arguments.heads, layout);
    std::vector<HeadId> heads;
    std::ranges::set_difference(named.offHeads(), mask.offHeads(), std::back_inserter(heads));
    if (heads.empty())
        throw InputError("--heads names no head that is on.");
    return heads;
}

} // namespace headscope::cli
