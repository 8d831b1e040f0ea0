#include "engine/core/strings.h"
#include "engine/data/formats/tablereaders.h"
#include "engine/data/formats/xmlfile.h"

#include <map>
#include <set>

namespace headscope {
namespace {

class XliffReader {
public:
    XliffReader(const fs::path& path, std::string_view text) : m_file(path, text), m_table(path) {}

    Table read(std::vector<std::string>& notes) {
        std::set<std::string> directions;
        for (const auto& file : m_file.root().children("file")) {
            if (const std::string target = file.attribute("target-language").value(); !target.empty())
                directions.insert(m_file.checked(
                    file, asciiLower(concat(file.attribute("source-language").value(), " to ", target))));
            addUnitsBelow(file, true);
        }
        if (directions.size() > 1)
            throw InputError(m_table.path.string(), " has several pairs of languages, such as ",
                             excerpt(*directions.begin()), " and ", excerpt(*directions.rbegin()),
                             ". Export one pair.");
        m_file.noteCodes(notes);
        if (m_locked > 0)
            notes.push_back(concat("Units left out because they are not to be translated: ", m_locked, "."));
        return std::move(m_table);
    }

private:
    void addUnitsBelow(const pugi::xml_node& node, bool isTranslated) {
        const std::string_view name = node.name();
        isTranslated = node.attribute("translate").as_bool(isTranslated);
        if (name == "file" || name == "body" || name == "group" || name == "unit") {
            for (const auto& child : node.children())
                addUnitsBelow(child, isTranslated);
        } else if (name == "trans-unit" || name == "segment") {
            if (isTranslated && node.attribute("restype").value() != std::string_view("x-gettext-domain-header"))
                addUnit(node);
            else
                ++m_locked;
        }
    }

    void addUnit(const pugi::xml_node& unit) {
        const auto target = unit.child("target");
        // Tools fill a target with its source until somebody translates it.
        const std::string_view state = target.attribute("state").as_string(unit.attribute("state").value());
        const bool isPending = state == "new" || state == "needs-translation" || state == "initial";
        const auto addPair = [&](const pugi::xml_node& from, const pugi::xml_node& to) {
            const auto source = m_file.sentence(from), reference = m_file.sentence(to);
            if (isBlank(source))
                return;
            m_table.startRow(m_file.line(unit));
            m_table.addCell("source", source);
            // XLIFF 2 has no other state for a translation that nobody has marked.
            if (!isBlank(reference) && (!isPending || (state == "initial" && reference != source)))
                m_table.addCell("reference", reference);
            m_table.finishRow();
        };
        // XLIFF 1.2 marks the sentences of a paragraph.
        static const pugi::xpath_query marks(".//mrk[@mtype='seg']");
        std::map<std::string_view, pugi::xml_node> targets;
        if (unit.child("seg-source"))
            for (const auto& mark : target.select_nodes(marks))
                targets.emplace(mark.node().attribute("mid").value(), mark.node());
        if (targets.empty())
            return addPair(unit.child("source"), target);
        for (const auto& mark : unit.child("seg-source").select_nodes(marks))
            addPair(mark.node(), targets[mark.node().attribute("mid").value()]);
    }

    XmlFile m_file;
    Table m_table;
    int m_locked = 0;
};

} // namespace

Table readXliff(const fs::path& path, std::string_view text, std::vector<std::string>& notes) {
    return XliffReader(path, text).read(notes);
}

} // namespace headscope
