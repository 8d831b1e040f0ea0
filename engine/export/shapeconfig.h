#pragma once

#include "engine/export/exportshape.h"

#include <nlohmann/json_fwd.hpp>

/// Says in config.json what an export's shape has changed.
namespace headscope {

void stateLayers(nlohmann::ordered_json& config, const Architecture& source, const ExportShape& shape);
/// For a stock shape.
void stateSizes(nlohmann::ordered_json& config, const Architecture& source, const ExportShape& shape);

} // namespace headscope
