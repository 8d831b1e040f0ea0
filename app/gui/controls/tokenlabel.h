#pragma once

#include "engine/core/inspection.h"

#include <QStringList>

namespace headscope {

/// A token as plain text that reads in its own direction, and cannot turn the text around it. What has no shape is
/// spelt out, and a long token is cut.
QString tokenLabel(const std::string& token, int mostCharacters = 14);
QStringList tokenLabels(const std::vector<Word>& words);

} // namespace headscope
