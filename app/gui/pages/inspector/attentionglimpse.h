#pragma once

#include "engine/analyses/attention/attentiongrid.h"

#include <QWidget>

class QLabel;

namespace headscope {

/// One head's attention as a small matrix without labels, beside its strongest link in words.
class AttentionGlimpse : public QWidget {
    Q_OBJECT

public:
    explicit AttentionGlimpse(QWidget* parent = nullptr);

    /// The grid may be empty.
    void setAttention(const AttentionGrid& grid, const QString& basis);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    QRect square() const;

    AttentionMap m_map;
    QLabel* m_words;
};

} // namespace headscope
