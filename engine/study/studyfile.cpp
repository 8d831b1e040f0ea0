#include "engine/study/studyfile.h"

#include "engine/core/strings.h"
#include "engine/core/version.h"
#include "engine/io/writerturn.h"
#include "engine/study/attachmentwriter.h"
#include "engine/study/studysource.h"
#include "engine/task/workspace.h"

namespace headscope {
namespace {

WorkspaceHandle openBeside(const Workspace& sibling, OpenRequest request, const StudyWork& work) {
    request.device = sibling.info().request.device;
    request.cacheBytes = sibling.info().request.cacheBytes;
    return std::make_shared<Workspace>(sibling, request, work.pace, work.cancellation, work.progress);
}

void replaceFile(const SaveRequest& request, Study study, const StudyWork& work) {
    const auto& path = request.path;
    const auto& first = *study.sets.front();
    StudyInputs inputs{.model = fingerprintOfModel(first, work.cancellation), .layout = first.info().layout};
    for (const auto& set : study.sets) {
        inputs.sets.push_back({set->info().request, fingerprintOfData(set->info())});
        inputs.sets.back().request.precision = set->info().precision;
    }

    nlohmann::json json{
        {"format", studyFormat}, {"version", studyVersion}, {"written_by", "Headscope " + releaseNumber()}};
    ArchiveContext context{.sets = study.sets, .catalogue = work.catalogue};
    const Archive root(json, context);
    AttachmentWriter attachments(root, *first.model());
    context.attachments = &attachments;
    auto folder = fs::absolute(path).parent_path();
    context.locate = [&](const fs::path& input) {
        return input.has_parent_path() && input.parent_path() == request.temporaryInputs ? folder / input.filename()
                                                                                         : input;
    };
    root("folder", folder)("inputs", inputs);
    transfer(root, study);
    attachments.write(path, studyTextName, json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                      work.cancellation, work.progress);
}

/// The options that all of a study's results share.
void requireSameOptions(const fs::path& path, const OpenRequest& saved, const WorkspaceInfo& info) {
    const auto& own = info.request;
    const auto tokenizer = saved.bleuTokenizer.value_or(bleuTokenizerFor(info.examples));
    for (const auto& [option, isSame] : {std::pair{"--seed", saved.seed == own.seed},
                                         {"--max-length", saved.maxLength == own.maxLength},
                                         {"--tokenize", tokenizer == info.bleuTokenizer},
                                         {"--start-token", saved.startToken == own.startToken},
                                         {"--chat or --system", saved.chat == own.chat || info.examples.empty()},
                                         {"--precision", saved.precision == info.precision}})
        if (!isSame)
            throw InputError(path.string(), " was computed with another ", option,
                             ". Give the same, or name a new study.");
}

bool isSameSet(const StudyInputs::Set& saved, const WorkspaceInfo& info) {
    const auto &one = saved.request, &other = info.request;
    return one.prefix == other.prefix && one.data.labels == other.data.labels &&
           (!info.task->hasMessages || (one.data.task == DataTask::Text) == (other.data.task == DataTask::Text)) &&
           one.modelOptions.sourceLanguage == other.modelOptions.sourceLanguage &&
           one.modelOptions.targetLanguage == other.modelOptions.targetLanguage &&
           saved.fingerprint == fingerprintOfData(info);
}

/// The file's sets, under the addition's handles where it has them.
std::vector<WorkspaceHandle> setsFor(const StudySource& source, const SaveRequest& request, const StudyWork& work) {
    const auto& own = request.study.sets;
    std::vector<WorkspaceHandle> sets;
    for (const auto& saved : source.inputs().sets) {
        const auto same = std::ranges::find_if(own, [&](const WorkspaceHandle& set) {
            // Two files may hold the same examples.
            return std::ranges::count(sets, set) == 0 &&
                   (saved.request.data.path.empty() || isSameSet(saved, set->info()));
        });
        if (const auto missing = source.missingData(saved); missing && same == own.end())
            throw InputError(request.path.string(), " needs ", missing->path.string(),
                             " too. Put that file beside the study, or name a new study.");
        sets.push_back(same == own.end() ? openBeside(*own.front(), saved.request, work) : *same);
    }
    return sets;
}

Study extended(const SaveRequest& request, const StudyWork& work) {
    const auto& addition = request.study;
    StudySource source({request.path}, work.catalogue);
    const auto& first = *addition.sets.front();
    if (!isSameModel(source.inputs().model, fingerprintOfModel(first, work.cancellation)))
        throw InputError(request.path.string(), " is a study of another model, or the model has changed since. Name ",
                         "a new study.");
    requireSameOptions(request.path, source.inputs().sets.front().request, first.info());
    std::vector<Ablation> known(addition.references.size());
    std::ranges::transform(addition.references, known.begin(), &SavedReference::ablation);
    auto study = source.read(setsFor(source, request, work), known, work.cancellation);
    if (!study.staleness.empty())
        throw InputError(request.path.string(), " is stale. ", join(study.staleness, " "),
                         " Recompute it in the window, or name a new study.");
    for (const auto& set : addition.sets)
        if (std::ranges::count(study.sets, set) == 0)
            study.sets.push_back(set);
    if (study.sets.size() > Study::mostSets)
        throw InputError(request.path.string(), " would have ", study.sets.size(), " test sets, and a study holds ",
                         Study::mostSets, ". Read its own with the same options, --limit too, or name a new study.");
    study.absorb(addition);
    return study;
}

Study withStored(const SaveRequest& request, const StudyWork& work) {
    return request.mode == SaveRequest::Mode::Extend && fs::exists(request.path) ? extended(request, work)
                                                                                 : request.study;
}

} // namespace

OpenedStudy readStudy(const StudyRequest& request, const StudyWork& work) {
    StudySource source(request, work.catalogue);
    const auto& saved = source.inputs().sets;
    auto missing = source.missingModel();
    for (const auto& set : saved)
        missing = missing ? missing : source.missingData(set);
    if (missing)
        return {missing};

    auto first = saved.front().request;
    first.device = request.device;
    first.cacheBytes = request.cacheBytes;
    std::vector sets{std::make_shared<Workspace>(first, work.pace, work.cancellation, work.progress)};
    if (saved.size() > 1)
        sets.push_back(openBeside(*sets.front(), saved.back().request, work));
    work.progress({"Reading the study"});
    return {.study = source.read(sets, {}, work.cancellation)};
}

Study studyToWrite(const SaveRequest& request, const StudyWork& work) {
    // Also finds out whether the study can be written.
    const WriterTurn turn(request.path, work.cancellation);
    return withStored(request, work);
}

void writeStudy(const SaveRequest& request, const StudyWork& work) {
    const auto& path = request.path;
    work.progress({"Saving the study"});
    // Or the later of two programs would drop what the earlier had added.
    const WriterTurn turn(path, work.cancellation);
    if (fs::exists(path) && request.replaces && fs::last_write_time(path) != *request.replaces)
        throw InputError("Something else has just written ", path.string(), ". Save again to choose what to keep.");
    replaceFile(request, withStored(request, work), work);
}

} // namespace headscope
