#include "widgets/flowlayout.h"

namespace headscope {

QLayoutItem* FlowLayout::takeAt(int index) {
    if (index >= count())
        return nullptr;
    auto* item = m_items[index].release();
    m_items.erase(m_items.begin() + index);
    return item;
}

QSize FlowLayout::minimumSize() const {
    QSize largest(0, 0);
    for (const auto& item : m_items)
        largest = largest.expandedTo({item->minimumSize().width(), item->sizeHint().height()});
    return largest;
}

std::vector<QRect> FlowLayout::placesIn(int width) const {
    const int lineHeight = minimumSize().height();
    std::vector<QRect> places;
    QPoint corner;
    for (const auto& item : m_items) {
        const auto size = item->sizeHint().boundedTo({width, lineHeight});
        if (!item->isEmpty() && corner.x() > 0 && corner.x() + size.width() > width)
            corner = {0, corner.y() + lineHeight + spacing()};
        places.emplace_back(corner + QPoint(0, (lineHeight - size.height()) / 2), size);
        corner.rx() += item->isEmpty() ? 0 : size.width() + spacing();
    }
    return places;
}

int FlowLayout::heightForWidth(int width) const {
    const int pitch = minimumSize().height() + spacing();
    return m_items.empty() ? 0 : (placesIn(width).back().top() / pitch + 1) * pitch - spacing();
}

void FlowLayout::setGeometry(const QRect& area) {
    QLayout::setGeometry(area);
    for (std::size_t index = 0; const auto& place : placesIn(area.width()))
        m_items[index++]->setGeometry(place.translated(area.topLeft()));
}

} // namespace headscope
