#include "engine/core/slice.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/workspaceinfo.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace headscope {
namespace {

constexpr std::size_t rangeCount = 4;
constexpr std::size_t mostValues = 20;

/// "length" unless a column has that name.
std::string lengthKey(const WorkspaceInfo& info) {
    return std::ranges::count(info.columns, "length") == 0 ? "length" : "token length";
}

std::vector<Slice> rangesOf(const std::vector<double>& values, const std::string& key, std::string_view unit) {
    std::map<double, std::vector<int>> byValue;
    for (int index = 0; index < std::ssize(values); ++index)
        byValue[values[index]].push_back(index);
    std::vector<Slice> slices;
    std::vector<int> members;
    double low = 0;
    std::size_t taken = 0;
    for (const auto& [value, examples] : byValue) {
        low = members.empty() ? value : low;
        members.insert(members.end(), examples.begin(), examples.end());
        taken += examples.size();
        if (taken * rangeCount < values.size() * (slices.size() + 1))
            continue;
        std::ranges::sort(members);
        slices.push_back({concat(std::setprecision(15), key, ": ", low,
                                 low == value ? "" : concat(std::setprecision(15), " to ", value), unit),
                          members});
        members.clear();
    }
    return slices;
}

std::vector<Slice> slicesByValue(const WorkspaceInfo& info, std::size_t column) {
    const auto& key = info.columns[column];
    std::map<std::string, std::vector<int>> byValue;
    std::vector<double> numbers;
    for (int index = 0; index < std::ssize(info.examples); ++index) {
        const auto value = trimmed(info.examples[index].cells.at(column));
        byValue[value].push_back(index);
        if (const auto number = parseNumber(value); number && std::isfinite(*number))
            numbers.push_back(*number);
    }
    if (byValue.size() > mostValues && numbers.size() == info.examples.size())
        return rangesOf(numbers, key, "");
    std::vector<Slice> slices;
    slices.reserve(byValue.size());
    for (auto& [value, examples] : byValue)
        slices.push_back({key + ": " + (value.empty() ? "(empty)" : value), std::move(examples)});
    if (slices.size() <= mostValues)
        return slices;
    std::ranges::stable_sort(slices, std::greater(), [](const Slice& slice) { return slice.examples.size(); });
    Slice rest{concat(key, ": (", slices.size() - mostValues + 1, " other values)")};
    for (; slices.size() >= mostValues; slices.pop_back())
        rest.examples.insert(rest.examples.end(), slices.back().examples.begin(), slices.back().examples.end());
    std::ranges::sort(rest.examples);
    slices.push_back(std::move(rest));
    return slices;
}

} // namespace

std::vector<std::string> sliceKeys(const WorkspaceInfo& info) {
    auto keys = info.columns;
    keys.insert(keys.begin(), lengthKey(info));
    return keys;
}

std::string keyOfSlice(const WorkspaceInfo& info, const std::string& name) {
    const auto keys = sliceKeys(info);
    const auto found = std::ranges::find_if(keys, [&name](const auto& key) { return name.starts_with(key + ": "); });
    return found == keys.end() ? "" : *found;
}

std::vector<Slice> slicesOf(const WorkspaceInfo& info, const std::string& key) {
    if (key.empty())
        return {};
    if (key == lengthKey(info)) {
        std::vector<double> lengths(info.examples.size());
        std::ranges::transform(info.examples, lengths.begin(), &Example::tokens);
        return rangesOf(lengths, key, " tokens");
    }
    const auto column = std::ranges::find(info.columns, key);
    if (column == info.columns.end())
        throw InputError("The data has nothing named '", excerpt(key),
                         "' to slice by. Choose one of: ", join(sliceKeys(info), ", "), ".");
    return slicesByValue(info, column - info.columns.begin());
}

} // namespace headscope
