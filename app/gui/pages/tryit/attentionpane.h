#pragma once

#include "app/gui/pages/tryit/attentionscale.h"
#include "engine/analyses/attention/attentiongrid.h"
#include "widgets/figures/figure.h"

#include <QWidget>

class QLabel;
class QStackedLayout;

namespace headscope {

class AttentionLines;
class AttentionView;
class FigureSaver;

/// One head of one model, as a matrix or as lines, under a title with zoom and Save buttons.
class AttentionPane : public QWidget {
    Q_OBJECT

public:
    enum class Style { Matrix, Lines };

    struct Content {
        HeadId head;
        /// As in the CSV: "before", "after" or "difference".
        std::string model;
        AttentionGrid grid;
        AttentionScale scale;
        Style style = Style::Matrix;
        QString title;
        QString remark;
        /// Stands in for an empty grid.
        QString excuse;
        /// A saved figure's name and lines of text. With a caveat, the pane fades and shows it.
        Figure words;
    };

    explicit AttentionPane(QWidget* parent = nullptr);

    void setContent(Content content);
    /// From now on the two zoom and pan as one, whenever they show the same tokens.
    void linkTo(AttentionPane* other);

private:
    Figure figure() const;
    void zoom(double factor);
    bool hasTokensOf(const AttentionPane& other) const;

    Content m_content;
    QLabel* m_title;
    QLabel* m_remark;
    QLabel* m_excuse;
    AttentionView* m_matrix;
    AttentionLines* m_lines;
    FigureSaver* m_saver;
    QStackedLayout* m_stack;
};

} // namespace headscope
