#pragma once

#include "engine/io/checkpoint.h"

namespace headscope {

/// Whether the text has the form "name" or "owner/name".
bool isHubId(const std::string& text);

/// The model's snapshot in the Hugging Face cache, brought up to date. Where the Hub cannot be reached or refuses,
/// a cached copy serves. An interrupted download resumes.
fs::path fetchFromHub(const CheckpointRequest& request);

} // namespace headscope
