#pragma once

#include "app/gui/state/desk.h"

class QWidget;

namespace headscope {

/// From now on, a click that would drop refitted or trained weights first asks whether to refit.
void askBeforeDroppingWeights(Desk& desk, QWidget* window);

} // namespace headscope
