#pragma once

#include "app/gui/pages/tryit/attentionscale.h"
#include "engine/analyses/attention/attentiongrid.h"
#include "widgets/figures/figure.h"

#include <QWidget>

namespace headscope {

/// One head's attention as lines from the tokens that attend, above, to those attended to, below.
class AttentionLines : public QWidget {
    Q_OBJECT

public:
    static constexpr int mostLines = 800;

    struct Line {
        int query = 0;
        int key = 0;
        float weight = 0;
    };
    /// The visible stretch of both rows of tokens, as shares of their lengths.
    struct Stretch {
        double start = 0;
        double length = 1;
        bool operator==(const Stretch&) const = default;
    };
    struct Token {
        bool isKey = false;
        int index = 0;
        bool operator==(const Token&) const = default;
    };

    explicit AttentionLines(QWidget* parent = nullptr);

    void setAttention(AttentionGrid grid, AttentionScale scale);
    void setStale(bool isStale);
    Stretch stretch() const { return m_stretch; }
    void setStretch(Stretch stretch);
    /// `fixedShare` is the place across the view that stays where it is.
    void zoom(double factor, double fixedShare = 0.5);

    /// What is drawn, weakest first: the lines of the token in focus, or else the strongest of the visible queries'.
    std::vector<Line> lines() const;
    /// A point on the token's label.
    QPoint positionOf(Token token) const;
    /// The caller adds the name, the lines of text and the numbers.
    Figure figure();

signals:
    void stretchChanged();

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent*) override { setStretch({}); }
    void leaveEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    struct Row {
        QStringList labels;
        double widestLabel = 0;

        int size() const { return static_cast<int>(labels.size()); }
    };
    struct Drag {
        double pressedAt = 0;
        double start = 0;
        bool hasMoved = false;
    };

    Row rowOf(const std::vector<Word>& words) const;
    const Row& row(bool isKey) const { return isKey ? m_keys : m_queries; }
    std::optional<Token> focus() const;
    /// The first visible token, and the one after the last.
    std::pair<int, int> visibleTokens(const Row& row) const;
    bool isSlanted(const Row& row, double width) const;
    /// Between the two rows of labels.
    QRectF lineArea(QSizeF size) const;
    double xOf(Token token, const QRectF& area) const;
    std::optional<Token> tokenAt(const QPointF& point) const;
    QColor colourOfWeight(double weight) const;

    void draw(QPainter& painter, QSizeF size) const;
    void drawLines(QPainter& painter, const QRectF& area, const std::vector<Line>& lines) const;
    void drawLabels(QPainter& painter, const QRectF& area, bool isKey, double room) const;
    void drawScale(QPainter& painter, const QRectF& area) const;

    AttentionGrid m_grid;
    AttentionScale m_scale;
    Row m_queries;
    Row m_keys;
    Stretch m_stretch;
    std::optional<Token> m_hovered;
    std::optional<Token> m_pinned;
    std::optional<Drag> m_drag;
    bool m_isStale = false;
};

} // namespace headscope
