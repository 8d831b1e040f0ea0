#pragma once

#include "engine/study/views.h"

namespace headscope {

/// One HTML page that needs no other file and runs no script. Every text that it is given stays text.
class HtmlPage {
public:
    /// One figure of the verdict.
    struct Tile {
        std::string title;
        std::string figure;
        std::string basis;
    };

    /// On paper nothing can be unfolded, so such a page leaves out the numbers and shows the commands.
    HtmlPage(const std::string& title, bool isForPaper);

    void addTiles(const std::vector<Tile>& tiles);

    void addHeading(std::string_view text);
    /// These three pass over an empty text.
    void addParagraph(const std::string& text);
    void addWarning(const std::string& text);
    void addCommand(const std::string& command);
    /// Names and their values. Those without a value are left out.
    void addFacts(const std::vector<std::pair<std::string, std::string>>& facts);
    void addView(const View& view);
    /// Folded away.
    void addNumbers(const CsvTable& table);

    std::string text() const;
    /// Without the title, and without styles that would reach the page around it.
    std::string fragment() const;

private:
    void addTable(const CsvTable& table);

    std::string m_title;
    std::string m_body;
    bool m_isForPaper;
};

} // namespace headscope
