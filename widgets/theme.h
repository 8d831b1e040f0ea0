#pragma once

namespace headscope {

enum class Theme { System, Light, Dark };

/// For every window, those that are open too.
void applyTheme(Theme theme);

} // namespace headscope
