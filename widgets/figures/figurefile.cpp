#include "widgets/figures/figurefile.h"

#include "engine/core/errors.h"
#include "widgets/figures/figurepage.h"
#include "widgets/look.h"

#include <QBuffer>
#include <QPdfWriter>
#include <QSaveFile>
#include <QSvgGenerator>
#include <qcustomplot.h>

namespace headscope {
namespace {

void drawPage(const FigurePage& page, QPaintDevice& device, double scale = 1) {
    QCPPainter painter(&device);
    painter.scale(scale, scale);
    page.draw(painter);
}

QByteArray toPng(const QImage& image) {
    QBuffer buffer;
    return image.save(&buffer, "PNG") ? buffer.data() : QByteArray();
}

QByteArray toSvg(const FigurePage& page) {
    QBuffer buffer;
    QSvgGenerator generator;
    generator.setOutputDevice(&buffer);
    generator.setResolution(screenDotsPerInch());
    generator.setSize(page.size().toSize());
    generator.setViewBox(QRectF({}, page.size()));
    generator.setTitle("Headscope figure");
    generator.setDescription({});
    drawPage(page, generator);
    // A token can hold control characters, which XML cannot.
    auto bytes = buffer.data();
    const auto isForbidden = [](unsigned char byte) { return byte < ' ' && byte != '\n' && byte != '\t'; };
    std::replace_if(bytes.begin(), bytes.end(), isForbidden, ' ');
    return bytes;
}

QByteArray toPdf(const FigurePage& page, const QString& title) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter writer(&buffer);
    writer.setTitle(title);
    writer.setCreator("Headscope");
    writer.setResolution(screenDotsPerInch());
    writer.setPageSize(QPageSize(page.size() / screenDotsPerInch(), QPageSize::Inch, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    drawPage(page, writer);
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
QByteArray render(const Figure& figure, const QString& path, const FigureStyle& style) {
    const auto suffix = QFileInfo(path).suffix().toLower();
    if (suffix == "csv")
        return figure.numbers ? toCsvBytes(figure) : QByteArray();
    if (suffix != "png" && suffix != "svg" && suffix != "pdf")
        throw InputError("Cannot save ", path.toStdString(), ": the name must end in .png, .svg, .pdf or .csv.");
    if (!figure.hasDrawing())
        return {};
    if (suffix == "png")
        return toPng(imageOf(figure, style));
    const FigurePage page(figure, style);
    return suffix == "svg" ? toSvg(page) : toPdf(page, figure.title);
}

} // namespace

double fittingHeight(const Figure& figure, const FigureStyle& style) {
    return FigurePage(figure, style).fittingHeight() / screenDotsPerInch();
}

QImage imageOf(const Figure& figure, const FigureStyle& style, double dotsPerInch) {
    const FigurePage page(figure, style);
    const double scale = dotsPerInch / screenDotsPerInch();
    QImage image((page.size() * scale).toSize(), QImage::Format_RGB32);
    if (image.isNull() || !figure.hasDrawing())
        return {};
    image.fill(Qt::white);
    drawPage(page, image, scale);
    const int dotsPerMetre = qRound(dotsPerInch / 0.0254);
    image.setDotsPerMeterX(dotsPerMetre);
    image.setDotsPerMeterY(dotsPerMetre);
    return image;
}

void saveFigure(const Figure& figure, const QString& path, const FigureStyle& style) {
    const auto bytes = render(figure, path, style);
    if (bytes.isEmpty())
        throw InputError("Cannot save ", path.toStdString(), ": the figure has nothing to put in that format.");
    QSaveFile file(path);
    if (!file.open(QIODevice::WriteOnly) || file.write(bytes) != bytes.size() || !file.commit())
        throw InputError("Cannot save ", path.toStdString(), ": ", file.errorString().toStdString(),
                         ". Choose another folder or name.");
}

} // namespace headscope
