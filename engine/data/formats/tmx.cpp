#include "engine/core/strings.h"
#include "engine/data/formats/tablereaders.h"
#include "engine/data/formats/xmlfile.h"

namespace headscope {

Table readTmx(const fs::path& path, std::string_view text, std::vector<std::string>& notes) {
    if (text.find("<tmx") == std::string_view::npos)
        throw InputError(path.string(),
                         " is XML, but not TMX, XLIFF or WMT's, and Headscope reads no other XML. Export it ",
                         "as one of those, or as plain text with one sentence a line.");
    XmlFile file(path, text);
    Table table(path);
    table.holdsLanguages = true;
    table.sourceLanguage = file.root().child("header").attribute("srclang").value();
    for (const auto& unit : file.root().child("body").children("tu")) {
        table.startRow(file.line(unit));
        for (const auto& variant : unit.children("tuv")) {
            // TMX 1.1 has "lang". Tools disagree on the letter case of a language, even within a file.
            const auto language =
                asciiLower(variant.attribute("xml:lang").as_string(variant.attribute("lang").value()));
            if (language.empty())
                throw InputError(file.place(variant), "this <tuv> has no language. Add its xml:lang.");
            table.addCell(file.checked(variant, language), file.sentence(variant.child("seg")));
        }
        table.finishRow();
    }
    file.noteCodes(notes);
    return table;
}

} // namespace headscope
