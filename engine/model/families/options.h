#pragma once

#include "engine/core/tasks/task.h"
#include "engine/model/architecture.h"

#include <functional>

/// Readers for what many families' configs share.
namespace headscope {

std::optional<Activation> activationNamed(const std::string& name);
Activation readActivation(const Config& value, const std::string& fallback);
/// A number of layers or heads. Bounded, so that a damaged config cannot exhaust memory.
int readCount(const Config& value, int fallback);
int headSizeOf(int width, const Config& headCount, int fallback);

/// A projection to one logit per label, with a bias.
OutputDescription labelOutput(const std::string& hidden, Activation activation, const std::string& projection);
/// Gives an encoder the output for any task but filling masks, and returns whether it has.
bool addEncoderOutput(Architecture& architecture, Task task, OutputDescription classifier);
/// Makes the embedding and the projection to the vocabulary stand in for each other, unless the config unties them.
void tieOutput(Architecture& architecture, const Config& config, bool isTiedByDefault);
/// The output of a model that is a decoder alone: next tokens, a label from the last token, or none.
void addDecoderOutput(Architecture& architecture, const Config& config, Task task, bool isTiedByDefault);

/// From layer_types; for a config that predates it, by `isLocal`.
std::set<int> readLocalLayers(const Config& config, int layers, const std::function<bool(int)>& isLocal);

struct RotarySettings {
    /// Transformers 5's rope_parameters, and Transformers 4's rope_scaling, which goes first. Either may be absent.
    Config parameters;
    Config scaling;
    /// Where neither has one.
    double theta = 10000;
    /// Set in a family that can turn a part of each head only: that part, where the config names none.
    std::optional<double> turnedShare;
};

Rotary readRotary(const Config& config, const RotarySettings& settings, int headSize, int maxTokens);

} // namespace headscope
