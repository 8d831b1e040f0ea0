#pragma once

#include "engine/io/textfile.h"

#include <pugixml.hpp>

namespace headscope {

/// Well-formed XML in UTF-8, within the limit on nesting. Its elements' names are without their namespaces' prefixes.
/// Failures are InputErrors.
class XmlFile {
public:
    /// `text` must outlive it.
    XmlFile(fs::path path, std::string_view text);

    pugi::xml_node root() const { return m_document.document_element(); }
    int line(const pugi::xml_node& node) { return m_lines.lineAt(node.offset_debug()); }
    /// "FILE, line N: ", with which a message about the node begins.
    std::string place(const pugi::xml_node& node) { return placeAt(node.offset_debug()); }
    /// Returns a text from that node, if it is UTF-8.
    std::string checked(const pugi::xml_node& node, std::string text);
    /// The text of a segment of TMX or XLIFF, without the original document's formatting codes.
    std::string sentence(const pugi::xml_node& segment);
    void noteCodes(std::vector<std::string>& notes) const;

private:
    std::string placeAt(std::ptrdiff_t offset);

    fs::path m_path;
    LineCounter m_lines;
    pugi::xml_document m_document;
    int m_sentencesWithCodes = 0;
};

} // namespace headscope
