#pragma once

#include <string>
#include <vector>

namespace headscope {

struct WorkspaceInfo;

/// A part of a test set.
struct Slice {
    /// As in "genre: fiction" or "length: 11 to 20 tokens". It holds the user's text.
    std::string name;
    /// Indices into WorkspaceInfo::examples, ascending. Never empty.
    std::vector<int> examples;
    bool operator==(const Slice&) const = default;
};

/// What slicesOf() takes: "length", then the data's columns.
std::vector<std::string> sliceKeys(const WorkspaceInfo& info);

/// Parts that together hold every example once. Lengths, and columns of many numbers, fall into up to four ranges of
/// similar size. Other columns give a slice per value, with the rarest pooled if there are many.
/// An empty key gives none. Throws InputError for an unknown one.
std::vector<Slice> slicesOf(const WorkspaceInfo& info, const std::string& key);

/// The key that gave the slice of this name; empty if none does.
std::string keyOfSlice(const WorkspaceInfo& info, const std::string& name);

} // namespace headscope
