#include "app/gui/pages/tryit/attentionpane.h"

#include "app/gui/pages/tryit/attentionlines.h"
#include "app/gui/pages/tryit/attentionview.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QLabel>
#include <QStackedLayout>

namespace headscope {

AttentionPane::AttentionPane(QWidget* parent)
    : QWidget(parent), m_title(headingLabel({})), m_remark(plainLabel()),
      m_excuse(asParagraph(plainLabel({}, Tone::Muted))), m_matrix(new AttentionView), m_lines(new AttentionLines),
      m_saver(new FigureSaver([this] { return figure(); })), m_stack(new QStackedLayout) {
    m_title->setObjectName("attentionTitle");
    m_title->setMinimumWidth(1);
    m_remark->setObjectName("attentionRemark");
    m_remark->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_remark->setIndent(spacing::usual);
    m_excuse->setObjectName("attentionExcuse");
    m_excuse->setAlignment(Qt::AlignCenter);
    auto* heading = new QHBoxLayout;
    heading->addWidget(m_title);
    heading->addWidget(m_remark, 1);
    for (const bool zoomsIn : {false, true}) {
        auto* button = new QToolButton;
        button->setObjectName(zoomsIn ? "magnify" : "reduce");
        button->setText(zoomsIn ? "+" : "−");
        button->setAccessibleName(zoomsIn ? tr("Zoom in") : tr("Zoom out"));
        button->setToolTip(tr("%1 (Ctrl+wheel). Drag to pan; double-click to see all.").arg(button->accessibleName()));
        button->setAutoRaise(true);
        button->setAutoRepeat(true);
        connect(button, &QToolButton::clicked, this, [this, zoomsIn] { zoom(zoomsIn ? 1.5 : 1 / 1.5); });
        heading->addWidget(button);
    }
    heading->addWidget(m_saver);
    auto* layout = columnIn(this, 0);
    layout->addLayout(heading);
    layout->addLayout(m_stack, 1);
    m_stack->addWidget(m_excuse);
    m_stack->addWidget(m_matrix);
    m_stack->addWidget(m_lines);
    setContent({});
}

void AttentionPane::setContent(Content content) {
    m_content = std::move(content);
    const auto& [head, model, grid, scale, style, title, remark, excuse, words] = m_content;
    const bool isStale = !words.caveat.isEmpty();
    const bool isMatrix = style == Style::Matrix;
    m_title->setText(title);
    m_remark->setText(isStale && !grid.isEmpty() ? words.caveat : remark);
    m_remark->setToolTip(m_remark->text().isEmpty() ? QString() : plainToolTip(m_remark->text()));
    setTone(m_remark, isStale ? Tone::Caution : Tone::Muted);
    m_excuse->setText(excuse);
    m_saver->setEnabled(!grid.isEmpty());
    // The style that is not shown gets nothing, so that it measures no labels and holds no weights.
    m_matrix->setAttention(isMatrix ? grid : AttentionGrid(), scale);
    m_matrix->setStale(isStale);
    m_lines->setAttention(isMatrix ? AttentionGrid() : grid, scale);
    m_lines->setStale(isStale);
    m_stack->setCurrentIndex(grid.isEmpty() ? 0 : isMatrix ? 1 : 2);
}

bool AttentionPane::hasTokensOf(const AttentionPane& other) const {
    return m_content.grid.queries == other.m_content.grid.queries && m_content.grid.keys == other.m_content.grid.keys;
}

void AttentionPane::linkTo(AttentionPane* other) {
    for (const auto& pair : {std::pair{this, other}, std::pair{other, this}}) {
        auto* leader = pair.first;
        auto* follower = pair.second;
        connect(leader->m_matrix, &GridPlot::viewChanged, follower, [leader, follower](const QRectF& view) {
            if (follower->hasTokensOf(*leader))
                follower->m_matrix->setView(view);
        });
        connect(leader->m_lines, &AttentionLines::stretchChanged, follower, [leader, follower] {
            if (follower->hasTokensOf(*leader))
                follower->m_lines->setStretch(leader->m_lines->stretch());
        });
    }
}

void AttentionPane::zoom(double factor) {
    if (m_content.style == Style::Matrix)
        m_matrix->zoom(factor, m_matrix->view().center());
    else
        m_lines->zoom(factor);
}

Figure AttentionPane::figure() const {
    auto figure = withWords(m_content.style == Style::Matrix ? m_matrix->figure() : m_lines->figure(), m_content.words);
    figure.numbers = [this] {
        CsvTable table{attentionColumns()};
        appendAttentionRows(table, m_content.head, m_content.model, m_content.grid);
        return table;
    };
    return figure;
}

} // namespace headscope
