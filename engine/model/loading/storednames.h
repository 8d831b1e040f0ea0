#pragma once

#include "engine/model/architecture.h"
#include "engine/weights/tensorstore.h"

namespace headscope {

/// The folder's tensors, without what torch.compile, DDP, FSDP or a trainer's own module has put into their names.
std::map<std::string, StoredTensor> unwrappedTensors(const fs::path& folder, const Architecture& architecture);

} // namespace headscope
