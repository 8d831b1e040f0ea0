#include "engine/weights/pickle.h"

#include "engine/core/errors.h"
#include "engine/weights/weightformats.h"

#include <map>

namespace headscope {
namespace {

using Kind = PickleValue::Kind;

/// A tensor takes about forty.
constexpr std::uint64_t mostSteps = 4'000'000;
constexpr std::uint64_t longestText = 4096;
constexpr auto orderedDict = "collections.OrderedDict";

enum class Opcode : std::uint8_t {
    Mark = '(',
    EmptyTuple = ')',
    Stop = '.',
    Bytes4 = 'B',
    Bytes1 = 'C',
    Float = 'G',
    Integer4 = 'J',
    Integer1 = 'K',
    Integer2 = 'M',
    None = 'N',
    PersistentId = 'Q',
    Reduce = 'R',
    String4 = 'T',
    String1 = 'U',
    Unicode4 = 'X',
    EmptyList = ']',
    Append = 'a',
    Build = 'b',
    Global = 'c',
    Appends = 'e',
    Get1 = 'h',
    Get4 = 'j',
    Put1 = 'q',
    Put4 = 'r',
    SetItem = 's',
    Tuple = 't',
    SetItems = 'u',
    EmptyDictionary = '}',
    Protocol = 0x80,
    Tuple1 = 0x85,
    Tuple2 = 0x86,
    Tuple3 = 0x87,
    True = 0x88,
    False = 0x89,
    Long = 0x8a,
    Unicode1 = 0x8c,
    StackGlobal = 0x93,
    Memoize = 0x94,
    Frame = 0x95
};

/// Pickle's stack machine, less everything that would touch Python.
class Machine {
public:
    Machine(ByteReader& file, Pickle::GlobalFilter isAllowed, std::deque<PickleValue>& values)
        : m_file(file), m_isAllowed(isAllowed), m_values(values) {}

    const PickleValue* run() {
        const auto start = m_file.position();
        for (;;) {
            const auto opcode = static_cast<Opcode>(m_file.integer(1));
            if (opcode == Opcode::Stop)
                return pop();
            execute(opcode);
            if (++m_steps > mostSteps || m_file.position() - start > largestHeader)
                throw InputError(m_file.path().string(), " describes far more than a model's tensors. Save the ",
                                 "model alone, with save_pretrained().");
        }
    }

private:
    void execute(Opcode opcode) {
        using enum Opcode;
        switch (opcode) {
        case Protocol: return m_file.skip(1);
        case Frame: return m_file.skip(8);
        case Mark: return m_marks.push_back(m_stack.size());
        case None: return push({Kind::None});
        case True: return push({Kind::Integer, 1});
        case False: return push({Kind::Integer, 0});
        case Integer1: return push({Kind::Integer, static_cast<std::int64_t>(m_file.integer(1))});
        case Integer2: return push({Kind::Integer, static_cast<std::int64_t>(m_file.integer(2))});
        case Integer4: return pushSigned(4);
        case Long: return pushSigned(m_file.integer(1));
        case Float: return pushSkipped(8);
        case Bytes1:
        case String1:
        case Unicode1: return pushText(m_file.integer(1));
        case Bytes4:
        case String4:
        case Unicode4: return pushText(m_file.integer(4));
        case EmptyTuple:
        case EmptyList: return push({Kind::Sequence});
        case EmptyDictionary: return push({Kind::Dictionary});
        case Tuple1: return push({.kind = Kind::Sequence, .items = take(1)});
        case Tuple2: return push({.kind = Kind::Sequence, .items = take(2)});
        case Tuple3: return push({.kind = Kind::Sequence, .items = take(3)});
        case Tuple: return push({.kind = Kind::Sequence, .items = takeToMark()});
        case Append: return extend(Kind::Sequence, take(1));
        case Appends: return extend(Kind::Sequence, takeToMark());
        case SetItem: return extend(Kind::Dictionary, take(2));
        case SetItems: return extend(Kind::Dictionary, takeToMark());
        case Put1: return remember(m_file.integer(1));
        case Put4: return remember(m_file.integer(4));
        case Memoize: return remember(m_memo.size());
        case Get1: return recall(m_file.integer(1));
        case Get4: return recall(m_file.integer(4));
        case Global: return pushGlobal(readGlobalName());
        case StackGlobal: return pushGlobal(takeGlobalName());
        case PersistentId: return push({.kind = Kind::Persistent, .items = take(1)});
        case Reduce: return reduce();
        // Sets attributes. A state dictionary has one, _metadata, which holds only versions of modules.
        case Build: pop(); return require(top()->kind == Kind::Dictionary);
        default:
            throw InputError(m_file.path().string(), " is damaged, or holds more than tensors (pickle instruction ",
                             static_cast<int>(opcode), " at byte ", m_file.position() - 1,
                             "). Download it again, or save the model with save_pretrained().");
        }
    }

    void require(bool condition) const {
        if (!condition)
            m_file.reportDamage(concat("its pickle makes no sense at byte ", m_file.position()));
    }

    void push(PickleValue value) { m_stack.push_back(&m_values.emplace_back(std::move(value))); }

    void pushSkipped(std::uint64_t length) {
        m_file.skip(length);
        push({Kind::Other});
    }

    void pushSigned(std::uint64_t width) {
        if (width > sizeof(std::int64_t))
            return pushSkipped(width);
        const auto unusedBits = (64 - 8 * width) % 64;
        push({Kind::Integer, static_cast<std::int64_t>(m_file.integer(width) << unusedBits) >> unusedBits});
    }

    void pushText(std::uint64_t length) {
        if (length > longestText)
            return pushSkipped(length);
        push({.kind = Kind::Text, .text = m_file.text(length)});
    }

    void pushGlobal(std::string name) {
        if (name != orderedDict && !m_isAllowed(name))
            throw InputError(m_file.path().string(), " needs the Python object ", printable(name),
                             ", and Headscope runs no code from a model's files. If you trust the file, load it in ",
                             "Python and call the model's save_pretrained().");
        push({.kind = Kind::Global, .text = std::move(name)});
    }

    /// The module and the name are a line each.
    std::string readGlobalName() {
        std::string name;
        for (int lines = 0; lines < 2;) {
            const auto letter = static_cast<char>(m_file.integer(1));
            lines += letter == '\n' ? 1 : 0;
            name += letter == '\n' ? '.' : letter;
            require(name.size() < longestText);
        }
        name.pop_back();
        return name;
    }

    std::string takeGlobalName() {
        const auto parts = take(2);
        require(parts[0]->kind == Kind::Text && parts[1]->kind == Kind::Text);
        return parts[0]->text + '.' + parts[1]->text;
    }

    void reduce() {
        const auto call = take(2);
        require(call[0]->kind == Kind::Global && call[1]->kind == Kind::Sequence);
        if (call[0]->text != orderedDict)
            return push({.kind = Kind::Call, .items = call});
        push({Kind::Dictionary});
        // Python 2 passes the entries as a list of pairs.
        require(call[1]->items.size() <= 1);
        for (const auto* pairs : call[1]->items) {
            require(pairs->kind == Kind::Sequence);
            m_steps += pairs->items.size();
            for (const auto* pair : pairs->items) {
                require(pair->kind == Kind::Sequence && pair->items.size() == 2);
                extend(Kind::Dictionary, pair->items);
            }
        }
    }

    void extend(Kind kind, const std::vector<const PickleValue*>& items) {
        auto& container = *top();
        require(container.kind == kind && (kind != Kind::Dictionary || items.size() % 2 == 0));
        container.items.insert(container.items.end(), items.begin(), items.end());
    }

    void remember(std::uint64_t key) { m_memo[key] = top(); }

    void recall(std::uint64_t key) {
        require(m_memo.contains(key));
        m_stack.push_back(m_memo[key]);
    }

    /// How many values lie above the latest mark.
    std::size_t reachable() const { return m_stack.size() - (m_marks.empty() ? 0 : m_marks.back()); }

    PickleValue* top() const {
        require(reachable() > 0);
        return m_stack.back();
    }

    const PickleValue* pop() { return take(1).front(); }

    std::vector<const PickleValue*> take(std::size_t count) {
        require(count <= reachable());
        std::vector<const PickleValue*> items(m_stack.end() - static_cast<std::ptrdiff_t>(count), m_stack.end());
        m_stack.resize(m_stack.size() - count);
        return items;
    }

    std::vector<const PickleValue*> takeToMark() {
        require(!m_marks.empty());
        auto items = take(reachable());
        m_marks.pop_back();
        return items;
    }

    ByteReader& m_file;
    Pickle::GlobalFilter m_isAllowed;
    std::deque<PickleValue>& m_values;
    std::vector<PickleValue*> m_stack;
    std::vector<std::size_t> m_marks;
    std::map<std::uint64_t, PickleValue*> m_memo;
    std::uint64_t m_steps = 0;
};

} // namespace

const PickleValue* PickleValue::find(std::string_view key) const {
    for (std::size_t index = 0; kind == Kind::Dictionary && index < items.size(); index += 2)
        if (items[index]->kind == Kind::Text && items[index]->text == key)
            return items[index + 1];
    return nullptr;
}

Pickle::Pickle(ByteReader& file, GlobalFilter isAllowed) : m_root(Machine(file, isAllowed, m_values).run()) {}

} // namespace headscope
