#pragma once

class QCPAxis;
class QPalette;

namespace headscope {

void styleAxis(QCPAxis* axis, const QPalette& palette);

} // namespace headscope
