#include "widgets/figures/htmlpdf.h"

#include <QBuffer>
#include <QImage>
#include <QPainter>
#include <QPdfWriter>
#include <QRegularExpression>
#include <QSvgRenderer>
#include <QTextDocument>
#include <QUrl>

namespace headscope {
namespace {

constexpr int dotsPerInch = 96;
constexpr int drawingScale = 3;

/// Qt's HTML knows neither SVG nor figures, and its tables need their own rules.
constexpr auto paperStyle =
    "<style>body { font-size: 12px; margin: 0; } td, th { font-size: 9px; padding: 2px 5px; } "
    "table.tiles td { font-size: 11px; } pre { font-size: 9px; } h1 { font-size: 20px; }</style></head>";

QImage imageOf(const QByteArray& svg) {
    QSvgRenderer renderer(svg);
    QImage image(renderer.defaultSize() * drawingScale, QImage::Format_RGB32);
    image.fill(Qt::white);
    QPainter painter(&image);
    renderer.render(&painter);
    return image;
}

} // namespace

QByteArray pdfOf(QString html) {
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter writer(&buffer);
    writer.setCreator("Headscope");
    writer.setResolution(dotsPerInch);
    writer.setPageSize(QPageSize::A4);
    writer.setPageMargins({16, 16, 16, 16}, QPageLayout::Millimeter);
    const QSizeF page(writer.width(), writer.height());

    QTextDocument document;
    const QRegularExpression drawing("<svg .*?</svg>", QRegularExpression::DotMatchesEverythingOption);
    for (auto match = drawing.match(html); match.hasMatch(); match = drawing.match(html, match.capturedStart())) {
        const auto image = imageOf(match.captured().toUtf8());
        const auto name = QString("drawing-%1").arg(match.capturedStart());
        const auto natural = QSizeF(image.size()) / drawingScale;
        document.addResource(QTextDocument::ImageResource, QUrl(name), image);
        html.replace(match.capturedStart(), match.capturedLength(),
                     QString(R"(<p><img src="%1" width="%2"/></p>)")
                         .arg(name)
                         .arg(qRound(natural.scaled(natural.boundedTo(page * 0.95), Qt::KeepAspectRatio).width())));
    }
    html.replace("<figcaption>", "<h4>").replace("</figcaption>", "</h4>").replace("</head>", paperStyle);
    document.setHtml(html);
    document.setPageSize(page);
    writer.setTitle(document.metaInformation(QTextDocument::DocumentTitle));
    document.print(&writer);
    return buffer.data();
}

} // namespace headscope
