#pragma once

#include <QByteArray>

namespace headscope {

class Workbench;
class WorkspacePage;

/// One HTML page of the settings, the impact, and every figure that the page's views have. Needs an open workspace.
QByteArray reportOf(Workbench& workbench, WorkspacePage& page);

} // namespace headscope
