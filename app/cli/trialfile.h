#pragma once

#include "app/cli/commands.h"
#include "engine/core/workspaceinfo.h"
#include "engine/probe/trials.h"

namespace headscope::cli {

/// The file of --resume: finished trials, under a description of all that decided their figures.
/// Entries of other descriptions stay as they are.
class TrialFile {
public:
    /// Throws InputError if the file exists and is something else.
    TrialFile(const Arguments& arguments, const WorkspaceInfo& info, const TrialsRequest& request);

    /// Only the figures that commands report.
    std::optional<Evaluation> find(const HeadMask& mask) const;
    /// To the file too.
    void add(const Evaluation& evaluation);

private:
    void adopt(const std::string& text);

    std::filesystem::path m_path;
    HeadLayout m_layout;
    std::vector<Metric> m_metrics;
    Json m_description;
    Json m_json;
    std::size_t m_entry = 0;
};

} // namespace headscope::cli
