#pragma once

#include "engine/core/tasks/task.h"
#include "engine/hub/checkpoint.h"
#include "engine/model/architecture.h"

namespace headscope {

/// Reads config.json, and an adapter's. Throws InputError for a family, task or option that is not supported.
Architecture describeCheckpoint(const Checkpoint& checkpoint);
/// The base's config, with what training the adapter changed in it.
Config adaptedConfig(const Config& base, const fs::path& adapterFolder, const Architecture& architecture);

/// Reads how sentence-transformers turns the final states into an embedding, from the checkpoint's modules.json.
void addEmbedderSettings(Architecture& architecture, const Checkpoint& checkpoint);

Architecture describeBert(const Config& config, Task task);
Architecture describeRoberta(const Config& config, Task task);
Architecture describeDistilBert(const Config& config, Task task);
Architecture describeModernBert(const Config& config, Task task);
Architecture describeMpnet(const Config& config, Task task);
Architecture describeElectra(const Config& config, Task task);
Architecture describeDeberta(const Config& config, Task task);
Architecture describeT5(const Config& config, Task task);
Architecture describeMarian(const Config& config, Task task);
Architecture describeBart(const Config& config, Task task);
Architecture describeM2m100(const Config& config, Task task);
Architecture describeGpt2(const Config& config, Task task);
Architecture describeLlama(const Config& config, Task task);
Architecture describeQwen2(const Config& config, Task task);
Architecture describeQwen3(const Config& config, Task task);
Architecture describeGemma2(const Config& config, Task task);
Architecture describeGemma3(const Config& config, Task task);
Architecture describeGemma3WithVision(const Config& config, Task task);
Architecture describeGptNeox(const Config& config, Task task);
Architecture describeMistral(const Config& config, Task task);
Architecture describePhi3(const Config& config, Task task);
Architecture describeOlmo2(const Config& config, Task task);

} // namespace headscope
