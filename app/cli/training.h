#pragma once

#include "app/cli/commands.h"
#include "engine/core/csv.h"
#include "engine/train/training.h"

/// What `gates` and `train` share.
namespace headscope::cli {

/// The defaults, as the help words them.
struct TrainingDefaults {
    const char* length;
    const char* batchTokens;
    const char* learningRate;
    const char* dropout;
};

/// With the data, the device and the metrics. `training` must outlive the parsing.
void declareTrainingOptions(Options& options, TrainingOptions& training, const TrainingDefaults& defaults);
/// With what the shared options say. It also makes a limit on the size of files an error to report.
TrainingOptions completed(TrainingOptions training, const Arguments& arguments);

/// Tells which points have a held-out figure that has not been printed.
class HistoryLog {
public:
    std::vector<std::string> newLines(const TrainingHistory& history, bool hasGates);

private:
    int m_lastStep = -1;
};

Json toJson(const TrainingHistory& history, bool hasGates);
/// The columns of a point after `row`'s.
CsvRow withPointColumns(CsvRow row);
CsvRow withPoint(CsvRow row, const TrainingPoint& point);

} // namespace headscope::cli
