#include "app/cli/engine.h"

#include "app/cli/trialfile.h"
#include "engine/probe/referencejob.h"
#include "engine/study/context.h"
#include "engine/study/fingerprint.h"
#include "engine/task/evaluationjob.h"

#include <sched.h>
#include <unistd.h>

namespace headscope::cli {
namespace {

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

bool areSameSet(const WorkspaceHandle& first, const WorkspaceHandle& second) {
    const auto& one = infoOf(first).request;
    auto other = infoOf(second).request;
    if (isSameFile(one.data.path, other.data.path))
        other.data.path = one.data.path;
    return one.data == other.data && one.prefix == other.prefix && one.modelOptions == other.modelOptions;
}

Study studyOf(Study sets, const Study& results) {
    sets.absorb(results);
    // The window measures its first set.
    if (sets.pruningData && sets.pruningData->evaluation)
        sets.sets = {sets.pruningData->evaluation, sets.pruningData->calibration};
    return sets;
}

Engine::Engine(const Arguments& arguments, Labels labels)
    : m_arguments(arguments), m_console(*arguments.console),
      m_session({Pace::Throughput, threadsFor(arguments), arguments.ranks, arguments.isGuest}), m_labels(labels) {
    m_console.catchInterrupts();
}

void Engine::noteOn(const WorkspaceInfo& info, const std::string& note, const std::string& prefix) {
    note == info.oneClassWarning ? m_console.warn(prefix + note) : m_console.note(prefix + note);
}

WorkspaceHandle Engine::open(const OpenRequest& request) {
    auto workspace = m_arguments.held ? m_arguments.held->whole.sets.front() : nullptr;
    if (!m_arguments.usesHeldSet || (request.precision && request.precision != infoOf(workspace).precision))
        workspace = call<WorkspaceHandle>(&Session::reopen, workspace, request);
    for (const auto& note : infoOf(workspace).notes)
        noteOn(infoOf(workspace), note, "");
    m_arguments.checkOutputs(infoOf(workspace).files);
    m_arguments.checkOutputs(infoOf(workspace).dataFiles);
    return workspace;
}

Subject Engine::openSubject(bool triesManyMasks) {
    auto request = m_arguments.open;
    if (needsReference(m_arguments.ablation.kind) && m_arguments.reference.path.empty() && request.data.path.empty())
        throw InputError("--ablation ", ablationName(m_arguments.ablation.kind),
                         " needs a reference set (--reference-data).");
    if (!m_arguments.study.empty() && request.data.path.empty())
        throw InputError("--study keeps results by their test set. Name one (--data).");
    // Only a masked model reuses streams: those of the baseline, which runs beside it.
    if (!m_arguments.off && !triesManyMasks)
        request.cacheBytes = 0;
    Subject subject{open(request), {}, m_arguments.decoding};
    subject.mask = HeadMask::parse(m_arguments.off.value_or(""), subject.info().layout);
    m_study.metric = subject.info().usualMetrics().front();
    addSet(subject.set);
    reviewLabels(subject.set);
    if (!m_arguments.second.data.path.empty()) {
        subject.second = openData(subject.set, m_arguments.secondSet());
        if (!areSameSet(subject.set, subject.second))
            addSet(subject.second);
    }
    return subject;
}

/// Checks before any long work that it suits the ablation, and that the study can take its results.
void Engine::addSet(const WorkspaceHandle& set) {
    if (const auto& path = infoOf(set).request.data.path;
        m_arguments.ablation.kind == AblationKind::Patch && !path.empty() && !infoOf(set).hasCorruptedPrompts())
        throw InputError(path.string(), " has no corrupted prompts to patch from. Use prompt contrasts with a "
                                        "'corrupted' column, or another kind of ablation.");
    m_study.sets.push_back(set);
    if (isOnHeldSet() && m_arguments.held->whole.sets.size() == Study::mostSets &&
        std::ranges::count(m_arguments.held->whole.sets, set) == 0)
        throw InputError("A study holds ", Study::mostSets,
                         " test sets, and this one has its second. Open another study for ",
                         infoOf(set).request.data.path.string(), ".");
    if (!m_arguments.study.empty() && m_arguments.ranks->isFirst())
        call<Study>(&Session::previewSave, SaveRequest{m_arguments.study, m_study, SaveRequest::Mode::Extend});
}

Study Engine::openStudy(std::optional<std::int64_t> cacheBytes) {
    if (m_arguments.held)
        return m_arguments.held->whole;
    auto opened = call<OpenedStudy>(&Session::openStudy,
                                    StudyRequest{m_arguments.study, {}, m_arguments.open.device, cacheBytes});
    if (opened.missing)
        throw InputError(m_arguments.study.string(), " needs ", opened.missing->path.string(),
                         ". Put it there, or beside the study.");
    return std::move(opened.study);
}

void Engine::reviewLabels(const WorkspaceHandle& set) {
    constexpr int fewestExamples = 128, examplesPerLabel = 10;
    const auto& info = infoOf(set);
    if (m_labels != Labels::Review || !info.task->hasLabels || !info.hasAnswers || info.examples.empty())
        return;
    const EvaluationRequest request{
        .metrics = {Metric::Accuracy},
        .examples = std::max(fewestExamples, examplesPerLabel * static_cast<int>(info.labels.size()))};
    std::string warning;
    listen<Evaluation>(
        [&warning](const Evaluation& original) { warning = original.labelWarning; },
        [&](auto listener) { return m_session.submit(createEvaluationJob, set, request, std::move(listener)); });
    m_console.warn(warning);
}

WorkspaceHandle Engine::openData(const WorkspaceHandle& first, const DataRequest& request) {
    auto workspace = call<WorkspaceHandle>(&Session::openData, first, request);
    // Earlier results belong to the held one, which serves as long as its file has the same examples.
    if (const auto held = isOnHeldSet() ? m_arguments.held->whole.sets.back() : first;
        held != first && areSameSet(held, workspace) &&
        fingerprintOfData(infoOf(held)) == fingerprintOfData(infoOf(workspace)))
        workspace = held;
    m_arguments.checkOutputs(infoOf(workspace).dataFiles);
    for (const auto& note : infoOf(workspace).notes)
        if (std::ranges::count(infoOf(first).notes, note) == 0 &&
            (!request.data.ignoresAnswers || note.find("dense model") == std::string::npos))
            noteOn(infoOf(workspace), note, request.data.path.filename().string() + ": ");
    reviewLabels(workspace);
    return workspace;
}

HeadMask Engine::withAblation(const Subject& subject) {
    auto reference = subject.set;
    if (!m_arguments.reference.path.empty()) {
        auto options = readLike(m_arguments.open.data, m_arguments.reference);
        // Labels play no part in a head's output.
        options.ignoresAnswers = options.ignoresAnswers || subject.info().task->hasLabels;
        reference = openData(subject.set, {options, m_arguments.open.prefix});
    }
    auto mask = subject.mask;
    listen<Ablation>([&mask](const Ablation& ablation) { mask.setAblation(ablation); },
                     [&](auto listener) {
                         return m_session.submit(createReferenceJob, reference, m_arguments.ablation,
                                                 std::move(listener));
                     });
    if (needsReference(m_arguments.ablation.kind))
        m_study.references = {{reference, infoOf(reference).request.data.path, m_arguments.ablation, mask.ablation()}};
    return mask;
}

void Engine::follow(const Analysis& question, const std::function<void(const Analysis&)>& take) {
    Companions companions{[this](const std::string& text) { m_console.note(text); }};
    if (!m_arguments.resume.empty())
        companions.openTrialLog = [this](const auto& info, const auto& request) {
            return std::make_unique<TrialFile>(m_arguments, info, request);
        };
    Study published;
    const auto keep = [&](const std::shared_ptr<Analysis>& result) {
        if (&result->kind() == &question.kind())
            take(*result);
        if ((!m_arguments.study.empty() || isOnHeldSet()) && !result->kind().key.empty() && result->isWorthKeeping())
            published.put(result);
    };
    try {
        listen<std::shared_ptr<Analysis>>(
            keep, [&](auto listener) { return m_session.run(question, companions, std::move(listener)); });
    } catch (const std::exception&) {
        // A study has room for one of these, and may hold a finished one.
        std::erase_if(published.results, [](const auto& result) { return result->kind().isSingle; });
        addToStudy(published);
        throw;
    }
    addToStudy(published);
}

bool Engine::isOnHeldSet() const {
    return m_arguments.held && !m_study.sets.empty() && m_study.sets.front() == m_arguments.held->whole.sets.front();
}

void Engine::addToStudy(const Study& results) {
    if (isOnHeldSet()) {
        auto& held = *m_arguments.held;
        held.whole.sets.resize(std::max(held.whole.sets.size(), m_study.sets.size()), m_study.sets.back());
        held.latest = studyOf(m_study, results);
        held.whole.absorb(held.latest);
        return;
    }
    m_hasAddedToStudy = !results.results.empty() && m_arguments.ranks->isFirst() &&
                        m_console.writeOutput("The results were not added to the study. ", [&] {
                            saveStudy({m_arguments.study, studyOf(m_study, results), SaveRequest::Mode::Extend});
                        });
}

void Engine::saveStudy(const SaveRequest& request) {
    const double seconds = m_seconds;
    m_heedsInterrupt = false;
    const auto restore = [this, seconds](void*) {
        m_heedsInterrupt = true;
        m_seconds = seconds;
    };
    const std::unique_ptr<void, decltype(restore)> afterwards(this, restore);
    call<std::filesystem::path>(&Session::saveStudy, request);
}

void Engine::wait(std::future<Ending>& future, const Cancellation& cancellation) {
    const auto start = Clock::now();
    while (future.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready)
        if (m_console.isInterrupted() && m_heedsInterrupt)
            cancellation.cancel();
    m_seconds = std::chrono::duration<double>(Clock::now() - start).count();
    m_console.clearProgress();

    future.get().requireDone();
}

} // namespace headscope::cli
