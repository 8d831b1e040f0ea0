#pragma once

#include "engine/export/exporter.h"

namespace headscope {

struct Model;

/// Holds the workspace's data against the reloaded export and the original model, and waits for the figures. The work
/// is a background job of the engine, so clicks overtake it and the original's outcomes are computed only once.
/// The request must name its metrics.
Evaluation measureExport(const std::shared_ptr<Workspace>& workspace, const std::shared_ptr<const Model>& reloaded,
                         const ExportRequest& request, const ExportContext& context);

/// Times the reloaded export in turns with the open model, on the request's batch or one like the data's.
Speed timeExport(const std::shared_ptr<Workspace>& workspace, const Model& reloaded, const ExportRequest& request,
                 const ExportContext& context);

} // namespace headscope
