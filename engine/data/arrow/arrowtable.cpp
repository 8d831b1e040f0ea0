#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/data/formats/node.h"
#include "engine/data/formats/tablereaders.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/key_value_metadata.h>
#include <cmath>
#include <fmt/format.h>
#include <map>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>

namespace headscope {
namespace {

/// Finds the names of the classes in each list of labels, among the features that the datasets library describes.
void collectTagNames(const Node& feature, const std::string& name, bool isInList,
                     std::map<std::string, const Node*>& tagNames) {
    const auto* type = feature.member("_type");
    if (!type)
        for (const auto& child : feature.children)
            collectTagNames(child, feature.isList() ? name : name + '.' + child.key, isInList || feature.isList(),
                            tagNames);
    else if (const auto* item = feature.member("feature"))
        collectTagNames(*item, name, true, tagNames);
    else if (type->text == "ClassLabel" && isInList && feature.member("names"))
        tagNames[name] = feature.member("names");
}

/// As JSON has it. NaN is how pandas marks a missing value.
template <typename Number>
std::optional<std::string> spellFloat(Number number) {
    if (!std::isfinite(number))
        return std::nullopt;
    const auto text = fmt::format("{}", number);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

class ArrowReader {
public:
    ArrowReader(const DataPiece& piece, bool isParquet)
        : m_table(piece.path), m_isParquet(isParquet), m_bytes(piece.bytes),
          m_input(std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(m_bytes))) {}

    Table read() {
        try {
            m_isParquet ? readParquet() : readIpc();
        } catch (const parquet::ParquetException& error) {
            require(arrow::Status::Invalid(error.what()));
        }
        return std::move(m_table);
    }

private:
    void require(const arrow::Status& status) const {
        if (status.ok())
            return;
        if (status.IsOutOfMemory() || status.message().find("cap exceeded") != std::string::npos)
            requireWithinFileLimit(m_table.path, DataLimits::fileBytes + 1);
        const auto cause = excerpt(status.message());
        throw InputError(m_table.path.string(), " cannot be read as ", m_isParquet ? "Parquet" : "Arrow",
                         isValidUtf8(cause) ? " (" + cause + ")" : "",
                         ". It may be damaged or cut short: copy, download or export it again.");
    }

    template <typename Value>
    Value taken(arrow::Result<Value> result) const {
        require(result.status());
        return std::move(result).ValueUnsafe();
    }

    void requireFew(std::uint64_t count, std::size_t limit, const char* what) const {
        if (count > limit)
            throw InputError(m_table.path.string(), " has more than the limit of ", limit, " ", what,
                             ". Save a part of it.");
    }

    void readParquet() {
        parquet::ArrowReaderProperties properties(false);
        properties.set_pre_buffer(false);
        properties.set_batch_size(1024);
        properties.set_arrow_extensions_enabled(true);
        parquet::ReaderProperties fileProperties(&m_pool);
        fileProperties.set_page_checksum_verification(true);
        parquet::arrow::FileReaderBuilder builder;
        require(builder.Open(m_input, fileProperties));
        const auto metadata = builder.raw_reader()->metadata();
        requireFew(metadata->num_rows(), DataLimits::rows, "rows");
        requireFew(metadata->num_columns(), DataLimits::columns, "columns");
        std::uint64_t bytes = 0;
        for (int group = 0; group < metadata->num_row_groups(); ++group)
            requireWithinFileLimit(m_table.path, bytes += metadata->RowGroup(group)->total_byte_size());
        const auto reader = taken(builder.memory_pool(&m_pool)->properties(properties)->Build());
        readFeatures(metadata->key_value_metadata());
        addBatches(*taken(reader->GetRecordBatchReader()));
    }

    void readIpc() {
        auto options = arrow::ipc::IpcReadOptions::Defaults();
        options.memory_pool = &m_pool;
        options.use_threads = false;
        if (!m_bytes.starts_with("ARROW1")) {
            const auto reader = taken(arrow::ipc::RecordBatchStreamReader::Open(m_input, options));
            readFeatures(reader->schema()->metadata());
            return addBatches(*reader);
        }
        const auto reader = taken(arrow::ipc::RecordBatchFileReader::Open(m_input, options));
        readFeatures(reader->schema()->metadata());
        for (int index = 0; index < reader->num_record_batches(); ++index)
            addBatch(*taken(reader->ReadRecordBatch(index)));
    }

    void readFeatures(const std::shared_ptr<const arrow::KeyValueMetadata>& metadata) {
        if (!metadata || !metadata->Contains("huggingface"))
            return;
        m_description = readJsonValue(m_table.path, taken(metadata->Get("huggingface")));
        if (const auto* info = m_description.member("info"); info && info->member("features"))
            collectTagNames(*info->member("features"), "", false, m_tagNames);
    }

    void addBatches(arrow::RecordBatchReader& reader) {
        while (const auto batch = taken(reader.Next()))
            addBatch(*batch);
    }

    void addBatch(const arrow::RecordBatch& batch) {
        requireFew(m_table.rowCount() + batch.num_rows(), DataLimits::rows, "rows");
        require(batch.ValidateFull());
        const auto& columns = batch.columns();
        for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
            m_table.startRow(++m_line);
            m_valuesBeforeRow = m_values;
            for (int column = 0; column < batch.num_columns(); ++column)
                if (const auto& name = checkedName(batch.column_name(column)); !name.starts_with("__index_level_"))
                    addValues(m_table, nodeAt(*columns[column], row, '.' + name), name);
            m_table.finishRow();
        }
    }

    const std::string& checkedName(const std::string& name) const {
        require(isValidUtf8(name) ? arrow::Status::OK() : arrow::Status::Invalid("a column's name is not UTF-8"));
        return name;
    }

    /// Counts what it makes, since a dictionary or a run of nulls takes no room in the file.
    Node make(Node::Kind kind, std::string_view text = {}) {
        requireFew(++m_values, DataLimits::cells, "cells");
        requireFew(m_values - m_valuesBeforeRow, DataLimits::jsonValues, "values in one row");
        requireWithinFileLimit(m_table.path, m_textBytes += text.size());
        return {.kind = kind, .line = m_line, .text = std::string(text)};
    }

    Node scalar(const std::optional<std::string_view>& text) {
        return make(text ? Node::Kind::Scalar : Node::Kind::Null, text.value_or(""));
    }

    template <typename Texts>
    Node textAt(const arrow::Array& array, std::int64_t index) {
        const auto text = static_cast<const Texts&>(array).GetView(index);
        // Some writers do not mark their text as such. Other bytes are images or sound.
        const bool isText =
            Texts::TypeClass::is_utf8 || (isValidUtf8(text) && text.find('\0') == std::string_view::npos);
        return isText ? scalar(text) : make(Node::Kind::Null);
    }

    template <typename Lists>
    Node listAt(const arrow::Array& array, std::int64_t index, const std::string& name) {
        const auto& lists = static_cast<const Lists&>(array);
        requireFew(lists.value_length(index), DataLimits::jsonValues, "values in one row");
        auto list = make(Node::Kind::List);
        for (std::int64_t item = 0; item < lists.value_length(index); ++item)
            list.children.push_back(nodeAt(*lists.values(), lists.value_offset(index) + item, name));
        if (const auto names = m_tagNames.find(name); names != m_tagNames.end())
            for (auto& item : list.children)
                if (const auto tag = static_cast<std::size_t>(parseInteger(item.text).value_or(-1));
                    item.kind == Node::Kind::Scalar && tag < names->second->children.size())
                    item = scalar(names->second->children[tag].text);
        return list;
    }

    Node nodeAt(const arrow::Array& array, std::int64_t index, const std::string& name) {
        using arrow::Type;
        if (array.IsNull(index))
            return make(Node::Kind::Null);
        switch (array.type_id()) {
        case Type::STRING: return textAt<arrow::StringArray>(array, index);
        case Type::LARGE_STRING: return textAt<arrow::LargeStringArray>(array, index);
        case Type::BINARY: return textAt<arrow::BinaryArray>(array, index);
        case Type::LARGE_BINARY: return textAt<arrow::LargeBinaryArray>(array, index);
        case Type::STRING_VIEW: return textAt<arrow::StringViewArray>(array, index);
        case Type::BINARY_VIEW: return textAt<arrow::BinaryViewArray>(array, index);
        case Type::INT64: return scalar(std::to_string(static_cast<const arrow::Int64Array&>(array).Value(index)));
        case Type::FLOAT: return scalar(spellFloat(static_cast<const arrow::FloatArray&>(array).Value(index)));
        case Type::DOUBLE: return scalar(spellFloat(static_cast<const arrow::DoubleArray&>(array).Value(index)));
        case Type::LIST: return listAt<arrow::ListArray>(array, index, name);
        case Type::LARGE_LIST: return listAt<arrow::LargeListArray>(array, index, name);
        case Type::FIXED_SIZE_LIST: return listAt<arrow::FixedSizeListArray>(array, index, name);
        case Type::LIST_VIEW: return listAt<arrow::ListViewArray>(array, index, name);
        case Type::LARGE_LIST_VIEW: return listAt<arrow::LargeListViewArray>(array, index, name);
        case Type::MAP: return mapAt(array, index, name);
        case Type::STRUCT: return structAt(static_cast<const arrow::StructArray&>(array), index, name);
        case Type::DICTIONARY: {
            const auto& coded = static_cast<const arrow::DictionaryArray&>(array);
            return nodeAt(*coded.dictionary(), coded.GetValueIndex(index), name);
        }
        case Type::EXTENSION: {
            const auto& extension = static_cast<const arrow::ExtensionArray&>(array);
            auto node = nodeAt(*extension.storage(), index, name);
            return extension.extension_type()->extension_name() == "arrow.json" ? readJsonValue(m_table.path, node.text)
                                                                                : node;
        }
        default:
            const auto text = taken(array.GetScalar(index))->ToString();
            return isValidUtf8(text) ? scalar(text) : make(Node::Kind::Null);
        }
    }

    Node structAt(const arrow::StructArray& array, std::int64_t index, const std::string& name) {
        auto object = make(Node::Kind::Object);
        for (int field = 0; field < array.num_fields(); ++field) {
            const auto& key = checkedName(array.struct_type()->field(field)->name());
            object.children.emplace_back(nodeAt(*array.field(field), index, std::string(name).append(".").append(key)))
                .key = key;
        }
        return object;
    }

    Node mapAt(const arrow::Array& array, std::int64_t index, const std::string& name) {
        auto object = listAt<arrow::ListArray>(array, index, name);
        object.kind = Node::Kind::Object;
        for (auto& entry : object.children) {
            require(entry.children.size() == 2 ? arrow::Status::OK() : arrow::Status::Invalid("a map lacks an entry"));
            auto value = std::move(entry.children.back());
            value.key = std::move(entry.children.front().text);
            entry = std::move(value);
        }
        return object;
    }

    /// The system's allocator, since Arrow's own would reserve gigabytes of address space.
    arrow::CappedMemoryPool m_pool{arrow::system_memory_pool(), DataLimits::fileBytes};
    Table m_table;
    bool m_isParquet;
    std::string_view m_bytes;
    std::shared_ptr<arrow::io::BufferReader> m_input;
    Node m_description;
    /// By column, with a dot before it.
    std::map<std::string, const Node*> m_tagNames;
    int m_line = 0;
    std::uint64_t m_values = 0;
    std::uint64_t m_valuesBeforeRow = 0;
    std::uint64_t m_textBytes = 0;
};

} // namespace

Table readArrowTable(const DataPiece& piece, bool isParquet) {
    return ArrowReader(piece, isParquet).read();
}

} // namespace headscope
