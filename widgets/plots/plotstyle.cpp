#include "widgets/plots/plotstyle.h"

#include "widgets/look.h"

#include <qcustomplot.h>

namespace headscope {

void styleAxis(QCPAxis* axis, const QPalette& palette) {
    auto font = axis->parentPlot()->font();
    font.setPointSizeF(font.pointSizeF() * typeScale::small);
    axis->setBasePen(Qt::NoPen);
    // Ticks without a pen leave dots in SVG, and ticks without a length broken paths in PDF.
    axis->setTickPen(QColor(Qt::transparent));
    axis->setSubTicks(false);
    axis->setTickLength(0, 1);
    axis->setTickLabelPadding(3);
    axis->setTickLabelFont(font);
    axis->setTickLabelColor(colourOf(Tone::Plain, palette));
    axis->setLabelFont(font);
    axis->setLabelPadding(2);
    axis->setLabelColor(colourOf(palette.color(QPalette::Window) == Qt::white ? Tone::Plain : Tone::Muted, palette));
    // The default format would typeset a token such as "1e5" as a power.
    axis->setNumberFormat("g");
    axis->grid()->setVisible(false);
}

QColor inkOn(const QColor& colour) {
    return qGray(colour.rgb()) < 128 ? Qt::white : Qt::black;
}

QColor currentHeadColour() {
    return 0xFF6A2B;
}

QColor selectionColour() {
    return 0xE020C8;
}

} // namespace headscope
