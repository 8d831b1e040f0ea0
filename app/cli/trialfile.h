#pragma once

#include "app/cli/arguments.h"
#include "engine/study/context.h"
#include "engine/study/jsonfigures.h"

namespace headscope::cli {

/// The file of --resume: finished trials, under a description of all that decided their figures.
/// Entries of other descriptions stay as they are.
class TrialFile : public TrialLog {
public:
    /// Throws InputError if the file exists and is something else.
    TrialFile(const Arguments& arguments, const WorkspaceInfo& info, const TrialsRequest& request);

    /// Only the figures that commands report.
    std::optional<Evaluation> find(const HeadMask& mask) const override;
    /// To the file too. After a failure the run goes on without it.
    void add(const Evaluation& evaluation) override;

private:
    void adopt(const std::string& text);

    Console& m_console;
    std::filesystem::path m_path;
    HeadLayout m_layout;
    std::vector<Metric> m_metrics;
    OrderedJson m_description;
    OrderedJson m_json;
    std::size_t m_entry = 0;
    bool m_isWritten;
};

} // namespace headscope::cli
