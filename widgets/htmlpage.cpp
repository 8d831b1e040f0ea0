#include "widgets/htmlpage.h"

#include "widgets/look.h"

#include <QRegularExpression>

namespace headscope {
namespace {

/// All of a model's attention on one sentence would be millions.
constexpr std::size_t mostRows = 2000;

constexpr auto head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'"/>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #111; background: #fff; max-width: 84em; margin: 2em auto;
       padding: 0 1em; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #ccc; }
table { border-collapse: collapse; font-size: 90%; }
th, td { padding: 2px 10px 2px 0; text-align: left; vertical-align: top; border-bottom: 1px solid #e4e4e4; }
td.number { text-align: right; font-variant-numeric: tabular-nums; }
figure { display: inline-block; vertical-align: top; max-width: 100%; margin: 0.8em 1.2em 0.8em 0; }
img { max-width: 100%; height: auto; }
pre { white-space: pre-wrap; overflow-wrap: anywhere; background: #f4f4f4; padding: 0.6em; font-size: 85%; }
summary { color: #555; cursor: pointer; }
.scrolls { overflow-x: auto; }
.warning { color: #be2a1d; font-weight: bold; }
</style>
)";

QString escaped(QString text) {
    for (auto& character : text)
        if (character.unicode() < ' ' && character != '\n' && character != '\t')
            character = ' ';
    return text.toHtmlEscaped();
}

QString element(const QString& name, const QString& text, const QString& attributes = {}) {
    return '<' + name + attributes + '>' + escaped(text) + "</" + name + '>';
}

/// Without the quotes and the guard against formulas that a CSV file needs.
QString textOf(const CsvCell& cell) {
    auto text = toQString(cell.text());
    if (text.startsWith('"'))
        text = text.sliced(1, text.size() - 2).replace("\"\"", "\"");
    const auto unguarded = text.mid(1);
    return text.startsWith('\'') && CsvCell(unguarded.toStdString()).text() == cell.text() ? unguarded : text;
}

QString cellOf(const CsvCell& cell) {
    const auto text = textOf(cell);
    bool isNumber = false;
    const double number = text.toDouble(&isNumber);
    // Only what is spelt as computed numbers are, so that a label such as "007" stays as it is.
    if (!isNumber || CsvCell(number).text() != cell.text())
        return element("td", text);
    return element("td", text.contains('.') ? QString::number(number, 'g', 5) : text, " class=\"number\"");
}

/// The options of a command that name whole paths keep only the last part. A prefix is text, whatever it looks like.
QString withBareNames(QString command) {
    static const QRegularExpression folders(R"(( --(?![a-z-]*prefix)[a-z-]+ )(?:/[^\s']*/|(')/(?:[^']|'\\'')*/))");
    return command.replace(folders, "\\1\\2");
}

} // namespace

HtmlPage::HtmlPage(const QString& title) : m_title(title), m_body(element("h1", title) + '\n') {}

void HtmlPage::addHeading(const QString& text) {
    m_body += element("h2", text) + '\n';
}

void HtmlPage::addParagraph(const QString& text) {
    if (!text.isEmpty())
        m_body += element("p", text) + '\n';
}

void HtmlPage::addWarning(const QString& text) {
    if (!text.isEmpty())
        m_body += element("p", text, " class=\"warning\"") + '\n';
}

void HtmlPage::addFacts(const QList<std::pair<QString, QString>>& facts) {
    m_body += "<table>\n";
    for (const auto& [name, value] : facts)
        if (!value.isEmpty())
            m_body += "<tr>" + element("th", name, " scope=\"row\"") + element("td", value) + "</tr>\n";
    m_body += "</table>\n";
}

void HtmlPage::addTable(const CsvTable& table) {
    m_body += "<div class=\"scrolls\"><table>\n";
    for (std::size_t row = 0; row < std::min(table.size(), mostRows + 1); ++row) {
        m_body += "<tr>";
        for (const auto& cell : table[row])
            m_body += row == 0 ? element("th", textOf(cell)) : cellOf(cell);
        m_body += "</tr>\n";
    }
    m_body += "</table></div>\n";
    if (table.size() > mostRows + 1)
        addParagraph(QObject::tr("These are the first %1 of %2 rows. The window saves them all as CSV.")
                         .arg(formatCount(mostRows), formatCount(std::ssize(table) - 1)));
}

void HtmlPage::addCommand(const QString& command) {
    if (!command.isEmpty())
        m_body += "<details>" + element("summary", QObject::tr("Command")) + element("pre", withBareNames(command)) +
                  "</details>\n";
}

void HtmlPage::addFigure(const Figure& figure) {
    const bool isDrawn = figure.plot || figure.paint;
    if (!isDrawn && !figure.numbers)
        return;
    m_body += "<figure>\n";
    if (isDrawn) {
        // As an image, SVG can neither run nor load anything.
        m_body += "<img alt=\"" + escaped(QStringList{figure.title, figure.caption, figure.caveat}.join(". ")) +
                  "\" src=\"data:image/svg+xml;base64," + svgOf(figure).toBase64() + "\"/>\n";
    } else {
        addParagraph(figure.title);
        addWarning(figure.caveat);
    }
    if (figure.numbers) {
        m_body += isDrawn ? "<details>" + element("summary", QObject::tr("Numbers")) : QString();
        addTable(figure.numbers());
        m_body += isDrawn ? "</details>\n" : "";
    }
    addCommand(figure.command);
    m_body += "</figure>\n";
}

QByteArray HtmlPage::bytes() const {
    return (head + element("title", m_title) + "\n</head>\n<body>\n" + m_body + "</body>\n</html>\n").toUtf8();
}

} // namespace headscope
