#pragma once

#include "engine/core/csv.h"
#include "engine/core/evaluation.h"

/// An estimate's columns, after those of `row`, as the window's tables and the command line's have them.
namespace headscope {

CsvRow withEstimateColumns(CsvRow row);
/// Only a final estimate has its p-value.
CsvRow withEstimate(CsvRow row, const Estimate& estimate, bool isFinal = true);

} // namespace headscope
