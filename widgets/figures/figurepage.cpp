#include "widgets/figures/figurepage.h"

#include <QApplication>
#include <qcustomplot.h>

namespace headscope {
namespace {

constexpr int pageMargin = 6;
constexpr int textFlags = Qt::TextWordWrap | Qt::TextDontClip;
/// Panels that would be narrower go under one another.
constexpr int narrowestPanel = 170;

/// Lends a figure's widget the paper's colours, type and rows.
class OnPaper {
public:
    OnPaper(const Figure& figure, const FigureStyle& style, const QFont& font, QSize size)
        : m_widget(figure.widget), m_plot(figure.plot) {
        if (figure.crop)
            m_uncrop = figure.crop(style.rows.value_or(figure.usedRows));
        if (!m_widget)
            return;
        if (m_widget->testAttribute(Qt::WA_SetPalette))
            m_ownPalette = m_widget->palette();
        setOnPaper(m_widget, size, style.scheme);
        m_widget->setFont(font);
        m_widget->setPalette(paperPalette());
    }
    ~OnPaper() {
        if (m_uncrop)
            m_uncrop();
        if (m_widget) {
            setOnPaper(m_widget, std::nullopt);
            m_widget->setFont({});
            m_widget->setPalette(m_ownPalette);
        }
        // The plot is still laid out for the page.
        if (m_plot)
            m_plot->replot();
    }
    Q_DISABLE_COPY_MOVE(OnPaper)

private:
    QWidget* m_widget;
    QCustomPlot* m_plot;
    QPalette m_ownPalette;
    std::function<void()> m_uncrop;
};

} // namespace

int screenDotsPerInch() {
    return QImage(1, 1, QImage::Format_RGB32).logicalDpiY();
}

FigurePage::FigurePage(const Figure& figure, const FigureStyle& style)
    : m_figure(figure), m_style(style), m_font(QApplication::font()) {
    if (!style.fontFamily.isEmpty())
        m_font.setFamily(style.fontFamily);
    // Hinted text would have other widths at another resolution.
    m_font.setHintingPreference(QFont::PreferNoHinting);
    if (style.points > 0)
        m_scale = style.points / (m_font.pointSizeF() * typeScale::small);
    m_size = (style.inches * screenDotsPerInch() / m_scale).toSize();
    if (m_size.width() <= 0)
        m_size.setWidth(figure.size.width() * std::max(1, static_cast<int>(figure.panels.size())) + 2 * pageMargin);
    int top = pageMargin;
    const auto addLine = [&](const QString& words, double scale, QFont::Weight weight, Tone tone) {
        top += addText(words, {pageMargin, top, m_size.width() - 2 * pageMargin, 0}, scale, weight, tone);
    };
    if (style.hasWords) {
        addLine(figure.title, 1.1, QFont::Bold, Tone::Plain);
        addLine(figure.caption, typeScale::small, QFont::Normal, Tone::Plain);
    }
    addLine(figure.caveat, typeScale::small, QFont::Bold, Tone::Bad);
    placeDrawings(top);
}

int FigurePage::addText(const QString& words, const QRect& place, double scale, QFont::Weight weight, Tone tone) {
    if (words.isEmpty())
        return 0;
    auto font = m_font;
    font.setPixelSize(qRound(QFontInfo(font).pixelSize() * scale));
    font.setWeight(weight);
    auto box = place;
    box.setHeight(QFontMetrics(font).boundingRect(place, textFlags, words).height());
    m_texts.push_back({words, font, tone, box});
    return box.height() + 3;
}

void FigurePage::placeDrawings(int top) {
    constexpr int labelsHeight = 90, lowestDrawing = 60;
    const int count = std::max(1, static_cast<int>(m_figure.panels.size()));
    const int room = m_size.width() - 2 * pageMargin;
    const int across = room / count >= narrowestPanel ? count : 1, down = count / across;
    const int width = room / across;
    int natural = m_figure.size.height();
    if (m_style.rows && !m_figure.rows.isEmpty())
        natural = labelsHeight + (natural - labelsHeight) * m_style.rows->count() / m_figure.usedRows.count();
    natural = qRound(natural * std::clamp(1.0 * width / m_figure.size.width(), 0.72, 1.0));
    m_fittingHeight = top + down * natural + pageMargin;
    if (m_size.height() <= 0)
        m_size.setHeight(m_fittingHeight);
    const int height = std::max(lowestDrawing, (m_size.height() - top - pageMargin) / down);
    if (m_figure.panels.empty())
        m_drawings.emplace_back(&m_figure, QRect(pageMargin, top, width, height));
    for (int index = 0; const auto& panel : m_figure.panels) {
        QRect place(pageMargin + index % across * width, top + index / across * height, width, height);
        const auto title = QString("(%1) %2").arg(QChar('a' + index++), panel.title);
        place.setTop(place.top() + addText(title, place, typeScale::small, QFont::Bold, Tone::Plain));
        m_drawings.emplace_back(&panel, place);
    }
}

void FigurePage::draw(QCPPainter& painter) const {
    painter.setMode(QCPPainter::pmVectorized);
    painter.setMode(QCPPainter::pmNonCosmetic);
    painter.setRenderHint(QPainter::LosslessImageRendering);
    painter.scale(m_scale, m_scale);
    painter.fillRect(QRect({}, m_size), Qt::white);
    painter.setFont(m_font);
    for (const auto& [figure, place] : m_drawings) {
        const OnPaper onPaper(*figure, m_style, m_font, place.size());
        painter.save();
        painter.translate(place.topLeft());
        if (figure->plot)
            figure->plot->toPainter(&painter, place.width(), place.height());
        else
            figure->paint(painter, place.size());
        painter.restore();
    }
    for (const auto& text : m_texts) {
        painter.setFont(text.font);
        painter.setPen(colourOf(text.tone, paperPalette()));
        painter.drawText(text.box, textFlags, text.words);
    }
}

} // namespace headscope
