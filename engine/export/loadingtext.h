#pragma once

#include "engine/export/modelcard.h"

/// What a model card says of its format.
namespace headscope {

std::string describeFormat(const CardFacts& facts);
/// The whole section, with code that runs once the folder's path is filled in.
std::string describeLoading(const CardFacts& facts);
/// Its first code, for an export in this folder.
std::string loadingCode(const CardFacts& facts, const std::filesystem::path& folder);

} // namespace headscope
