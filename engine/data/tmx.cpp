#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/data/tablereaders.h"

#include <pugixml.hpp>

namespace headscope {
namespace {

/// These hold the original document's formatting codes, which are no part of the sentence.
bool holdsCodes(std::string_view element) {
    return element == "bpt" || element == "ept" || element == "it" || element == "ph" || element == "ut";
}

class DepthCheck : public pugi::xml_tree_walker {
public:
    bool for_each(pugi::xml_node& node) override {
        offset = node.offset_debug();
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

bool isXml(const fs::path& path, std::string_view text) {
    const auto extension = extensionOf(path);
    return extension == ".tmx" || extension == ".sgm" || text.starts_with("<?xml") || text.starts_with("<tmx") ||
           text.starts_with("<!DOCTYPE tmx");
}

Table readTmx(const fs::path& path, std::string_view text, std::vector<std::string>& notes) {
    if (text.find("<tmx") == std::string_view::npos)
        throw InputError(path.string(), " has no <tmx> element, and Headscope reads no other XML or SGML. Export it ",
                         "as TMX, or as plain text with one sentence a line.");
    LineCounter lines(text);
    const auto place = [&](std::ptrdiff_t offset) {
        return concat(path.string(), ", line ", lines.lineAt(offset), ": ");
    };
    pugi::xml_document document;
    // A space between two inline elements is text.
    const auto parsed = document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_ws_pcdata,
                                             pugi::encoding_utf8);
    if (!parsed)
        throw InputError(place(parsed.offset), "this is not well-formed XML (", parsed.description(),
                         "). Export the file again.");
    if (DepthCheck check; !document.traverse(check))
        throw InputError(place(check.offset), "nested deeper than the limit of ", DataLimits::nesting,
                         " levels. Export the file without formatting.");

    Table table(path);
    table.holdsLanguages = true;
    table.sourceLanguage = document.child("tmx").child("header").attribute("srclang").value();
    int formatted = 0;
    for (const auto& unit : document.child("tmx").child("body").children("tu")) {
        table.startRow(lines.lineAt(unit.offset_debug()));
        for (const auto& variant : unit.children("tuv")) {
            // TMX 1.1 has "lang". Tools disagree on the letter case of a language, even within a file.
            const auto language =
                asciiLower(variant.attribute("xml:lang").as_string(variant.attribute("lang").value()));
            std::string segment;
            formatted += appendText(variant.child("seg"), segment) ? 1 : 0;
            if (language.empty())
                throw InputError(place(variant.offset_debug()), "this <tuv> has no language. Add its xml:lang.");
            if (!isValidUtf8(segment) || !isValidUtf8(language))
                throw InputError(place(variant.offset_debug()), "a reference such as &#xD800; names no character. ",
                                 "Remove it.");
            table.addCell(language, segment);
        }
        table.finishRow();
    }
    if (formatted > 0)
        notes.push_back(concat("Segments whose formatting codes are left out: ", formatted, "."));
    return table;
}

} // namespace headscope
