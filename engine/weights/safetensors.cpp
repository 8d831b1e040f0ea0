#include "engine/core/errors.h"
#include "engine/io/bytereader.h"
#include "engine/io/config.h"
#include "engine/weights/weightformats.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

namespace headscope {
namespace {

/// A parser keeps the last of two equal keys without a word. `header` is known to be valid JSON, or Python's.
void requireDistinctKeys(const std::string& header, const ByteReader& file) {
    using Event = nlohmann::json::parse_event_t;
    std::vector<std::set<std::string>> openObjects;
    const auto check = [&](int, Event event, const nlohmann::json& value) {
        if (event == Event::object_start)
            openObjects.emplace_back();
        else if (event == Event::object_end)
            openObjects.pop_back();
        else if (event == Event::key && !openObjects.back().insert(value.get<std::string>()).second)
            file.reportDamage("its header repeats the key " + printable(value.get<std::string>()));
        // With finished objects kept, this kind of parse takes quadratic time.
        return event != Event::object_end;
    };
    if (nlohmann::json::parse(header, check, false).is_discarded())
        file.reportDamage("its header is not strict JSON");
}

StoredTensor describeTensor(const Config& entry, const ByteReader& file) {
    const auto shape = entry["shape"];
    StoredTensor tensor{file.path(), entry["dtype"].text(), shape.integers()};
    if (elementSizeOf(tensor.type) == 0)
        entry["dtype"].reject("is a type that Headscope does not read. Open a checkpoint in fp32, fp16 or bf16");
    if (!shape.isList() || tensor.shape.size() > mostDimensions)
        shape.reject("should be a short list of sizes");
    const auto offsets = entry["data_offsets"];
    const auto range = offsets.integers();
    if (range.size() != 2 || range[0] < 0 || range[1] < range[0])
        offsets.reject("should be a start and an end");
    tensor.offset = file.position() + range[0];
    tensor.bytes = range[1] - range[0];
    if (tensor.bytes != logicalBytesOf(tensor))
        offsets.reject("does not fit the tensor's type and shape. Copy or download the file again");
    if (std::cmp_greater(range[1], file.remaining()))
        file.reportTruncated();
    return tensor;
}

/// The tensors must cover the rest of the file exactly once.
void requireTiling(const TensorIndex& tensors, const ByteReader& file) {
    std::vector<std::tuple<std::uint64_t, std::uint64_t, std::string_view>> ranges;
    for (const auto& [name, tensor] : tensors)
        ranges.emplace_back(tensor.offset, tensor.bytes, name);
    std::ranges::sort(ranges);
    auto end = file.position();
    for (const auto& [offset, bytes, name] : ranges) {
        if (offset != end)
            file.reportDamage(printable(name) + (offset < end ? " overlaps another tensor" : " follows a hole"));
        end += bytes;
    }
    if (end != file.size())
        file.reportDamage("it goes on after its last tensor");
}

} // namespace

std::string safetensorsHeader(const std::vector<std::pair<std::string, StoredTensor>>& tensors) {
    nlohmann::ordered_json header{{"__metadata__", {{"format", "pt"}}}};
    std::uint64_t offset = 0;
    for (const auto& [name, tensor] : tensors) {
        header[name] = {
            {"dtype", tensor.type}, {"shape", tensor.shape}, {"data_offsets", {offset, offset + tensor.bytes}}};
        offset += tensor.bytes;
    }
    auto text = header.dump();
    text.resize((text.size() + 7) / 8 * 8, ' ');
    const std::uint64_t length = text.size();
    return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text;
}

TensorIndex indexSafetensors(const fs::path& path) {
    ByteReader file(path);
    const auto length = file.integer(8);
    if (length > largestHeader)
        throw InputError(path.string(), " is not a safetensors file, or its header is larger than ",
                         largestHeader / 1'000'000, " MB. Copy or download it again.");
    const auto text = file.text(length);
    const auto header = Config::parse(text, "The header of " + path.string());
    if (!header.isObject())
        header.reject("should be an object");
    requireDistinctKeys(text, file);

    TensorIndex tensors;
    for (const auto& name : header.keys())
        if (name != "__metadata__")
            tensors.emplace(name, describeTensor(header[name], file));
    const auto metadata = header["__metadata__"];
    for (const auto& key : metadata.keys())
        if (!metadata[key].isText())
            metadata[key].reject("should be text");
    requireTiling(tensors, file);
    return tensors;
}

} // namespace headscope
