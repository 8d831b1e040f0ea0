#pragma once

#include "engine/io/bytereader.h"

#include <deque>

namespace headscope {

/// A value in a pickle. Calls are only written down, never made.
struct PickleValue {
    enum class Kind {
        None,
        Integer,    ///< Or a Boolean.
        Text,       ///< Or bytes.
        Sequence,   ///< A tuple or a list.
        Dictionary, ///< `items` alternates keys and values.
        Global,     ///< `text` is "module.name".
        Call,       ///< `items` is a Global and a Sequence of arguments.
        Persistent, ///< `items` is the id of something stored outside the pickle.
        Other       ///< A float, a huge integer or a long text, whose value is dropped.
    };

    Kind kind = Kind::None;
    std::int64_t integer = 0;
    std::string text;
    std::vector<const PickleValue*> items;

    /// A dictionary's value for a text key, or null.
    const PickleValue* find(std::string_view key) const;
};

/// The data in a pickle of protocol 2 to 5. Values may refer to each other in cycles.
class Pickle {
public:
    using GlobalFilter = bool (*)(const std::string& name);

    /// Reads up to and including the STOP instruction. Any global but OrderedDict must pass the filter.
    Pickle(ByteReader& file, GlobalFilter isAllowed);
    Pickle(const Pickle&) = delete;
    Pickle& operator=(const Pickle&) = delete;

    const PickleValue& root() const { return *m_root; }
    const std::deque<PickleValue>& values() const { return m_values; }

private:
    std::deque<PickleValue> m_values;
    const PickleValue* m_root;
};

} // namespace headscope
