#pragma once

class QCustomPlot;

namespace headscope {

/// Soon, and once for many calls. A hidden plot waits until it is shown, so that it costs a click nothing.
void replotWhenSeen(QCustomPlot* plot);

} // namespace headscope
