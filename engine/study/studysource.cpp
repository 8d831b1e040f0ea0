#include "engine/study/studysource.h"

#include "engine/core/dataaddress.h"
#include "engine/core/strings.h"
#include "engine/io/textfile.h"
#include "engine/study/attachmentreader.h"
#include "engine/task/workspace.h"
#include "engine/weights/checksummedfile.h"

namespace headscope {
namespace {

TensorIndex indexOfStudy(const fs::path& path, const File& file) {
    try {
        if (auto tensors = indexSafetensors(file.pinnedPath()); tensors.contains(studyTextName))
            return tensors;
    } catch (const InputError&) {
        throw InputError(path.string(), " is not a Headscope study, or was cut short. Copy it again.");
    }
    throw InputError(path.string(), " holds tensors, but no study. Open a model by its folder.");
}

nlohmann::json parsed(const StoredTensor& stored) {
    std::string text(stored.bytes, ' ');
    stored.read(text.data());
    return nlohmann::json::parse(text, nullptr, false);
}

int knownVersionOf(const Archive& root) {
    std::string format, writer;
    int version = 0;
    root("format", format)("version", version)("written_by", writer);
    root.require(format == studyFormat && version > 0, "name the format and its version");
    if (version > studyVersion)
        throw InputError(root.context().file.string(), " is a study of version ", version, ", written by ",
                         excerpt(writer), ". This Headscope reads version ", studyVersion, ". Update Headscope.");
    return version;
}

/// Version 1 read text that is not UTF-8 as Windows-1252, and scored any file as it stood.
void keepVersion1Reading(DataOptions& data) {
    data.isTakenAsIs = true;
    auto files = data.references;
    files.push_back(data.path);
    for (const auto& file : files) {
        try {
            if (data.encoding.empty() && fs::is_regular_file(file))
                readText(file, {});
        } catch (const EncodingError&) {
            data.windows1252Files.push_back(file);
        }
    }
}

bool isThere(const fs::path& path) {
    std::error_code unreadable;
    return fs::exists(DataAddress(path).file, unreadable);
}

} // namespace

static void transfer(const Archive& archive, StudyInputs::Set& set) {
    archive("open", set.request)("sha256", set.fingerprint);
}

void transfer(const Archive& archive, StudyInputs& inputs) {
    archive("sets", inputs.sets)("model_files", inputs.model)("heads", inputs.layout);
    archive.require(!inputs.sets.empty() && inputs.sets.size() <= Study::mostSets, "have one set or two");
}

StudySource::StudySource(const StudyRequest& request, const Catalogue& catalogue)
    : m_request(request), m_file(request.path, File::Mode::Read), m_tensors(indexOfStudy(request.path, m_file)),
      m_json(parsed(m_tensors.at(studyTextName))), m_context{.isReading = true,
                                                             .file = request.path,
                                                             .catalogue = catalogue} {
    const Archive root(m_json, m_context);
    const bool hasChecksum = verifyChecksum(request.path, m_tensors, "Open a copy of the study.");
    root.require(m_json.is_object(), "be JSON");
    m_context.version = knownVersionOf(root);
    root.require(hasChecksum || !root.isAtLeast(2), "have a checksum");
    root("folder", m_savedFolder);
    m_context.locate = [this](const fs::path& saved) { return locate(saved); };
    root("inputs", m_inputs);
    for (auto& set : m_inputs.sets)
        if (!root.isAtLeast(2))
            keepVersion1Reading(set.request.data);
}

fs::path StudySource::locate(const fs::path& saved) {
    if (saved.is_relative() && DataAddress(saved).isOnHub())
        return saved;
    if (const auto moved = m_request.moved.find(saved); moved != m_request.moved.end()) {
        // The user points at the file, and not at its sheet or split.
        const auto part = saved.string().rfind(moved->second.filename().string() + ':');
        const auto path =
            part == std::string::npos ? moved->second : moved->second.parent_path() / saved.string().substr(part);
        m_savedPaths[path] = saved;
        return path;
    }
    const auto folder = fs::absolute(m_request.path).parent_path();
    // A study that was copied with its inputs uses the copies.
    std::vector places{(folder / saved.lexically_relative(m_savedFolder)).lexically_normal(), saved};
    for (const auto& [from, to] : m_request.moved)
        places.push_back((to.parent_path() / saved.lexically_relative(from.parent_path())).lexically_normal());
    places.push_back(folder / saved.filename());
    const auto found = std::ranges::find_if(places, isThere);
    return found == places.end() ? saved : *found;
}

std::optional<MissingInput> StudySource::firstMissing(const std::vector<fs::path>& paths, bool areFolders) const {
    for (const auto& path : paths)
        if (path.is_absolute() && !isThere(path))
            return MissingInput{m_savedPaths.contains(path) ? m_savedPaths.at(path) : path, areFolders};
    return std::nullopt;
}

std::optional<MissingInput> StudySource::missingData(const StudyInputs::Set& set) const {
    return firstMissing(set.request.data.paths(), false);
}

std::optional<MissingInput> StudySource::missingModel() const {
    const auto& request = m_inputs.sets.front().request;
    return firstMissing({request.model, request.modelOptions.base, request.modelOptions.tokenizer}, true);
}

Study StudySource::read(const std::vector<WorkspaceHandle>& sets, const std::vector<Ablation>& known,
                        const Cancellation& cancellation) {
    const auto& first = *sets.front();
    if (first.info().layout.heads() != m_inputs.layout.heads())
        throw InputError(m_request.path.string(), " is a study of another model than ", first.info().folder.string(),
                         ", which has other heads. Put its own model there, or move this one away to be asked for it.");
    std::vector<std::string> changes;
    if (!isSameModel(m_inputs.model, fingerprintOfModel(first, cancellation)))
        changes.emplace_back("The model has changed.");
    for (std::size_t index = 0; index < sets.size(); ++index) {
        const auto& info = sets[index]->info();
        if (!m_inputs.sets[index].request.data.path.empty() &&
            fingerprintOfData(info) != m_inputs.sets[index].fingerprint) {
            m_context.changedSets.insert(sets[index]);
            changes.push_back(concat("The examples of ", info.request.data.path.filename().string(), " have changed."));
        }
    }

    const Archive root(m_json, m_context);
    AttachmentReader attachments(root, m_tensors, first.model(), known, cancellation);
    m_context.sets = sets;
    m_context.isStale = !changes.empty();
    m_context.layout = &m_inputs.layout;
    m_context.attachments = &attachments;
    Study study{sets};
    transfer(root, study);
    for (auto& change : changes)
        if (std::ranges::count(study.staleness, change) == 0)
            study.staleness.push_back(std::move(change));
    return study;
}

} // namespace headscope
