#pragma once

#include "widgets/figure.h"

namespace headscope {

/// One HTML page that needs no other file and runs no script. Every text that it is given stays text.
class HtmlPage {
public:
    explicit HtmlPage(const QString& title);

    void addHeading(const QString& text);
    void addParagraph(const QString& text);
    void addWarning(const QString& text);
    /// Names and their values. Those without a value are left out.
    void addFacts(const QList<std::pair<QString, QString>>& facts);
    /// Numbers are rounded to five digits.
    void addTable(const CsvTable& table);
    /// Without the folders of its files, since the page is for others.
    void addCommand(const QString& command);
    /// Its drawing, with its numbers and its command folded away below.
    void addFigure(const Figure& figure);

    QByteArray bytes() const;

private:
    QString m_title;
    QString m_body;
};

} // namespace headscope
