#pragma once

#include "engine/core/csv.h"
#include "engine/core/fields.h"
#include "engine/train/training.h"

#include <nlohmann/json_fwd.hpp>

namespace headscope {

/// What gates share with training from scratch.

/// The defaults, as the help words them.
struct TrainingDefaults {
    const char* length;
    const char* batchTokens;
    const char* learningRate;
    const char* dropout;
};

void declareTraining(Fields& fields, TrainingOptions& training, const TrainingDefaults& defaults);

/// Tells which points have a held-out figure that has not been printed.
class HistoryLog {
public:
    std::vector<std::string> newLines(const TrainingHistory& history, bool hasGates);

private:
    int m_lastStep = -1;
};

nlohmann::ordered_json toJson(const TrainingHistory& history, bool hasGates);
/// The columns of a point after `row`'s.
CsvRow withPointColumns(CsvRow row);
CsvRow withPoint(CsvRow row, const TrainingPoint& point);

} // namespace headscope
