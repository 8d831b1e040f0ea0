#pragma once

#include "engine/core/circuits/circuit.h"
#include "widgets/figures/figure.h"

#include <QPainterPath>
#include <QWidget>

namespace headscope {

/// A circuit as a graph, from the embedding on the left to the logits on the right. It reports what the user does and
/// changes nothing itself.
class CircuitView : public QWidget {
    Q_OBJECT

public:
    explicit CircuitView(QWidget* parent = nullptr);

    void setCircuit(Circuit circuit);
    const Circuit& circuit() const { return m_circuit; }
    void setHeadMask(const HeadMask& mask);
    /// In the widget's pixels.
    QRectF nodeRect(const CircuitNode& node) const { return nodeRect(node, size()); }
    /// The node whose edges stand out.
    std::optional<CircuitNode> highlighted() const { return m_highlighted; }
    QString toolTipAt(const QPointF& pixel) const;
    Figure figure();

signals:
    /// By a click, or by Space after the arrow keys.
    void headToggled(headscope::HeadId head);
    void headHovered(std::optional<headscope::HeadId> head);

protected:
    void paintEvent(QPaintEvent*) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent*) override { highlight(std::nullopt); }
    void keyPressEvent(QKeyEvent* event) override;
    bool event(QEvent* event) override;

private:
    void draw(QPainter& painter, const QSizeF& area) const;
    void drawNode(QPainter& painter, const CircuitNode& node, const QSizeF& area, bool isFaint) const;
    void drawLegend(QPainter& painter, const QSizeF& area) const;
    QPen penOf(Inlet inlet, double share) const;
    QRectF nodeRect(const CircuitNode& node, const QSizeF& area) const;
    QPainterPath pathOf(const Edge& edge, const QSizeF& area) const;
    std::optional<CircuitNode> nodeAt(const QPointF& pixel) const;
    void highlight(std::optional<CircuitNode> node);

    Circuit m_circuit;
    std::vector<Edge> m_usualEdges;
    std::map<CircuitNode, Circuit::Spot> m_spots;
    int m_columns = 1;
    HeadMask m_mask;
    std::optional<CircuitNode> m_highlighted;
};

} // namespace headscope
