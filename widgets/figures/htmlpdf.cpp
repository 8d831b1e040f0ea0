#include "widgets/figures/htmlpdf.h"

#include <QAbstractTextDocumentLayout>
#include <QBuffer>
#include <QImage>
#include <QPainter>
#include <QPdfWriter>
#include <QRegularExpression>
#include <QSvgRenderer>
#include <QTextBlock>
#include <QTextCursor>
#include <QTextDocument>
#include <QUrl>

namespace headscope {
namespace {

constexpr int dotsPerInch = 96;
constexpr int drawingScale = 3;

/// Drawings are made for a screen, whose type is larger.
constexpr double drawingSize = 0.8;

/// Qt's HTML knows only a part of CSS.
constexpr auto paperStyle = R"(<style>
body { font-size: 12px; } h1 { font-size: 20px; } p { white-space: pre-line; margin: 6px 0; }
pre { font-size: 8px; white-space: pre-wrap; color: #555; }
table { border-collapse: collapse; margin: 6px 0; }
td, th { font-size: 9px; padding: 2px 5px; text-align: left; border-bottom: 1px solid #e4e4e4; }
td.number, th.number { text-align: right; }
table.dense td, table.dense th { font-size: 8px; padding: 2px 3px; } table.dense td.sentence { font-size: 9px; }
table.tiles td { font-size: 11px; background: #f1f4f8; border: 4px solid #fff; padding: 10px; }
.figure { font-size: 24px; font-weight: bold; } .warning { color: #be2a1d; font-weight: bold; }
</style>)";

QImage imageOf(const QByteArray& svg) {
    QSvgRenderer renderer(svg);
    QImage image(renderer.defaultSize() * drawingScale, QImage::Format_RGB32);
    image.fill(Qt::white);
    QPainter painter(&image);
    renderer.render(&painter);
    return image;
}

/// Qt would leave a heading at the foot of a page.
void keepHeadingsWithWhatFollows(QTextDocument& document) {
    const auto pageOf = [&document](const QTextBlock& block) {
        const auto top = document.documentLayout()->blockBoundingRect(block).top();
        const auto firstLine = block.layout()->lineCount() > 0 ? block.layout()->lineAt(0).y() : 0;
        return static_cast<int>((top + firstLine) / document.pageSize().height());
    };
    for (auto block = document.begin(); block.isValid(); block = block.next()) {
        auto following = block;
        while (following.isValid() && (following.blockFormat().headingLevel() > 0 || following.text().isEmpty()))
            following = following.next();
        if (block.blockFormat().headingLevel() == 0 || !following.isValid() || pageOf(block) == pageOf(following))
            continue;
        QTextBlockFormat startsPage;
        startsPage.setPageBreakPolicy(QTextFormat::PageBreak_AlwaysBefore);
        QTextCursor(block).mergeBlockFormat(startsPage);
        // Laying out only what changed misplaces the blocks between later tables.
        document.markContentsDirty(0, document.characterCount());
    }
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
    document.documentLayout()->setPaintDevice(&writer);
    const QRegularExpression drawing("<svg .*?</svg>", QRegularExpression::DotMatchesEverythingOption);
    for (auto match = drawing.match(html); match.hasMatch(); match = drawing.match(html, match.capturedStart())) {
        const auto image = imageOf(match.captured().toUtf8());
        const auto name = QString("drawing-%1").arg(match.capturedStart());
        const auto natural = QSizeF(image.size()) * drawingSize / drawingScale;
        const auto size = natural.scaled(natural.boundedTo(page * 0.9), Qt::KeepAspectRatio).toSize();
        document.addResource(QTextDocument::ImageResource, QUrl(name), image);
        html.replace(
            match.capturedStart(), match.capturedLength(),
            QString(R"(<p><img src="%1" width="%2" height="%3"/></p>)").arg(name).arg(size.width()).arg(size.height()));
    }
    html.replace("<figcaption>", "<h4>").replace("</figcaption>", "</h4>");
    html.replace(QRegularExpression("<style>.*?</style>", QRegularExpression::DotMatchesEverythingOption), paperStyle);
    document.setHtml(html);
    document.setPageSize(page);
    keepHeadingsWithWhatFollows(document);
    writer.setTitle(document.metaInformation(QTextDocument::DocumentTitle));
    document.print(&writer);
    return buffer.data();
}

} // namespace headscope
