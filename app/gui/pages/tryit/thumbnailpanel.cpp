#include "app/gui/pages/tryit/thumbnailpanel.h"

#include "app/gui/pages/tryit/headthumbnails.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/look.h"

#include <QGridLayout>
#include <QLabel>
#include <QScrollBar>

namespace headscope {
namespace {

constexpr int stepsPerCell = 16;

void follow(QScrollBar* bar, double start, double visible, int cells) {
    const QSignalBlocker quiet(bar);
    bar->setRange(0, std::max(0, qRound((cells - visible) * stepsPerCell)));
    bar->setPageStep(qRound(visible * stepsPerCell));
    bar->setValue(qRound(start * stepsPerCell));
    bar->setVisible(bar->maximum() > 0);
}

} // namespace

ThumbnailPanel::ThumbnailPanel(QWidget* parent)
    : QWidget(parent), m_thumbnails(new HeadThumbnails), m_title(headingLabel({})),
      m_across(new QScrollBar(Qt::Horizontal)), m_down(new QScrollBar(Qt::Vertical)),
      m_saver(new FigureSaver([this] { return withWords(m_thumbnails->figure(), m_words); })) {
    m_title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* heading = new QHBoxLayout;
    heading->addWidget(m_title, 1);
    heading->addWidget(m_saver);
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(heading, 0, 0, 1, 2);
    layout->addWidget(m_thumbnails, 1, 0);
    layout->addWidget(m_down, 1, 1);
    layout->addWidget(m_across, 2, 0);
    // The last row takes what a model of few layers leaves.
    layout->setRowStretch(1, 1000);
    layout->setRowStretch(3, 1);
    for (auto* bar : {m_across, m_down}) {
        bar->setSingleStep(stepsPerCell);
        // A bar that took its room from the thumbnails would undo the zoom that called for it.
        auto policy = bar->sizePolicy();
        policy.setRetainSizeWhenHidden(true);
        bar->setSizePolicy(policy);
        connect(bar, &QScrollBar::valueChanged, this, [this] {
            const auto corner = QPointF(m_across->value(), m_down->value()) / stepsPerCell;
            m_thumbnails->setView({corner, m_thumbnails->view().size()});
        });
    }
    connect(m_thumbnails, &GridPlot::viewChanged, this, &ThumbnailPanel::followView);
    describe({}, std::nullopt);
}

void ThumbnailPanel::describe(const QString& title, std::optional<Figure> words) {
    m_title->setText(title);
    m_saver->setEnabled(words.has_value());
    m_words = std::move(words).value_or(Figure());
    followView();
}

void ThumbnailPanel::followView() {
    const auto view = m_thumbnails->view();
    follow(m_across, view.left(), view.width(), m_thumbnails->gridSize().width());
    follow(m_down, view.top(), view.height(), m_thumbnails->gridSize().height());
}

} // namespace headscope
