#pragma once

#include <QObject>

namespace headscope {

/// What the full colour of an attention view stands for.
struct AttentionScale {
    double largest = 1;
    /// For differences, which run from -largest.
    bool isSigned = false;

    double lowest() const { return isSigned ? -largest : 0; }
    QString title() const { return isSigned ? QObject::tr("change in weight") : QObject::tr("attention weight"); }
};

/// Of a view that a newer one will replace.
inline constexpr double staleOpacity = 0.3;

} // namespace headscope
