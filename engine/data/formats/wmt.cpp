#include "engine/data/formats/wmt.h"

#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/data/sources/filechoice.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

namespace headscope {
namespace {

using TagAttributes = std::map<std::string, std::string>;

/// As mteval reads text: a bare & stands for itself.
std::string withoutEntities(std::string_view text) {
    static const std::map<std::string_view, char32_t> named{
        {"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}};
    std::string plain;
    for (auto at = text.find('&'); at != std::string_view::npos; at = text.find('&')) {
        plain += text.substr(0, at);
        text.remove_prefix(at + 1);
        const auto end = text.substr(0, 10).find(';');
        const auto name = text.substr(0, end == std::string_view::npos ? 0 : end);
        std::uint32_t point = named.contains(name) ? named.at(name) : 0;
        const bool isHex = name.starts_with("#x");
        if (name.starts_with('#'))
            std::from_chars(name.data() + (isHex ? 2 : 1), name.data() + name.size(), point, isHex ? 16 : 10);
        const bool isCharacter = point > 0 && point <= 0x10FFFF && (point < 0xD800 || point > 0xDFFF);
        plain += isCharacter ? encodeUtf8(std::u32string(1, point)) : "&";
        text.remove_prefix(isCharacter ? end + 1 : 0);
    }
    return plain.append(text);
}

/// Names in lower case. SGML needs no quotes around a value.
TagAttributes attributesOf(std::string_view tag) {
    TagAttributes attributes;
    for (auto sign = tag.find('='); sign != std::string_view::npos; sign = tag.find('=')) {
        const auto before = trimmed(tag.substr(0, sign));
        tag.remove_prefix(std::min(tag.find_first_not_of(" \t\n", sign + 1), tag.size()));
        const bool isQuoted = tag.starts_with('"') || tag.starts_with('\'');
        const auto end = std::min(isQuoted ? tag.find(tag.front(), 1) : tag.find_first_of(" \t\n"), tag.size());
        attributes[asciiLower(before.substr(before.find_last_of(" \t\n") + 1))] =
            withoutEntities(tag.substr(0, end).substr(isQuoted ? 1 : 0));
        tag.remove_prefix(std::min(end + 1, tag.size()));
    }
    return attributes;
}

std::string firstAttribute(const TagAttributes& attributes, std::initializer_list<const char*> names) {
    for (const char* name : names)
        if (const auto found = attributes.find(name); found != attributes.end())
            return excerpt(found->second);
    return {};
}

/// The SGML is not well-formed XML, and nor are many files that say they are. So this looks only for the tags it knows.
class WmtFile {
public:
    struct Segment {
        WmtSide side = WmtSide::Source;
        /// The translator or the system.
        std::string author;
        std::string language;
        std::string document;
        std::string origin;
        std::string genre;
        std::string id;
        std::string text;
        int line = 0;
    };

    WmtFile(const fs::path& path, std::string_view text, std::vector<std::string>& notes) : m_path(path) {
        LineCounter lines(text);
        for (auto at = text.find('<'); at != std::string_view::npos; at = text.find('<', at + 1)) {
            const auto end = text.find(text.substr(at).starts_with("<!--") ? "-->" : ">", at);
            if (end == std::string_view::npos)
                break;
            const auto tag = text.substr(at + 1, end - at - 1);
            const auto name = asciiLower(std::string(tag.substr(0, tag.find_first_of(" \t\n/"))));
            m_next.line = lines.lineAt(at);
            at = end;
            if (name == "seg")
                at += addSegment(tag, text.substr(end + 1));
            else
                open(name, tag);
        }
        if (m_suiteSegments > 0)
            notes.push_back(
                concat(path.filename().string(), ": the documents of test suites are left out, as in sacreBLEU."));
        if (m_segments.empty())
            throw InputError(path.string(), " has no <seg> to read. Choose one of WMT's test sets, or plain text.");
    }

    bool has(WmtSide side) const { return std::ranges::count(m_segments, side, &Segment::side) > 0; }

    /// For each id in the order of the file, its segments on that side.
    std::vector<std::vector<const Segment*>> rows(WmtSide side, const std::string& choice) const {
        // A set of SGML may serve as any side, as when the direction is reversed.
        if (!m_isWmtXml && !has(side) &&
            std::ranges::count(m_segments, m_segments.front().side, &Segment::side) == std::ssize(m_segments))
            side = m_segments.front().side;
        std::vector<std::vector<const Segment*>> rows;
        std::map<std::string_view, std::size_t> rowOfId;
        std::set<std::string> languages, offered;
        for (const auto& segment : m_segments) {
            if (segment.side != side)
                continue;
            offered.insert({segment.author, segment.language});
            if (!choice.empty() && choice != segment.author && choice != segment.language)
                continue;
            languages.insert(segment.language);
            const auto [entry, isNew] = rowOfId.try_emplace(segment.id, rows.size());
            auto& row = isNew ? rows.emplace_back() : rows[entry->second];
            const auto isTwin = [&](const Segment* other) {
                return other->author == segment.author && other->language == segment.language;
            };
            if (row.size() == DataLimits::columns || std::ranges::any_of(row, isTwin))
                throw InputError(m_path.string(), ", line ", segment.line, ": ", segment.id,
                                 " is there twice. Give each <seg> of a <doc> an id of its own.");
            row.push_back(&segment);
        }
        offered.erase("");
        languages.erase("");
        if (!has(side))
            refuseMissing(side);
        if (rows.empty() || (side != WmtSide::Source && languages.size() > 1))
            askForChoice({offered.begin(), offered.end()});
        return rows;
    }

    /// As rows(), where a row must have one text.
    std::vector<const Segment*> singleRows(WmtSide side, const std::string& choice) const {
        std::vector<const Segment*> segments;
        for (const auto& row : rows(side, choice)) {
            std::vector<std::string> authors(row.size());
            std::ranges::transform(row, authors.begin(), &Segment::author);
            if (row.size() > 1)
                askForChoice(authors);
            segments.push_back(row.front());
        }
        return segments;
    }

private:
    [[noreturn]] void refuseMissing(WmtSide side) const {
        throw InputError(m_path.string(), " has no ",
                         side == WmtSide::Source      ? "sources (<src>)"
                         : side == WmtSide::Reference ? "references (<ref>)"
                                                      : "system's translations (<hyp>)",
                         ". Choose the file that has them.");
    }

    [[noreturn]] void askForChoice(const std::vector<std::string>& names) const {
        if (names.empty())
            throw InputError(m_path.string(),
                             " names no translator or system. Leave out the colon and what follows it.");
        throw InputError(m_path.string(), " has the translations ", listSome(names), ". Choose one: ", m_path.string(),
                         ':', names.front());
    }

    void open(const std::string& name, std::string_view tag) {
        static const std::map<std::string, WmtSide> sides{
            {"srcset", WmtSide::Source}, {"refset", WmtSide::Reference}, {"tstset", WmtSide::Hypothesis},
            {"src", WmtSide::Source},    {"ref", WmtSide::Reference},    {"hyp", WmtSide::Hypothesis}};
        if (name == "supplemental" || tag.starts_with("/supplemental"))
            m_isSupplement = !tag.starts_with('/') && !tag.ends_with('/');
        if (name != "doc" && !sides.contains(name))
            return;
        const auto attributes = attributesOf(tag);
        const auto author = firstAttribute(attributes, {"translator", "system", "refid", "sysid"});
        m_position = 0;
        if (name == "doc") {
            m_next.document = firstAttribute(attributes, {"docid", "id"});
            m_next.origin = firstAttribute(attributes, {"origlang"});
            m_next.genre = firstAttribute(attributes, {"domain", "genre"});
            m_next.author = m_authorOfSet.empty() ? author : m_authorOfSet;
            m_isInSuite = attributes.contains("testsuite");
        } else {
            m_isWmtXml = !name.ends_with("set");
            m_next.side = sides.at(name);
            m_next.author = m_authorOfSet = author;
            m_next.language = firstAttribute(attributes, {"lang", "language", "trglang"});
        }
    }

    /// Returns the length of its content.
    std::size_t addSegment(std::string_view tag, std::string_view rest) {
        std::size_t end = 0;
        const auto isAt = [&](std::string_view mark) {
            return asciiLower(std::string(rest.substr(end, mark.size()))) == mark;
        };
        while (!tag.ends_with('/') && !isAt("</seg"))
            if (end = rest.find('<', end + 1); end == std::string_view::npos || isAt("<seg "))
                throw InputError(m_path.string(), ", line ", m_next.line,
                                 ": this <seg> does not end. Close it with </seg>, or copy the file again.");
        m_suiteSegments += m_isInSuite ? 1 : 0;
        if (m_isInSuite || m_isSupplement)
            return end;
        if (m_segments.size() == DataLimits::rows)
            throw InputError(m_path.string(), " has more than the limit of ", DataLimits::rows,
                             " segments. Save a part of it.");
        const auto id = firstAttribute(attributesOf(tag), {"id"});
        const auto content = replaceAll(trimmed(rest.substr(0, end)), "\n", " ");
        auto& segment = m_segments.emplace_back(m_next);
        segment.id =
            concat("segment ", id.empty() ? concat(++m_position) : id, " of document '", segment.document, "'");
        segment.text = content.starts_with("<![CDATA[") && content.ends_with("]]>")
                           ? content.substr(9, content.size() - 12)
                           : withoutEntities(content);
        return end;
    }

    const fs::path& m_path;
    std::vector<Segment> m_segments;
    /// What the tags so far say of the next segment.
    Segment m_next;
    std::string m_authorOfSet;
    int m_position = 0;
    int m_suiteSegments = 0;
    bool m_isInSuite = false;
    bool m_isSupplement = false;
    bool m_isWmtXml = false;
};

} // namespace

Table readWmtSide(const fs::path& path, std::string_view text, WmtSide side, const std::string& choice,
                  std::vector<std::string>& notes) {
    const WmtFile file(path, text, notes);
    Table table(path);
    const auto addRow = [&table](std::span<const WmtFile::Segment* const> row) {
        table.startRow(row.front()->line);
        table.segmentIds.push_back(row.front()->id);
        for (const auto* segment : row)
            table.addCell("text", segment->text);
    };
    if (side == WmtSide::Reference)
        std::ranges::for_each(file.rows(side, choice), addRow);
    else
        for (const auto* segment : file.singleRows(side, choice))
            addRow({&segment, 1});
    return table;
}

std::optional<Table> readWmtPairs(const fs::path& path, std::string_view text, const std::string& choice,
                                  std::vector<std::string>& notes) {
    std::vector<std::string> ownNotes;
    const WmtFile file(path, text, ownNotes);
    if (!file.has(WmtSide::Source) || !file.has(WmtSide::Reference))
        return std::nullopt;
    std::ranges::move(ownNotes, std::back_inserter(notes));
    std::map<std::string_view, std::vector<const WmtFile::Segment*>> references;
    for (const auto& row : file.rows(WmtSide::Reference, choice))
        references.emplace(row.front()->id, row);
    Table table(path);
    for (const auto* source : file.singleRows(WmtSide::Source, {})) {
        table.startRow(source->line);
        table.addCell("source", source->text);
        for (const auto* reference : references[source->id])
            table.addCell("reference", reference->text);
        for (const auto& [name, value] :
             {std::pair{"docid", source->document}, {"origlang", source->origin}, {"genre", source->genre}})
            if (!value.empty())
                table.addCell(name, value);
        table.finishRow();
    }
    return table;
}

} // namespace headscope
