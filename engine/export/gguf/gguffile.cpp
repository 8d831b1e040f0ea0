#include "engine/export/gguf/gguffile.h"

#include <ranges>

namespace headscope {
namespace {

constexpr std::uint32_t ggufVersion = 3;
constexpr std::uint64_t ggufAlignment = 32;

std::string paddingAfter(std::uint64_t bytes) {
    std::string zeros((ggufAlignment - bytes % ggufAlignment) % ggufAlignment, '\0');
    return zeros;
}

} // namespace

void GgufFile::beginValue(const std::string& key, std::uint32_t type) {
    append(m_values, key);
    append(m_values, type);
    ++m_valueCount;
}

void GgufFile::add(const std::string& name, const std::vector<std::int64_t>& shape, at::ScalarType type,
                   std::function<Tensor()> make) {
    static const std::map<at::ScalarType, std::uint32_t> types{{at::kFloat, 0}, {at::kHalf, 1}, {at::kBFloat16, 30}};
    append(m_descriptions, name);
    append(m_descriptions, static_cast<std::uint32_t>(shape.size()));
    for (const auto size : shape | std::views::reverse)
        append(m_descriptions, size);
    append(m_descriptions, types.at(type));
    append(m_descriptions, m_tensorBytes);
    m_tensorBytes += c10::multiply_integers(shape) * at::elementSize(type);
    m_tensorBytes += paddingAfter(m_tensorBytes).size();
    m_tensors.emplace_back([type, make = std::move(make)] { return make().to(type).contiguous(); });
}

std::int64_t GgufFile::write(const fs::path& path, const Cancellation& cancellation) const {
    std::string header = "GGUF";
    append(header, ggufVersion);
    append(header, std::uint64_t{m_tensors.size()});
    append(header, m_valueCount);
    header += m_values + m_descriptions;
    header += paddingAfter(header.size());
    writeFileAtomically(path, [&](File& file) {
        file.write(header);
        for (const auto& make : m_tensors) {
            cancellation.check();
            const auto values = make();
            file.write({static_cast<const char*>(values.const_data_ptr()), values.nbytes()});
            file.write(paddingAfter(values.nbytes()));
        }
    });
    return static_cast<std::int64_t>(header.size() + m_tensorBytes);
}

} // namespace headscope
