#pragma once

#include "engine/core/cancellation.h"
#include "engine/io/files.h"
#include "engine/model/tensor.h"

#include <bit>

namespace headscope {

/// Version 3 of llama.cpp's container: typed values by key, then tensors.
class GgufFile {
public:
    /// `Value` is std::uint32_t, std::int32_t, float, bool or std::string.
    template <typename Value>
    void set(const std::string& key, const Value& value) {
        beginValue(key, typeOf<Value>());
        append(m_values, value);
    }

    template <typename Value>
    void set(const std::string& key, const std::vector<Value>& values) {
        beginValue(key, listType);
        append(m_values, typeOf<Value>());
        append(m_values, std::uint64_t{values.size()});
        for (const auto& value : values)
            append(m_values, value);
    }

    /// `make` gives it when it is written, so that only one is in memory at a time. The type is fp32, fp16 or bf16.
    void add(const std::string& name, const std::vector<std::int64_t>& shape, at::ScalarType type,
             std::function<Tensor()> make);
    /// Returns the bytes written.
    std::int64_t write(const fs::path& path, const Cancellation& cancellation) const;

private:
    static constexpr std::uint32_t listType = 9;

    template <typename Value>
    static constexpr std::uint32_t typeOf() {
        if constexpr (std::is_same_v<Value, std::string>)
            return 8;
        else if constexpr (std::is_same_v<Value, bool>)
            return 7;
        else if constexpr (std::is_same_v<Value, float>)
            return 6;
        else
            return std::is_signed_v<Value> ? 5 : 4;
    }

    template <typename Value>
    static void append(std::string& bytes, const Value& value) {
        if constexpr (std::is_same_v<Value, std::string>) {
            append(bytes, std::uint64_t{value.size()});
            bytes += value;
        } else {
            const auto own = std::bit_cast<std::array<char, sizeof value>>(value);
            bytes.append(own.begin(), own.end());
        }
    }

    void beginValue(const std::string& key, std::uint32_t type);

    std::string m_values;
    std::uint64_t m_valueCount = 0;
    std::string m_descriptions;
    std::vector<std::function<Tensor()>> m_tensors;
    std::uint64_t m_tensorBytes = 0;
};

} // namespace headscope
