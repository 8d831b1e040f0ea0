#pragma once

#include "engine/core/workspaceinfo.h"
#include "engine/export/exportrequest.h"
#include "engine/export/reloadcheck.h"
#include "engine/hub/checkpoint.h"

namespace headscope {

struct CardFacts {
    const ExportRequest& request;
    /// These two are the source's.
    const WorkspaceInfo& info;
    const Checkpoint& checkpoint;
    /// Heads that stay, and whose output weights were zero in the source already.
    HeadMask silent;
    std::int64_t parameters = 0;
    std::int64_t tensorBytes = 0;
    std::int64_t sourceTensorBytes = 0;
    bool widensConfig = false;
    ReloadCheck check;
    /// These three are of the reloaded export.
    std::optional<Evaluation> evaluation;
    std::optional<Speed> speed;
    std::string family;
};

/// An export's README.md, with the Hub's metadata. It names no local path.
std::string spellModelCard(const CardFacts& facts);

} // namespace headscope
