#include "app/gui/pages/inspector/attentionglimpse.h"

#include "app/gui/controls/tokenlabel.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QLabel>
#include <QPainter>

namespace headscope {
namespace {

/// Most heads rest on special tokens or on the first, which says nothing of this one.
QString describeStrongestLink(const AttentionGrid& grid) {
    std::optional<std::pair<int, int>> best;
    for (int query = 1; query < grid.map.queries; ++query)
        for (int key = 0; key < grid.map.keys; ++key)
            if (grid.queries[query].isContent && grid.keys[key].isContent && grid.keys[key].firstToken > 0 &&
                (!best || grid.map.at(query, key) > grid.map.at(best->first, best->second)))
                best = {query, key};
    if (!best)
        return {};
    return AttentionGlimpse::tr("\n%1 → %2: %3")
        .arg(tokenLabel(grid.queries[best->first].text), tokenLabel(grid.keys[best->second].text),
             formatNumber(grid.map.at(best->first, best->second), 2));
}

} // namespace

AttentionGlimpse::AttentionGlimpse(QWidget* parent)
    : QWidget(parent), m_words(asParagraph(plainLabel({}, Tone::Muted))) {
    setAccessibleName(tr("The head's attention"));
    setMinimumHeight(4 * fontMetrics().lineSpacing());
    m_words->setObjectName("attentionGlimpse");
    m_words->setAlignment(Qt::AlignTop);
    m_words->setParent(this);
}

void AttentionGlimpse::setAttention(const AttentionGrid& grid, const QString& basis) {
    constexpr int mostCells = 64;
    m_map = grid.isEmpty() ? AttentionMap()
                           : pooled(grid.map, {0, grid.map.queries, 0, grid.map.keys}, mostCells, mostCells);
    m_words->setText(basis + describeStrongestLink(grid));
    update();
}

QRect AttentionGlimpse::square() const {
    const int below = height() - 3 * fontMetrics().lineSpacing(), beside = std::min(height(), width() / 2);
    const int side = std::min(width(), std::max(below, beside));
    return {0, 0, side, side};
}

void AttentionGlimpse::resizeEvent(QResizeEvent*) {
    const int edge = square().width() + spacing::usual;
    m_words->setGeometry(square().width() > width() / 2 ? rect().adjusted(0, edge, 0, 0)
                                                        : rect().adjusted(edge, 0, 0, 0));
}

void AttentionGlimpse::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    const auto paper = palette().color(QPalette::Base), ink = palette().color(QPalette::Link);
    painter.fillRect(square(), paper);
    QImage image(m_map.keys, m_map.queries, QImage::Format_RGB32);
    const float largest = std::max(largestMagnitude(m_map), std::numeric_limits<float>::min());
    for (int query = 0; query < m_map.queries; ++query)
        for (int key = 0; key < m_map.keys; ++key)
            image.setPixelColor(key, query, blend(paper, ink, m_map.at(query, key) / largest));
    painter.drawImage(square(), image);
    painter.setPen(palette().color(QPalette::Mid));
    painter.drawRect(square().adjusted(0, 0, -1, -1));
}

} // namespace headscope
