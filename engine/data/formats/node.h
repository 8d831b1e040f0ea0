#pragma once

#include "engine/data/table.h"

#include <algorithm>

namespace headscope {

/// A value of JSON or Arrow. It knows its line, and keeps its keys in order and its numbers as they were written.
struct Node {
    enum class Kind { Null, Scalar, List, Object };

    Kind kind = Kind::Null;
    int line = 0;
    std::string key;
    std::string text;
    std::vector<Node> children;

    bool isList() const { return kind == Kind::List; }
    bool isObject() const { return kind == Kind::Object; }
    bool listsRecords() const { return isList() && !children.empty() && children.front().kind >= Kind::List; }
    const Node* member(std::string_view name) const {
        const auto found = std::ranges::find(children, name, &Node::key);
        return found == children.end() ? nullptr : &*found;
    }
};

/// Adds the value to the table's last row. Nested keys become columns such as "translation.en", and a list is several
/// values in a cell, where a null or a missing key holds its place as an empty value.
void addValues(Table& table, const Node& node, const std::string& name);

Node readJsonValue(const fs::path& path, std::string text);

} // namespace headscope
