#pragma once

#include "app/gui/state/desk.h"

class QComboBox;

namespace headscope {

/// Offers all of the open model's kinds of attention or one of them, and hides itself if there is only one.
QComboBox* kindBox(Desk& desk, const QString& name, const QString& description);
/// Empty for all.
std::set<AttentionKind> chosenKinds(const QComboBox* box);

} // namespace headscope
