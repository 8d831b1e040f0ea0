#include "engine/core/strings.h"
#include "engine/data/formats/tablereaders.h"

namespace headscope {

Table readFastText(const fs::path& path, std::string_view text) {
    constexpr std::string_view mark = "__label__";
    Table table(path);
    for (int line = 1; !text.empty(); ++line) {
        auto rest = takeLine(text);
        std::string words;
        std::vector<std::string_view> labels;
        // Labels may stand anywhere, and some sets put a comma after them.
        for (auto at = rest.find(mark); at != std::string_view::npos; at = rest.find(mark)) {
            words += rest.substr(0, at);
            rest.remove_prefix(at + mark.size());
            labels.push_back(rest.substr(0, rest.find_first_of(" \t,")));
            rest.remove_prefix(std::min(rest.find_first_not_of(" \t,", labels.back().size()), rest.size()));
        }
        table.startRow(line);
        table.addCell("text", trimmed(words.append(rest)));
        for (const auto label : labels)
            table.addCell("label", label);
        table.finishRowUnlessBlank();
    }
    return table;
}

} // namespace headscope
