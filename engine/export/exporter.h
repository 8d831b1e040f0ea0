#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/listener.h"
#include "engine/core/pace.h"
#include "engine/export/exportrequest.h"

namespace headscope {

class JobRunner;
class Workspace;

struct ExportContext {
    /// Runs the measurement, so it must be another thread than the export's.
    JobRunner& engine;
    Pace pace;
    const Cancellation& cancellation;
    const ProgressCallback& progress;
};

/// Throws InputError if the model cannot be written in that format, whatever its mask.
void requireFormatFits(const Workspace& workspace, const ExportRequest& request);
/// Of the export's folder: to within a few kilobytes, or for a converted format a few percent.
std::int64_t bytesOfExport(const Workspace& workspace, const ExportRequest& request);
/// Throws InputError if memory or the disk is too small for the export. Leaves nothing behind.
void requireRoomToExport(const Workspace& workspace, const ExportRequest& request);

/// The export is written beside the target, reloaded, compared with the masked model, measured if that is asked for,
/// converted, given its card, and only then takes its name. Nothing is overwritten, and a failure leaves nothing
/// behind.
ExportReport exportCheckpoint(const std::shared_ptr<Workspace>& workspace, ExportRequest request,
                              const ExportContext& context);

} // namespace headscope
