#pragma once

#include "engine/core/errors.h"

#include <utility>
#include <vector>

namespace headscope {

/// The reading of a classifier's outputs that fits the data best. It is offered, and never applied unasked.
struct LabelOffer {
    /// The data's label for each model output, as DataOptions::labels takes them.
    std::vector<std::string> labels;
    double accuracy = 0;
    int examples = 0;
};

/// The data's labels are not the model's.
class LabelMismatch : public InputError {
public:
    LabelMismatch(const std::string& message, LabelOffer offer) : InputError(message), offer(std::move(offer)) {}

    LabelOffer offer;
};

} // namespace headscope
