#pragma once

#include <QBoxLayout>
#include <QDialogButtonBox>

class QDialog;
class QScrollArea;

namespace headscope {

/// Every gap and margin is one of these.
namespace spacing {
inline constexpr int tight = 4;
inline constexpr int usual = 8;
inline constexpr int wide = 16;
} // namespace spacing

/// These have no margins.
QHBoxLayout* rowIn(QWidget* parent, int gap = spacing::usual);
QVBoxLayout* columnIn(QWidget* parent, int gap = spacing::usual);
/// A row that wraps where it lacks room.
QLayout* flowIn(QWidget* parent);
/// With the margins that all pages share.
QVBoxLayout* pageIn(QWidget* page);
/// It has no frame or colour of its own, and scrolls only up and down.
QScrollArea* scrollerAround(QWidget* content, const QString& description);
/// A thin line between two parts.
QWidget* divider(Qt::Orientation orientation);
/// A field after its muted title, as one widget.
QWidget* titled(const QString& title, QWidget* field);

/// They accept or reject it.
QDialogButtonBox* buttonsOf(QDialog* dialog, QDialogButtonBox::StandardButtons standard);

} // namespace headscope
