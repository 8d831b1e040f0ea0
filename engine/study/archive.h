#pragma once

#include "engine/core/errors.h"
#include "engine/core/headlayout.h"

#include <filesystem>
#include <nlohmann/json.hpp>

namespace headscope {

class Analysis;
class Attachments;
struct Study;
class Workspace;

inline constexpr int studyVersion = 2;

/// What a study's values refer to.
struct ArchiveContext {
    bool isReading = false;
    int version = studyVersion;
    /// For messages.
    std::filesystem::path file;
    std::vector<std::shared_ptr<Workspace>> sets;
    /// Those whose examples are no longer the ones that were saved.
    std::set<std::shared_ptr<Workspace>> changedSets;
    /// Whether any input has changed.
    bool isStale = false;
    /// The parts of text sets, each stored once.
    std::vector<std::shared_ptr<const std::vector<std::uint64_t>>> texts;
    /// Heads that are read must have a place in it. Null: any will do.
    const HeadLayout* layout = nullptr;
    Attachments* attachments = nullptr;
    /// The kinds of result, as in Catalogue.
    std::vector<std::shared_ptr<const Analysis>> catalogue;
    /// With its masks, once results are transferred.
    const Study* study = nullptr;
    /// Where a path that is read lies now.
    std::function<std::filesystem::path(const std::filesystem::path&)> locate = std::identity();
};

/// One JSON value that is being read or written. A type's transfer() names its fields once, for both directions.
class Archive {
public:
    Archive(nlohmann::json& json, ArchiveContext& context) : m_json(json), m_context(context) {}

    bool isReading() const { return m_context.isReading; }
    /// Whether the file has the keys that came with that version.
    bool isAtLeast(int version) const { return m_context.version >= version; }
    /// For keys that only some files of a version have: true while writing, and if this object has it.
    bool mayHave(const char* key) const { return !isReading() || m_json.contains(key); }
    nlohmann::json& json() const { return m_json; }
    ArchiveContext& context() const { return m_context; }

    /// These two refer to this one, and must not outlive it.
    Archive field(std::string key) const;
    Archive item(std::size_t index) const;
    /// Transfers a field. Calls can be chained.
    template <typename Value>
    const Archive& operator()(const char* key, Value& value) const {
        transfer(field(key), value);
        return *this;
    }

    /// While reading, throws InputError unless it holds. `expected` follows "should".
    void require(bool holds, std::string_view expected) const;

private:
    nlohmann::json& m_json;
    ArchiveContext& m_context;
    const Archive* m_parent = nullptr;
    std::string m_key;
};

void transfer(const Archive& archive, bool& value);
void transfer(const Archive& archive, int& value);
void transfer(const Archive& archive, std::int64_t& value);
void transfer(const Archive& archive, std::uint64_t& value);
/// What JSON has no number for is "inf", "-inf" or "nan".
void transfer(const Archive& archive, double& value);
void transfer(const Archive& archive, float& value);
void transfer(const Archive& archive, std::string& value);
void transfer(const Archive& archive, std::filesystem::path& value);
void transfer(const Archive& archive, HeadId& head);
/// As an index into the study's sets, or null.
void transfer(const Archive& archive, std::shared_ptr<Workspace>& set);

/// `names` are in the order of the enumeration.
void transferName(const Archive& archive, int& index, std::initializer_list<std::string_view> names);

template <typename Choice>
void transferChoice(const Archive& archive, Choice& choice, std::initializer_list<std::string_view> names) {
    auto index = static_cast<int>(choice);
    transferName(archive, index, names);
    choice = static_cast<Choice>(index);
}

template <typename Value>
void transfer(const Archive& archive, std::optional<Value>& value) {
    if (archive.isReading())
        value = archive.json().is_null() ? std::nullopt : std::optional(Value());
    if (value)
        transfer(archive, *value);
}

template <typename Value>
void transfer(const Archive& archive, std::shared_ptr<const Value>& shared) {
    auto value = shared ? std::optional(*shared) : std::nullopt;
    transfer(archive, value);
    if (archive.isReading())
        shared = value ? std::make_shared<const Value>(std::move(*value)) : nullptr;
}

template <typename Value>
void transfer(const Archive& archive, std::vector<Value>& values) {
    archive.require(archive.json().is_array(), "be a list");
    if (archive.isReading())
        values = std::vector<Value>(archive.json().size());
    else
        archive.json() = nlohmann::json::array();
    for (std::size_t index = 0; index < values.size(); ++index)
        transfer(archive.item(index), values[index]);
}

template <typename Value>
void transfer(const Archive& archive, std::set<Value>& values) {
    std::vector list(values.begin(), values.end());
    transfer(archive, list);
    values = {list.begin(), list.end()};
}

/// As an object, so a key must be spelt as text.
template <typename Key, typename Value>
void transfer(const Archive& archive, std::map<Key, Value>& values) {
    archive.require(archive.json().is_object(), "be an object");
    if (archive.isReading()) {
        for (const auto& entry : archive.json().items()) {
            nlohmann::json name = entry.key();
            Key key{};
            transfer(Archive(name, archive.context()), key);
            transfer(archive.field(entry.key()), values[key]);
        }
        return;
    }
    archive.json() = nlohmann::json::object();
    for (auto& [key, value] : values) {
        nlohmann::json name;
        auto copy = key;
        transfer(Archive(name, archive.context()), copy);
        transfer(archive.field(name.template get<std::string>()), value);
    }
}

} // namespace headscope
