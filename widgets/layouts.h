#pragma once

#include <QBoxLayout>
#include <QDialogButtonBox>

class QDialog;

namespace headscope {

/// These have no margins. Without a `spacing`, it is the style's.
QHBoxLayout* rowIn(QWidget* parent, int spacing = -1);
QVBoxLayout* columnIn(QWidget* parent, int spacing = -1);
/// With the margins that all tabs share.
QVBoxLayout* pageIn(QWidget* tab, int spacing = 4);
/// They accept or reject it.
QDialogButtonBox* buttonsOf(QDialog* dialog, QDialogButtonBox::StandardButtons standard);

} // namespace headscope
