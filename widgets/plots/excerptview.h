#pragma once

#include "engine/core/circuits/pictures.h"
#include "widgets/figures/figure.h"

#include <QWidget>

namespace headscope {

/// Texts whose tokens are shaded by the attention from one of them: the one under the pointer, or else the strongest.
/// It is as tall as its lines, so it belongs in a scroll area.
class ExcerptView : public QWidget {
    Q_OBJECT

public:
    struct Token {
        int excerpt = 0;
        int index = 0;
        bool isQuery = true;
        bool isKey = true;
        QString text;
        QRectF rect;
    };

    explicit ExcerptView(QWidget* parent = nullptr);

    void setExcerpts(Excerpts excerpts);
    /// As they lie at its present width.
    std::vector<Token> tokens() const { return layOut(width()).tokens; }
    /// The one whose attention that excerpt shows.
    int shownQuery(int excerpt) const;
    Figure figure();
    int heightForWidth(int width) const override { return qCeil(layOut(width).height); }

protected:
    void paintEvent(QPaintEvent*) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent*) override;

private:
    struct Layout {
        std::vector<Token> tokens;
        std::vector<double> headingTops;
        double height = 0;
    };

    Layout layOut(double width, std::size_t excerpts = std::numeric_limits<std::size_t>::max()) const;
    void draw(QPainter& painter, const Layout& layout, const QRectF& area) const;

    Excerpts m_excerpts;
    /// An excerpt and its query.
    std::optional<std::pair<int, int>> m_pointed;
};

} // namespace headscope
