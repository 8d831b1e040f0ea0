#include "engine/io/textfile.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"

#include <algorithm>
#include <array>
#include <iconv.h>
#include <memory>
#include <utf8proc.h>

namespace headscope {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
    std::string_view extensions;
    std::string_view magic;
    std::string_view name;
    std::string_view remedy;
};

constexpr auto saveAsTable =
    "Save the sheet as .xlsx or 'CSV UTF-8', without a password, in your spreadsheet program."sv;
constexpr auto unpack = "Unpack it, and choose the file inside."sv;

// Extensions come first, because an office document has the magic bytes of a zip archive.
constexpr std::array foreignFormats{
    ForeignFormat{".xlsb .ods .numbers", "\xD0\xCF\x11\xE0",
                  "a workbook of an old or another kind, or one with a password", saveAsTable},
    ForeignFormat{".pdf .doc .docx .odt .rtf .pages", "%PDF-", "a formatted document", "Save it as plain text."},
    ForeignFormat{".7z", "7z\xBC\xAF", "a 7-Zip archive", unpack},
    ForeignFormat{".rar", "Rar!", "a RAR archive", unpack},
    ForeignFormat{".lz4", "\x04\x22\x4D\x18", "compressed with LZ4", unpack},
    ForeignFormat{".pkl .pickle", "\x80\x04\x95", "a Python pickle",
                  "Save it in Python: pandas.read_pickle(FILE).to_parquet('data.parquet')"},
    ForeignFormat{".sqlite .sqlite3", "SQLite format 3", "an SQLite database", "Export the table as CSV."},
    ForeignFormat{".orc .avro .h5 .hdf5 .npy .npz .rds .rdata .sav .dta .tfrecord", "\x89HDF",
                  "another program's binary data", "Export it from there as CSV, JSONL or Parquet."},
    ForeignFormat{"", "PK\x03\x04", "a zip archive or an office document",
                  "Unpack it, or save it as plain text or a table."},
    ForeignFormat{"", "\x1F\x8B", "compressed with gzip", unpack}};

[[noreturn]] void refuse(const fs::path& path, const ForeignFormat& format) {
    throw InputError(path.string(), " is ", format.name, ", which Headscope does not read here. ", format.remedy);
}

void refuseByExtension(const fs::path& path) {
    for (const auto& format : foreignFormats)
        if (!format.extensions.empty() && std::ranges::count(split(format.extensions, ' '), extensionOf(path)) > 0)
            refuse(path, format);
}

void refuseByMagic(const fs::path& path, std::string_view start) {
    // Some magic bytes are letters, with which a text may also begin.
    if (start.find('\0') == std::string_view::npos && isValidUtf8(start))
        return;
    for (const auto& format : foreignFormats)
        if (start.starts_with(format.magic))
            refuse(path, format);
}

[[noreturn]] void refuseEncoding(const fs::path& path, std::string_view goodPart, std::string_view complaint) {
    throw EncodingError(path.string(), ", line ", LineCounter(goodPart).lineAt(goodPart.size()), ": ", complaint,
                        ". Save the file as UTF-8, or name its encoding (--encoding).");
}

std::string convert(const fs::path& path, std::string& bytes, const std::string& encoding) {
    // After a slash, iconv takes options that drop bytes without a word.
    const auto opened = iconv_open("UTF-8", encoding.find('/') == std::string::npos ? encoding.c_str() : "?unknown");
    if (reinterpret_cast<std::intptr_t>(opened) == -1)
        throw InputError("There is no encoding '", excerpt(encoding), "' (--encoding). Use a name that 'iconv -l' ",
                         "lists, such as UTF-16LE, windows-1251 or GB18030.");
    const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
    std::string text;
    text.reserve(bytes.size());
    std::array<char, 1 << 16> block{};
    char* input = bytes.data();
    auto inputLeft = bytes.size();
    for (bool isFlushed = false; !isFlushed;) {
        char* output = block.data();
        auto outputLeft = block.size();
        // Some converters hold the last letter back for an accent, until they are called without input.
        isFlushed = inputLeft == 0;
        const auto result = iconv(opened, isFlushed ? nullptr : &input, &inputLeft, &output, &outputLeft);
        const bool hasFailed = result == static_cast<std::size_t>(-1) && errno != E2BIG;
        text.append(block.data(), output);
        if (hasFailed)
            refuseEncoding(path, text, "this is not " + encoding + " text");
    }
    // iconv lets numbers past the last character through.
    if (!isValidUtf8(text))
        refuseEncoding(path, text.substr(0, text.find_first_of("\xF4\xF5\xF6\xF7\xF8\xF9\xFA\xFB\xFC\xFD")),
                       "this is not " + encoding + " text");
    return text;
}

/// The length of the character that `text` begins with; not positive if it is malformed.
std::ptrdiff_t readCharacter(std::string_view text, utf8proc_int32_t& point) {
    return utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point);
}

std::string markedEncoding(std::string_view bytes) {
    if (bytes.starts_with("\xEF\xBB\xBF"))
        return "UTF-8";
    if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv))
        return "UTF-32";
    return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ? "UTF-16" : "";
}

/// What an XML declaration or a PO file's header names.
std::string declaredEncoding(std::string_view bytes) {
    constexpr auto header = "\"Content-Type: text/plain; charset="sv;
    if (const auto start = bytes.substr(0, 1 << 16).find(header); start != std::string_view::npos) {
        const auto rest = bytes.substr(start + header.size(), 40);
        const auto name = rest.substr(0, rest.find_first_of("\\\""));
        return name != "CHARSET" && isValidUtf8(name) ? std::string(name) : "";
    }
    constexpr auto key = "encoding="sv;
    const auto declaration = bytes.substr(0, std::min<std::size_t>(bytes.find("?>"), 200));
    const auto at = declaration.find(key);
    if (!bytes.starts_with("<?xml") || at == std::string_view::npos || !isValidUtf8(declaration))
        return {};
    const auto value = declaration.substr(std::min(at + key.size() + 1, declaration.size()));
    return std::string(value.substr(0, value.find_first_of("\"'")));
}

std::string decode(const fs::path& path, std::string bytes, std::string encoding) {
    if (auto marked = markedEncoding(bytes); !marked.empty())
        encoding = std::move(marked);
    // Editors save a file as UTF-8 and leave its declaration as it was.
    if (encoding.empty() && !isValidUtf8(bytes))
        encoding = declaredEncoding(bytes);
    auto text = convert(path, bytes, encoding.empty() ? "UTF-8" : encoding);
    if (const auto zero = text.find('\0'); zero != std::string::npos)
        refuseEncoding(path, std::string_view(text).substr(0, zero),
                       "a NUL byte, as in binary files or UTF-16 without a byte-order mark");
    return text;
}

/// Excel for the Mac ends rows with a carriage return, and lines within a cell with a line feed.
bool endsLinesWithReturns(std::string_view text) {
    const auto firstLine = text.substr(0, text.find('\n'));
    if (firstLine.find_first_not_of('\r', firstLine.find('\r')) == std::string_view::npos)
        return false;
    std::ptrdiff_t beforeFeeds = 0;
    for (auto at = text.find("\r\n"); at != std::string_view::npos; at = text.find("\r\n", at + 2))
        ++beforeFeeds;
    return std::ranges::count(text, '\r') - beforeFeeds > std::ranges::count(text, '\n');
}

void unifyLineEndings(std::string& text) {
    if (endsLinesWithReturns(text))
        std::ranges::replace(text, '\r', '\n');
    std::size_t length = 0;
    const auto dropReturns = [&] {
        while (length > 0 && text[length - 1] == '\r')
            --length;
    };
    for (const char byte : text) {
        if (byte == '\n')
            dropReturns();
        text[length++] = byte;
    }
    dropReturns();
    text.resize(length);
}

} // namespace

void requireWithinFileLimit(const fs::path& path, std::uintmax_t bytes, std::uintmax_t mostBytes) {
    if (bytes > mostBytes)
        throw InputError(path.string(), " is larger than the limit of ", DataLimits::fileBytes >> 30,
                         " GiB for a test set, after any decompression. Save a part of it as a file of its own.");
}

std::string readBytes(const fs::path& path) {
    std::error_code failure;
    if (fs::is_directory(path, failure))
        throw InputError(path.string(), " is a folder. Choose a data file.");
    File file(path, File::Mode::Read);
    std::string bytes;
    if (const auto size = fs::file_size(path, failure); !failure) {
        requireWithinFileLimit(path, size);
        bytes.reserve(size);
    }
    std::array<char, 1 << 16> block{};
    while (const auto count = file.read(block.data(), block.size())) {
        requireWithinFileLimit(path, bytes.size() + count);
        bytes.append(block.data(), count);
    }
    if (bytes.starts_with("version https://git-lfs"))
        throw InputError(path.string(), " is a Git LFS pointer, not the data. Fetch the data: git lfs pull");
    return bytes;
}

std::string decodeText(const fs::path& path, std::string bytes, const std::string& encoding) {
    constexpr auto byteOrderMark = "\xEF\xBB\xBF"sv;
    refuseByExtension(path);
    refuseByMagic(path, leadingBytes(bytes, 1 << 16));
    auto text = decode(path, std::move(bytes), encoding);
    if (text.starts_with(byteOrderMark))
        text.erase(0, byteOrderMark.size());
    unifyLineEndings(text);
    return text;
}

std::string extensionOf(const fs::path& path) {
    const auto last = asciiLower(path.extension().string());
    const bool isCompression = last == ".gz" || last == ".zst" || last == ".bz2" || last == ".xz";
    return isCompression ? asciiLower(path.stem().extension().string()) : last;
}

std::string_view takeLine(std::string_view& text) {
    const auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return line;
}

bool isBlank(std::string_view text) {
    while (!text.empty()) {
        utf8proc_int32_t point = 0;
        const auto length = readCharacter(text, point);
        if (length <= 0)
            return false;
        const auto kind = utf8proc_category(point);
        const bool isSeparator = kind >= UTF8PROC_CATEGORY_ZS && kind <= UTF8PROC_CATEGORY_ZP;
        if (!isSeparator && (point < '\t' || point > '\r') && point != 0x85)
            return false;
        text.remove_prefix(length);
    }
    return true;
}

int LineCounter::lineAt(std::size_t offset) {
    offset = std::min(offset, m_text.size());
    if (offset < m_offset)
        *this = LineCounter(m_text);
    m_line += static_cast<int>(std::ranges::count(m_text.substr(m_offset, offset - m_offset), '\n'));
    m_offset = offset;
    return m_line;
}

} // namespace headscope
