#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/listener.h"
#include "engine/core/requests.h"

namespace headscope {

struct Model;

/// Writes a checkpoint that stock Transformers loads: the source's files, with the output weights of the heads that
/// are off set to zero. It is written beside the target, reloaded and compared with the masked model, and only then
/// takes its name. Nothing is overwritten, and a failure leaves nothing behind.
ExportReport exportCompatible(const std::shared_ptr<const Model>& model, const ExportRequest& request,
                              const Cancellation& cancellation, const ProgressCallback& progress);

} // namespace headscope
