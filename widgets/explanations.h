#pragma once

#include "engine/core/evaluation.h"
#include "engine/core/headscores.h"

#include <QString>

class QComboBox;

/// What each score and metric means, in a line.
namespace headscope {

QString explanationOf(ScoreKind kind);
QString explanationOf(Metric metric);
/// The tooltips of the box's leading items, and of the box itself as it shows each.
void explainItems(QComboBox* box, const QStringList& explanations);
void explainItems(QComboBox* box, const std::vector<Metric>& metrics);

} // namespace headscope
