#pragma once

#include "engine/study/fields.h"
#include "engine/study/fingerprint.h"
#include "engine/weights/weightformats.h"

namespace headscope {

inline constexpr auto studyFormat = "headscope-study";
/// The tensor of bytes that holds a study's JSON.
inline constexpr auto studyTextName = "study.json";

/// What a study was computed from.
struct StudyInputs {
    struct Set {
        OpenRequest request;
        std::string fingerprint;
    };

    std::vector<Set> sets;
    ModelFingerprint model;
    HeadLayout layout;
};

void transfer(const Archive& archive, StudyInputs& inputs);

/// A study's file, read as far as it can be without its model.
class StudySource {
public:
    /// Throws InputError for anything but a study of a known version.
    StudySource(const StudyRequest& request, const Catalogue& catalogue);
    StudySource(const StudySource&) = delete;
    StudySource& operator=(const StudySource&) = delete;

    /// With their paths as they are on this machine.
    const StudyInputs& inputs() const { return m_inputs; }
    /// The first of a set's files that is nowhere to be found, under the path that the study has for it.
    std::optional<MissingInput> missingData(const StudyInputs::Set& set) const;
    std::optional<MissingInput> missingModel() const;

    /// `sets` are those of inputs(), opened. `known` is as for AttachmentReader.
    Study read(const std::vector<WorkspaceHandle>& sets, const std::vector<Ablation>& known,
               const Cancellation& cancellation);

private:
    fs::path locate(const fs::path& saved);
    std::optional<MissingInput> firstMissing(const std::vector<fs::path>& paths, bool areFolders) const;

    StudyRequest m_request;
    /// Another program may replace the study while its model loads.
    File m_file;
    TensorIndex m_tensors;
    nlohmann::json m_json;
    ArchiveContext m_context;
    /// Where the file was when it was saved.
    fs::path m_savedFolder;
    /// By the places that were found for them.
    std::map<fs::path, fs::path> m_savedPaths;
    StudyInputs m_inputs;
};

} // namespace headscope
