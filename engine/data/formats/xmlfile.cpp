#include "engine/data/formats/xmlfile.h"

#include "engine/core/utf8.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace headscope {
namespace {

bool holdsCodes(std::string_view element) {
    constexpr std::array names{"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec", "cp"};
    return std::ranges::count(names, element) > 0;
}

class PrefixRemover : public pugi::xml_tree_walker {
public:
    bool for_each(pugi::xml_node& node) override {
        offset = node.offset_debug();
        // A shorter name stays in place, and so keeps its offset.
        if (const char* colon = std::strchr(node.name(), ':'))
            node.set_name(std::string(colon + 1).c_str());
        return static_cast<std::size_t>(depth()) <= DataLimits::nesting;
    }

    std::ptrdiff_t offset = 0;
};

/// Returns whether it left codes out.
bool appendText(const pugi::xml_node& element, std::string& text) {
    bool hasCodes = false;
    for (const auto& child : element.children()) {
        if (child.type() != pugi::node_element)
            text += child.value();
        else if (holdsCodes(child.name()) || appendText(child, text))
            hasCodes = true;
    }
    return hasCodes;
}

} // namespace

XmlFile::XmlFile(fs::path path, std::string_view text) : m_path(std::move(path)), m_lines(text) {
    // The tree takes ten times the room of a file that is all tags.
    if (std::cmp_greater(std::ranges::count(text, '<') + std::ranges::count(text, '='), DataLimits::cells))
        throw InputError(m_path.string(), " has more than the limit of ", DataLimits::cells,
                         " tags and attributes. Save a part of it.");
    // A space between two inline elements is text.
    const auto parsed = m_document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_ws_pcdata,
                                               pugi::encoding_utf8);
    if (!parsed)
        throw InputError(placeAt(parsed.offset), "this is not well-formed XML (", parsed.description(),
                         "). Export the file again.");
    if (PrefixRemover walker; !m_document.traverse(walker))
        throw InputError(placeAt(walker.offset), "nested deeper than the limit of ", DataLimits::nesting,
                         " levels. Export the file without formatting.");
}

std::string XmlFile::checked(const pugi::xml_node& node, std::string text) {
    if (!isValidUtf8(text))
        throw InputError(place(node), "a reference such as &#xD800; names no character. Remove it.");
    return text;
}

std::string XmlFile::sentence(const pugi::xml_node& segment) {
    std::string text;
    m_sentencesWithCodes += appendText(segment, text) ? 1 : 0;
    return checked(segment, std::move(text));
}

void XmlFile::noteCodes(std::vector<std::string>& notes) const {
    if (m_sentencesWithCodes > 0)
        notes.push_back(concat("Segments whose formatting codes are left out: ", m_sentencesWithCodes, "."));
}

std::string XmlFile::placeAt(std::ptrdiff_t offset) {
    return concat(m_path.string(), ", line ", m_lines.lineAt(offset), ": ");
}

} // namespace headscope
