#include "engine/data/formats/node.h"

#include <set>

namespace headscope {
namespace {

std::string nameOfMember(const Table& table, const std::string& parent, const Node& member) {
    auto name = parent.empty() ? member.key : parent + '.' + member.key;
    if (name.size() > DataLimits::nameBytes)
        throw InputError(table.path.string(), ", line ", member.line, ": a key is longer than the limit of ",
                         DataLimits::nameBytes, " bytes. Put texts in values, under a key such as 'text'.");
    return name;
}

/// The columns to which an item of a list gives exactly one value.
void collectPlaces(const Table& table, const Node& node, const std::string& name, std::set<std::string>& places) {
    if (node.kind == Node::Kind::Scalar || node.kind == Node::Kind::Null || (node.isList() && node.key == "content"))
        places.insert(name);
    if (node.isObject())
        for (const auto& member : node.children)
            collectPlaces(table, member, nameOfMember(table, name, member), places);
}

/// As addValues(), and takes the columns that it fills out of `unfilled`.
void addItem(Table& table, const Node& node, const std::string& name, std::set<std::string>& unfilled) {
    if (node.isObject()) {
        for (const auto& member : node.children)
            addItem(table, member, nameOfMember(table, name, member), unfilled);
    } else if (node.isList() && node.key == "content") {
        // A message in parts has one text all the same.
        std::string text;
        for (const auto& part : node.children)
            text += part.isObject() && part.member("text") ? part.member("text")->text : part.text;
        table.addCell(name, text);
        unfilled.erase(name);
        for (const auto& part : node.children)
            if (part.isObject())
                addValues(table, part, name);
    } else {
        addValues(table, node, name);
        if (node.kind == Node::Kind::Scalar || !node.children.empty())
            unfilled.erase(name);
    }
}

void addList(Table& table, const Node& list, const std::string& name) {
    const auto isNull = [](const Node& item) { return item.kind == Node::Kind::Null; };
    std::set<std::string> places;
    for (const auto& item : list.children)
        if (!isNull(item))
            collectPlaces(table, item, name, places);
    for (const auto& item : list.children) {
        if (item.kind == Node::Kind::Scalar && places.size() == 1) {
            table.addCell(name, item.text);
            continue;
        }
        auto unfilled = places;
        addItem(table, item, name, unfilled);
        for (const auto& place : unfilled)
            table.addCell(place, "");
    }
}

} // namespace

void addValues(Table& table, const Node& node, const std::string& name) {
    if (node.kind == Node::Kind::Scalar)
        table.addCell(name, node.text);
    else if (node.isList())
        addList(table, node, name);
    else
        for (const auto& member : node.children)
            addValues(table, member, nameOfMember(table, name, member));
}

} // namespace headscope
