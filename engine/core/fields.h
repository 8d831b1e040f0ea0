#pragma once

#include "engine/core/errors.h"
#include "engine/core/evaluation.h"
#include "engine/core/strings.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <functional>

namespace headscope {

using Texts = std::vector<std::string>;
/// Options by their names, as in "--beam", with their values as typed.
using GivenOptions = std::map<std::string, Texts>;

struct WorkspaceInfo;

/// One option, bound to the member that holds it. Parsers, help, forms and copied commands all work from this.
struct Field {
    enum class Kind { Flag, Text, Input, Folder, Output, Count, Number, Choice, Heads };

    std::string name;
    std::string help;
    Kind kind = Kind::Text;
    /// For the help, as in "N".
    std::string placeholder;
    /// Throws InputError. A second call undoes the first.
    std::function<void(const Texts&)> set;
    /// What set() takes; nothing while the member is unset.
    std::function<Texts()> get;
    Texts choices;
    int lowest = 0;
    int highest = 0;
    bool isList = false;
    bool isRequired = false;
    /// A copied command has it even with its default.
    bool isSpeltOut = false;
    /// Other analyses of its command let it pass.
    bool isHarmless = false;
    /// Only a field with a title is on the window's form.
    std::string title;
    /// Where the form starts, if not at the member's default.
    std::string windowValue;
    /// What the form calls a count or a text that is unset. Empty: a count must be set there.
    std::string unsetTitle;
    /// A word is all that the form need make room for.
    bool isShort = false;
    /// The form has it only once a question that is put there has set it.
    bool isOnlyShownIfSet = false;
    /// If set, the form has it only for these models.
    std::function<bool(const WorkspaceInfo&)> suits;

    Field& required(bool isNeeded = true) {
        isRequired = isNeeded;
        return *this;
    }
    Field& inWindow(std::string label, std::string start = {}, std::string unset = {}) {
        title = std::move(label);
        windowValue = std::move(start);
        unsetTitle = std::move(unset);
        return *this;
    }
};

/// The members that they are bound to must outlive them.
class Fields {
public:
    /// Without a layout, heads are neither read nor spelt.
    explicit Fields(const HeadLayout* layout = nullptr) : m_layout(layout) {}

    Field& flag(const std::string& name, bool& target, const std::string& help);
    Field& text(const std::string& name, std::string& target, const std::string& help);
    Field& text(const std::string& name, std::optional<std::string>& target, const std::string& help);
    /// A folder or a Hub id.
    Field& source(const std::string& name, std::string& target, const std::string& help);
    Field& path(const std::string& name, std::filesystem::path& target, const std::string& help,
                Field::Kind kind = Field::Kind::Input);
    Field& paths(const std::string& name, std::vector<std::filesystem::path>& target, const std::string& help);
    /// A member below the range is unset.
    Field& count(const std::string& name, int& target, const std::string& help, int lowest = 1,
                 int highest = 1'000'000'000);
    Field& number(const std::string& name, double& target, const std::string& help);
    Field& number(const std::string& name, std::optional<double>& target, const std::string& help);
    /// From 0 to 1, spelt as "40%" or "0.4". A member below zero is unset.
    Field& share(const std::string& name, double& target, const std::string& help);
    Field& metrics(const std::string& name, std::vector<Metric>& target, const std::string& help);
    Field& kinds(std::set<AttentionKind>& target, const std::string& help);
    Field& heads(const std::string& name, std::set<HeadId>& target, const std::string& help);
    /// The value by which a command of several analyses picks this one.
    Field& selector(const std::string& name, const std::string& value, const std::string& help);

    /// A member with another value is unset.
    template <typename Target, typename Value = Target>
    Field& choice(const std::string& name, Target& target, const std::vector<std::pair<std::string, Value>>& named,
                  const std::string& help) {
        Texts names(named.size());
        std::ranges::transform(named, names.begin(), &std::pair<std::string, Value>::first);
        const auto indexOf = [&target, named] {
            return std::ranges::find_if(named, [&](const auto& one) { return target == one.second; }) - named.begin();
        };
        return choiceByIndex(
            name, names, [&target, named](std::size_t index) { target = named[index].second; }, indexOf, help);
    }

    template <typename Target, typename Value, std::size_t Size>
    Field& choice(const std::string& name, Target& target, const std::array<Value, Size>& values,
                  std::string_view (*spell)(Value), const std::string& help) {
        std::vector<std::pair<std::string, Value>> named;
        named.reserve(Size);
        for (const auto value : values)
            named.emplace_back(spell(value), value);
        return choice<Target, Value>(name, target, named, help);
    }

    /// Any other option. `get` gives an empty text while it is unset.
    Field& value(const std::string& name, const std::string& placeholder, const std::string& help,
                 const std::function<void(const std::string&)>& set, const std::function<std::string()>& get);
    /// The same for items between commas, which may be given repeatedly.
    Field& list(const std::string& name, const std::string& placeholder, const std::string& help,
                const std::function<void(const Texts&)>& set, const std::function<Texts()>& get);

    const std::deque<Field>& all() const { return m_fields; }
    /// Null if there is none.
    const Field* find(const std::string& name) const;
    /// Passes over options that it lacks.
    void set(const GivenOptions& given) const;
    GivenOptions values() const;

private:
    Field& choiceByIndex(const std::string& name, const Texts& names, const std::function<void(std::size_t)>& set,
                         const std::function<std::size_t()>& get, const std::string& help);

    const HeadLayout* m_layout;
    std::deque<Field> m_fields;
};

// These throw InputError, which names `option`.
int countSpelt(const std::string& text, std::string_view option, int lowest, int highest);
double numberSpelt(const std::string& text, std::string_view option);
Metric metricSpelt(const std::string& text, std::string_view option);
AttentionKind kindSpelt(const std::string& text, std::string_view option);

} // namespace headscope
