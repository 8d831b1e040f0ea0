#pragma once

#include <QString>

namespace headscope {

/// The engine's messages name the command line's flags. This names the window's controls in their place, and a model in
/// the Hub's cache by its id.
QString withControlNames(QString message);

} // namespace headscope
