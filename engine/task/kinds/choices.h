#pragma once

#include "engine/model/forcedbatch.h"
#include "engine/model/predictions.h"
#include "engine/task/chatformat.h"
#include "engine/task/outcome.h"

namespace headscope {

// Multiple choice, minimal pairs and last words, as lm-evaluation-harness scores them.

EncodedRow encodeChoices(const Example& example, const InputEncoder& encoder, const ChatFormat& chat);

/// Each answer's log-probability, the right one first, from the losses of the item's rows.
std::vector<double> logLikelihoodsOf(const Item& item, std::span<const float> losses);
/// The same, of each among these.
std::vector<double> logSoftmax(std::vector<double> values);
/// From the item's rows, which begin with `first`.
Outcome choiceOutcome(const Item& item, const Example& example, const Verdicts& verdicts, std::int64_t first,
                      const InputEncoder& encoder);

} // namespace headscope
