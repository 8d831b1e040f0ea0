#pragma once

#include <QStyledItemDelegate>

namespace headscope {

class SentenceModel;

/// Paints a cell's text on up to two lines, in its own direction and with its diff.
class SentenceDelegate : public QStyledItemDelegate {
public:
    static constexpr int lines = 2;
    static constexpr int margin = 5;

    SentenceDelegate(const SentenceModel& model, QObject* parent) : QStyledItemDelegate(parent), m_model(model) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;

private:
    const SentenceModel& m_model;
};

} // namespace headscope
