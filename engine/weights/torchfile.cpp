#include "engine/core/errors.h"
#include "engine/weights/pickle.h"
#include "engine/weights/weightformats.h"
#include "engine/weights/zipdirectory.h"

#include <algorithm>
#include <utility>

namespace headscope {
namespace {

using Kind = PickleValue::Kind;
/// Where each storage's elements lie, by its key.
using StorageRanges = std::map<std::string, ByteRange>;

/// The number with which the layout before PyTorch 1.6 begins, as its pickle spells it.
constexpr std::string_view legacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
constexpr std::int64_t legacyVersion = 1001;

/// Empty for a global that is no storage class.
std::string elementTypeOf(const std::string& storageClass) {
    static const std::map<std::string, std::string> types{
        {"DoubleStorage", "F64"}, {"FloatStorage", "F32"}, {"HalfStorage", "F16"},  {"BFloat16Storage", "BF16"},
        {"LongStorage", "I64"},   {"IntStorage", "I32"},   {"ShortStorage", "I16"}, {"CharStorage", "I8"},
        {"ByteStorage", "U8"},    {"BoolStorage", "BOOL"}};
    for (const std::string_view module : {"torch.", "torch.cuda."})
        if (storageClass.starts_with(module))
            if (const auto found = types.find(storageClass.substr(module.size())); found != types.end())
                return found->second;
    return {};
}

bool rebuildsTensor(const std::string& global) {
    return global == "torch._utils._rebuild_tensor_v2" || global == "torch._utils._rebuild_tensor";
}

bool rebuildsParameter(const std::string& global) {
    return global == "torch._utils._rebuild_parameter" || global == "torch._utils._rebuild_parameter_with_state";
}

bool isAllowed(const std::string& global) {
    return rebuildsTensor(global) || rebuildsParameter(global) || !elementTypeOf(global).empty();
}

/// Training scripts save the weights beside an optimiser's state and the like.
const PickleValue* stateDictionaryIn(const PickleValue* root) {
    for (const char* key : {"state_dict", "model_state_dict", "model"})
        if (const auto* inner = root->find(key); inner && inner->kind == Kind::Dictionary)
            return inner;
    return root;
}

class TorchFile {
public:
    explicit TorchFile(const fs::path& path) : m_file(path) {}

    TensorIndex index() {
        const auto start = m_file.text(std::min<std::uint64_t>(m_file.size(), 32));
        m_file.seek(0);
        if (start.starts_with("PK\3\4"))
            return indexArchive();
        if (start.starts_with('\x80') && start.find(legacyMagic) != std::string::npos)
            return indexLegacy();
        throw InputError(m_file.path().string(), " is truncated, or was not written by torch.save(). Download it ",
                         "again, or save the model with save_pretrained().");
    }

private:
    struct Storage {
        std::string type;
        std::uint64_t bytes = 0;

        bool operator==(const Storage&) const = default;
    };

    TensorIndex indexArchive() {
        const ZipDirectory archive(m_file);
        const auto& root = archive.rootFolder();
        if (const auto order = archive.find(root + "byteorder")) {
            m_file.seek(order->offset);
            requireLittleEndian(m_file.text(std::min<std::uint64_t>(order->size, 8)) == "little");
        }
        const auto description = archive.find(root + "data.pkl");
        if (!description)
            throw InputError(m_file.path().string(), " is a zip archive, but not one that torch.save() wrote. If it ",
                             "holds a model's folder, unpack it.");
        m_file.seek(description->offset);
        const Pickle pickle(m_file, isAllowed);
        require(m_file.position() - description->offset <= description->size, "its pickle has no end");

        StorageRanges ranges;
        const auto dataFolder = root + "data/";
        for (const auto& [key, storage] : storagesOf(pickle)) {
            const auto range = archive.find(dataFolder + key);
            require(range && range->size == storage.bytes, "a storage is missing or has the wrong size");
            ranges.emplace(key, *range);
        }
        return tensorsOf(pickle, ranges);
    }

    /// Five pickles, then each storage as its number of elements and the elements.
    TensorIndex indexLegacy() {
        const Pickle magic(m_file, isAllowed);
        require(Pickle(m_file, isAllowed).root().integer == legacyVersion, "its version is unknown");
        const Pickle system(m_file, isAllowed);
        const auto* isLittleEndian = system.root().find("little_endian");
        requireLittleEndian(isLittleEndian && isLittleEndian->integer == 1);
        const Pickle pickle(m_file, isAllowed);
        const Pickle keys(m_file, isAllowed);

        const auto storages = storagesOf(pickle);
        StorageRanges ranges;
        for (const auto* key : sequence(keys.root(), 0)) {
            const auto storage = storages.find(key->text);
            require(storage != storages.end(), "it lists a storage that no tensor uses");
            const auto& [type, bytes] = storage->second;
            require(m_file.integer(8) == bytes / elementSizeOf(type), "a storage has the wrong size");
            require(ranges.emplace(key->text, ByteRange{m_file.position(), bytes}).second, "it repeats a storage");
            m_file.skip(bytes);
        }
        require(ranges.size() == storages.size(), "a storage is missing");
        return tensorsOf(pickle, ranges);
    }

    /// An id is ("storage", class, key, device, elements), and in the old layout a view that is no longer used.
    std::map<std::string, Storage> storagesOf(const Pickle& pickle) const {
        std::map<std::string, Storage> storages;
        for (const auto& value : pickle.values()) {
            if (value.kind != Kind::Persistent)
                continue;
            const auto& id = sequence(*value.items[0], 5);
            Storage storage{elementTypeOf(id[1]->text)};
            require(id[0]->text == "storage" && id[1]->kind == Kind::Global && !storage.type.empty() &&
                        id[2]->kind == Kind::Text && (id.size() == 5 || id[5]->kind == Kind::None),
                    "a storage is of an unknown kind");
            require(!__builtin_mul_overflow(count(*id[4]), elementSizeOf(storage.type), &storage.bytes),
                    "a storage has an impossible size");
            require(storages.emplace(id[2]->text, storage).first->second == storage, "a storage has two descriptions");
        }
        return storages;
    }

    TensorIndex tensorsOf(const Pickle& pickle, const StorageRanges& ranges) const {
        const auto& state = *stateDictionaryIn(&pickle.root());
        TensorIndex tensors;
        for (std::size_t index = 0; state.kind == Kind::Dictionary && index < state.items.size(); index += 2) {
            const auto& name = *state.items[index];
            const auto* value = state.items[index + 1];
            if (value->kind == Kind::Call && rebuildsParameter(value->items[0]->text))
                value = sequence(*value->items[1], 1).front();
            if (value->kind != Kind::Call)
                continue;
            require(name.kind == Kind::Text && rebuildsTensor(value->items[0]->text), "an entry is not a named tensor");
            if (!tensors.emplace(name.text, describeTensor(name.text, sequence(*value->items[1], 4), ranges)).second)
                m_file.reportDamage("it repeats the tensor " + printable(name.text));
        }
        if (tensors.empty())
            throw InputError(m_file.path().string(), " holds no dictionary of tensors. Save the model with ",
                             "save_pretrained().");
        return tensors;
    }

    /// The arguments are storage, offset, shape, strides, requires_grad, hooks and flags; the first four always.
    StoredTensor describeTensor(const std::string& name, const std::vector<const PickleValue*>& arguments,
                                const StorageRanges& ranges) const {
        require(arguments[0]->kind == Kind::Persistent, "a tensor has no storage");
        if (arguments.size() > 6 && !arguments[6]->items.empty())
            throw InputError(m_file.path().string(), ": ", printable(name), " is a negated or conjugated view. Save ",
                             "the model with save_pretrained().");
        const auto& id = arguments[0]->items[0]->items;
        const auto storage = ranges.at(id[2]->text);
        StoredTensor tensor{m_file.path(), elementTypeOf(id[1]->text), counts(*arguments[2]), storage.offset};
        tensor.bytes = logicalBytesOf(tensor);
        const auto first = count(*arguments[1]);
        const auto strides = counts(*arguments[3]);
        require(strides.size() == tensor.shape.size(), "a tensor's strides do not fit its shape");
        if (tensor.bytes == 0)
            return tensor;

        auto last = first;
        std::int64_t rowMajorStride = 1;
        bool overflows = false;
        for (auto axis = strides.size(); axis-- > 0;) {
            std::int64_t reach = 0;
            overflows = overflows || __builtin_mul_overflow(tensor.shape[axis] - 1, strides[axis], &reach) ||
                        __builtin_add_overflow(last, reach, &last);
            if (tensor.shape[axis] > 1 && strides[axis] != rowMajorStride)
                tensor.strides = strides;
            rowMajorStride *= tensor.shape[axis];
        }
        const auto elementSize = elementSizeOf(tensor.type);
        if (overflows || std::cmp_greater_equal(last, storage.size / elementSize))
            m_file.reportDamage(printable(name) + " reaches beyond its storage");
        tensor.offset += first * elementSize;
        return tensor;
    }

    const std::vector<const PickleValue*>& sequence(const PickleValue& value, std::size_t shortest) const {
        require(value.kind == Kind::Sequence && value.items.size() >= shortest, "a tensor's description is incomplete");
        return value.items;
    }

    std::int64_t count(const PickleValue& value) const {
        require(value.kind == Kind::Integer && value.integer >= 0, "a size, stride or offset is not a count");
        return value.integer;
    }

    std::vector<std::int64_t> counts(const PickleValue& value) const {
        require(value.items.size() <= mostDimensions, "a tensor has too many dimensions");
        std::vector<std::int64_t> numbers;
        for (const auto* item : sequence(value, 0))
            numbers.push_back(count(*item));
        return numbers;
    }

    void require(bool condition, std::string_view symptom) const {
        if (!condition)
            m_file.reportDamage(symptom);
    }

    void requireLittleEndian(bool isLittleEndian) const {
        if (!isLittleEndian)
            throw InputError(m_file.path().string(), " is not marked as little-endian. Load it in Python and call ",
                             "the model's save_pretrained().");
    }

    ByteReader m_file;
};

} // namespace

TensorIndex indexTorchFile(const fs::path& path) {
    return TorchFile(path).index();
}

} // namespace headscope
