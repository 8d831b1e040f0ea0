#include "engine/study/archive.h"

#include "engine/core/headnames.h"
#include "engine/core/strings.h"
#include "engine/core/wording.h"

#include <utility>

namespace headscope {
namespace {

template <typename Value>
void transferPlain(const Archive& archive, Value& value, bool fits, std::string_view expected) {
    archive.require(fits, expected);
    if (archive.isReading())
        value = archive.json().get<Value>();
    else
        archive.json() = value;
}

} // namespace

Archive Archive::field(std::string key) const {
    require(m_json.contains(key), concat("have the key '", key, "'"));
    Archive child(m_json[key], m_context);
    child.m_parent = this;
    child.m_key = std::move(key);
    return child;
}

Archive Archive::item(std::size_t index) const {
    Archive child(m_json[index], m_context);
    child.m_parent = this;
    child.m_key = std::to_string(index);
    return child;
}

void Archive::require(bool holds, std::string_view expected) const {
    if (holds || !isReading())
        return;
    std::string place;
    for (const auto* part = this; part->m_parent != nullptr; part = part->m_parent)
        place.insert(0, '/' + excerpt(part->m_key));
    throw InputError(m_context.file.string(), " is damaged: ", place.empty() ? "a part of it" : place, " should ",
                     expected, ". Open a copy of the study.");
}

void transfer(const Archive& archive, bool& value) {
    transferPlain(archive, value, archive.json().is_boolean(), "be true or false");
}

void transfer(const Archive& archive, int& value) {
    std::int64_t wide = value;
    transfer(archive, wide);
    archive.require(std::in_range<int>(wide), "be a smaller number");
    value = static_cast<int>(wide);
}

void transfer(const Archive& archive, std::int64_t& value) {
    transferPlain(archive, value, archive.json().is_number_integer(), "be a whole number");
}

void transfer(const Archive& archive, std::uint64_t& value) {
    transferPlain(archive, value, archive.json().is_number_unsigned(), "be a whole number from 0");
}

void transfer(const Archive& archive, double& value) {
    auto& json = archive.json();
    if (!archive.isReading() && !std::isfinite(value))
        json = std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
    else if (json == "nan" || json == "inf" || json == "-inf")
        value = *parseNumber(json.get<std::string>());
    else
        transferPlain(archive, value, json.is_number(), "be a number");
}

void transfer(const Archive& archive, float& value) {
    double wide = value;
    transfer(archive, wide);
    value = static_cast<float>(wide);
}

void transfer(const Archive& archive, std::string& value) {
    transferPlain(archive, value, archive.json().is_string(), "be text");
}

void transfer(const Archive& archive, std::filesystem::path& value) {
    auto text = (archive.isReading() ? value : archive.context().locate(wholePath(value))).string();
    transfer(archive, text);
    if (archive.isReading())
        value = text.empty() ? std::filesystem::path() : archive.context().locate(text);
}

void transfer(const Archive& archive, HeadId& head) {
    auto name = head.name();
    transfer(archive, name);
    const auto named = headNamed(name);
    const auto* layout = archive.context().layout;
    archive.require(named && (!layout || named->index < layout->headCount(named->layer)), "name a head of the model");
    head = named.value_or(head);
}

void transfer(const Archive& archive, std::shared_ptr<Workspace>& set) {
    const auto& sets = archive.context().sets;
    std::optional<int> index;
    if (const auto found = std::ranges::find(sets, set); found != sets.end())
        index = static_cast<int>(found - sets.begin());
    transfer(archive, index);
    archive.require(!index || (*index >= 0 && *index < std::ssize(sets)), "be the index of a test set");
    set = index ? sets[*index] : nullptr;
}

void transferName(const Archive& archive, int& index, std::initializer_list<std::string_view> names) {
    std::string name(std::data(names)[index]);
    transfer(archive, name);
    index = static_cast<int>(std::ranges::find(names, name) - names.begin());
    archive.require(index < std::ssize(names), concat("be a name such as '", *names.begin(), "'"));
}

} // namespace headscope
