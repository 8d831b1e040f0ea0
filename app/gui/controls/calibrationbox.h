#pragma once

#include "app/gui/state/workbench.h"

class QComboBox;

namespace headscope {

/// Shows and sets the CalibrationChoice's source. `use` words what is done with it, as in "Calibrate on %1".
QComboBox* calibrationBox(Workbench& workbench, const QString& name, const QString& description, const QString& use);

} // namespace headscope
