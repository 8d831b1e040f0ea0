#pragma once

#include "engine/core/workspaceinfo.h"
#include "engine/export/exportrequest.h"

namespace headscope {

/// The body of a card's section on quality, in Markdown. `info` is of the source and the data.
std::string describeQuality(const std::optional<Evaluation>& evaluation, const ExportRequest& request,
                            const WorkspaceInfo& info);

} // namespace headscope
