#pragma once

#include "engine/model/variant.h"

/// A head's mean is a constant, so a checkpoint can hold it in the output projection's bias.
namespace headscope {

/// Throws InputError if weights cannot hold the variant's kind of ablation.
void requireExportableAblation(const Variant& variant);
/// What to add to biases, by canonical name. Empty unless heads are replaced by their means.
std::map<std::string, Tensor> biasShifts(const Variant& variant);

} // namespace headscope
