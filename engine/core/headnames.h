#pragma once

#include "engine/core/headid.h"

#include <optional>

namespace headscope {

/// Reads what HeadId::name() spells, without a model to check it against.
std::optional<HeadId> headNamed(const std::string& name);

} // namespace headscope
