#include "widgets/attentionview.h"

#include "widgets/look.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

namespace headscope {
namespace {

constexpr int longestLabel = 14;

QStringList labelsOf(const std::vector<std::string>& tokens) {
    QStringList labels;
    for (const auto& token : tokens)
        // Many fonts draw SentencePiece's sign for a space as a heavy block, and byte-level BPE's is a letter.
        labels << toQString(token).replace(QChar(0x2581), '_').replace(QChar(0x0120), '_').replace('\n', "\\n");
    return labels;
}

std::vector<GridPlot::Tick> ticksOf(const QStringList& labels) {
    std::vector<GridPlot::Tick> ticks;
    for (const auto& label : labels)
        ticks.push_back({static_cast<double>(ticks.size()) + 0.5,
                         label.size() > longestLabel ? label.left(longestLabel - 1) + "…" : label});
    return ticks;
}

} // namespace

AttentionView::AttentionView(QWidget* parent) : GridPlot(Qt::RightEdge, parent) {
    setAccessibleName(tr("Attention map"));
    setMinimumSize(260, 150);
    slantColumnLabels();
    clear();
}

void AttentionView::showHead(const Inspection& inspection, HeadId head) {
    if (!inspection.attention.contains(head)) {
        clear();
        return;
    }
    const auto kind = head.layer.kind;
    m_map = inspection.attention.at(head);
    setLabels(labelsOf(inspection.queryTokens(kind)), labelsOf(inspection.keyTokens(kind)));
    setScale(0, 1, tr("attention weight"));
    m_image = QImage(m_map.keys, m_map.queries, QImage::Format_RGB32);
    for (int query = 0; query < m_map.queries; ++query) {
        auto* pixels = reinterpret_cast<QRgb*>(m_image.scanLine(query));
        for (int key = 0; key < m_map.keys; ++key)
            pixels[key] = colourOfValue(m_map.at(query, key));
    }
}

void AttentionView::clear() {
    m_map = {};
    m_image = {};
    setLabels({}, {});
    clearScale();
}

void AttentionView::setLabels(const QStringList& queries, const QStringList& keys) {
    // The zoom stays while the user steps through the heads of one sentence.
    if (queries == m_queries && keys == m_keys)
        return;
    m_queries = queries;
    m_keys = keys;
    setGrid({static_cast<double>(keys.size()), static_cast<double>(queries.size())}, ticksOf(keys), ticksOf(queries));
}

void AttentionView::setStale(bool isStale) {
    m_isStale = isStale;
    redraw();
}

void AttentionView::drawCells(QPainter& painter) {
    painter.setOpacity(m_isStale ? 0.3 : 1);
    painter.drawImage(toPixels(m_image.rect()), m_image);
    painter.setOpacity(1);
}

bool AttentionView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return GridPlot::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto point = toGrid(help->pos());
    const QPoint cell(static_cast<int>(point.x()), static_cast<int>(point.y()));
    QString text;
    if (cellArea().contains(help->pos()) && m_image.rect().contains(cell))
        text = plainToolTip(
            tr("%1 → %2: %3")
                .arg(m_queries[cell.y()], m_keys[cell.x()], formatNumber(m_map.at(cell.y(), cell.x()), 3)));
    QToolTip::showText(help->globalPos(), text, this);
    return true;
}

} // namespace headscope
