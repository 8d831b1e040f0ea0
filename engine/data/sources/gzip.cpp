#include "engine/data/sources/gzip.h"

#include "engine/io/textfile.h"

#include <array>
#include <memory>
#define ZLIB_CONST
#include <zlib.h>

namespace headscope {

std::optional<std::string> gunzip(const fs::path& path, std::string_view bytes, std::uint64_t mostBytes) {
    constexpr int withGzipHeader = MAX_WBITS + 16;
    requireWithinFileLimit(path, bytes.size());
    z_stream stream{};
    if (inflateInit2(&stream, withGzipHeader) != Z_OK)
        throw std::bad_alloc();
    const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, inflateEnd);
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(bytes.size());
    std::string text;
    std::array<char, 1 << 16> block{};
    for (;;) {
        stream.next_out = reinterpret_cast<Bytef*>(block.data());
        stream.avail_out = block.size();
        const int status = inflate(&stream, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END)
            return std::nullopt;
        const auto count = block.size() - stream.avail_out;
        requireWithinFileLimit(path, text.size() + count, mostBytes);
        text.append(block.data(), count);
        if (status != Z_STREAM_END)
            continue;
        // Files that were joined have a member each, and tar may pad the last with zeros.
        if (bytes.find_first_not_of('\0', bytes.size() - stream.avail_in) == std::string_view::npos)
            return text;
        inflateReset(&stream);
    }
}

} // namespace headscope
