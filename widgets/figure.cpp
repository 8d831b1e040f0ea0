#include "widgets/figure.h"

#include "engine/core/errors.h"
#include "widgets/look.h"

#include <QBuffer>
#include <QPdfWriter>
#include <QSaveFile>
#include <QSvgGenerator>
#include <qcustomplot.h>

namespace headscope {
namespace {

constexpr auto onPaperProperty = "isOnPaper";
constexpr double pngDotsPerInch = 300;
constexpr int margin = 8;

/// Plots measure their text at the screen's resolution, so every format has to draw at it.
int screenDotsPerInch() {
    return QImage(1, 1, QImage::Format_RGB32).logicalDpiY();
}

/// Lends a figure's widget the paper's colours.
class PaperColours {
public:
    explicit PaperColours(const Figure& figure) : m_widget(figure.widget), m_plot(figure.plot) {
        if (!m_widget)
            return;
        if (m_widget->testAttribute(Qt::WA_SetPalette))
            m_ownPalette = m_widget->palette();
        m_widget->setProperty(onPaperProperty, true);
        m_widget->setPalette(paperPalette());
    }
    ~PaperColours() {
        if (m_widget) {
            m_widget->setProperty(onPaperProperty, {});
            m_widget->setPalette(m_ownPalette);
        }
        // The plot is still laid out for the page.
        if (m_plot)
            m_plot->replot();
    }
    Q_DISABLE_COPY_MOVE(PaperColours)

private:
    QWidget* m_widget;
    QCustomPlot* m_plot;
    QPalette m_ownPalette;
};

/// A figure's drawing under its lines of text.
class Page {
public:
    explicit Page(const Figure& figure) : m_figure(figure) {
        addText(figure.title, 1.1, QFont::Bold, Tone::Plain);
        addText(figure.caption, 0.85, QFont::Normal, Tone::Plain);
        addText(figure.caveat, 0.85, QFont::Bold, Tone::Bad);
    }

    QSize size() const { return m_figure.size.grownBy({margin, m_top, margin, margin}); }

    void draw(QCPPainter& painter) const {
        const PaperColours colours(m_figure);
        painter.fillRect(QRect({}, size()), Qt::white);
        painter.setMode(QCPPainter::pmNonCosmetic);
        painter.setRenderHint(QPainter::LosslessImageRendering);
        painter.setFont(QApplication::font());
        painter.save();
        painter.translate(margin, m_top);
        if (m_figure.plot)
            m_figure.plot->toPainter(&painter, m_figure.size.width(), m_figure.size.height());
        else
            m_figure.paint(painter, m_figure.size);
        painter.restore();
        for (const auto& text : m_texts) {
            painter.setFont(text.font);
            painter.setPen(colourOf(text.tone, paperPalette()));
            painter.drawText(text.box, textFlags, text.words);
        }
    }

private:
    struct Text {
        QString words;
        QFont font;
        Tone tone;
        QRect box;
    };
    static constexpr int textFlags = Qt::TextWordWrap | Qt::TextDontClip;

    void addText(const QString& words, double scale, QFont::Weight weight, Tone tone) {
        if (words.isEmpty())
            return;
        auto font = QApplication::font();
        font.setPixelSize(qRound(QFontInfo(font).pixelSize() * scale));
        font.setWeight(weight);
        // Hinted text would break into other lines at another resolution.
        font.setHintingPreference(QFont::PreferNoHinting);
        QRect box(margin, m_top, m_figure.size.width(), 0);
        box.setHeight(QFontMetrics(font).boundingRect(box, textFlags, words).height());
        m_top += box.height() + 3;
        m_texts.push_back({words, font, tone, box});
    }

    const Figure& m_figure;
    std::vector<Text> m_texts;
    int m_top = margin;
};

void drawVectors(const Page& page, QPaintDevice& device) {
    QCPPainter painter(&device);
    painter.setMode(QCPPainter::pmVectorized);
    page.draw(painter);
}

QByteArray toPng(const Page& page) {
    const double scale = pngDotsPerInch / screenDotsPerInch();
    QImage image(page.size() * scale, QImage::Format_RGB32);
    if (image.isNull())
        return {};
    image.fill(Qt::white);
    {
        QCPPainter painter(&image);
        painter.setMode(QCPPainter::pmVectorized);
        painter.scale(scale, scale);
        page.draw(painter);
    }
    const int dotsPerMetre = qRound(pngDotsPerInch / 0.0254);
    image.setDotsPerMeterX(dotsPerMetre);
    image.setDotsPerMeterY(dotsPerMetre);
    QBuffer buffer;
    return image.save(&buffer, "PNG") ? buffer.data() : QByteArray();
}

QByteArray toSvg(const Page& page) {
    QBuffer buffer;
    QSvgGenerator generator;
    generator.setOutputDevice(&buffer);
    generator.setResolution(screenDotsPerInch());
    generator.setSize(page.size());
    generator.setViewBox(QRect({}, page.size()));
    generator.setTitle("Headscope figure");
    generator.setDescription({});
    drawVectors(page, generator);
    // A token can hold control characters, which XML cannot.
    auto bytes = buffer.data();
    const auto isForbidden = [](unsigned char byte) { return byte < ' ' && byte != '\n' && byte != '\t'; };
    std::replace_if(bytes.begin(), bytes.end(), isForbidden, ' ');
    return bytes;
}

QByteArray toPdf(const Page& page, const QString& title) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter writer(&buffer);
    writer.setTitle(title);
    writer.setCreator("Headscope");
    writer.setResolution(screenDotsPerInch());
    const auto inches = QSizeF(page.size()) / screenDotsPerInch();
    writer.setPageSize(QPageSize(inches, QPageSize::Inch, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    drawVectors(page, writer);
    return buffer.data();
}

QByteArray toCsvBytes(const Figure& figure) {
    auto table = figure.numbers();
    if (!figure.caveat.isEmpty())
        for (auto& row : table)
            row.emplace_back(&row == &table.front() ? "caveat" : figure.caveat.toStdString());
    return QByteArray::fromStdString(toCsv(table));
}

/// Empty where the figure has nothing for the format.
QByteArray render(const Figure& figure, const QString& path) {
    const auto suffix = QFileInfo(path).suffix().toLower();
    if (suffix == "csv")
        return figure.numbers ? toCsvBytes(figure) : QByteArray();
    if (suffix != "png" && suffix != "svg" && suffix != "pdf")
        throw InputError("Cannot save ", path.toStdString(), ": the name must end in .png, .svg, .pdf or .csv.");
    if (!figure.plot && !figure.paint)
        return {};
    const Page page(figure);
    if (suffix == "png")
        return toPng(page);
    return suffix == "svg" ? toSvg(page) : toPdf(page, figure.title);
}

} // namespace

QPalette paperPalette() {
    QPalette palette(Qt::white, Qt::white);
    for (const auto role : {QPalette::Window, QPalette::Base})
        palette.setColor(role, Qt::white);
    for (const auto role : {QPalette::WindowText, QPalette::Text})
        palette.setColor(role, Qt::black);
    palette.setColor(QPalette::Highlight, 0x2166AC);
    palette.setColor(QPalette::HighlightedText, Qt::white);
    return palette;
}

bool isOnPaper(const QWidget* widget) {
    return widget->property(onPaperProperty).toBool();
}

void saveFigure(const Figure& figure, const QString& path) {
    const auto bytes = render(figure, path);
    if (bytes.isEmpty())
        throw InputError("Cannot save ", path.toStdString(), ": the figure has nothing to put in that format.");
    QSaveFile file(path);
    if (!file.open(QIODevice::WriteOnly) || file.write(bytes) != bytes.size() || !file.commit())
        throw InputError("Cannot save ", path.toStdString(), ": ", file.errorString().toStdString(),
                         ". Choose another folder or name.");
}

Figure withWords(Figure drawing, const Figure& words) {
    drawing.name = words.name;
    drawing.title = words.title;
    drawing.caption = words.caption;
    drawing.caveat = words.caveat;
    drawing.command = words.command;
    return drawing;
}

} // namespace headscope
