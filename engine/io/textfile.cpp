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

constexpr auto saveAsCsv = "Save the sheet as 'CSV UTF-8' in your spreadsheet program."sv;
constexpr auto unpack = "Unpack it, and choose the file inside."sv;
constexpr auto fromArrow = "Convert it in Python: datasets.load_dataset('arrow', data_files=FILE, split='train')"
                           ".to_json('data.jsonl')"sv;

// Extensions come first, because a workbook has the magic bytes of a zip archive.
constexpr std::array foreignFormats{
    ForeignFormat{
        ".parquet .pq", "PAR1", "a Parquet file",
        "Convert it in Python: pandas.read_parquet(FILE).to_json('data.jsonl', orient='records', lines=True)"},
    ForeignFormat{".arrow", "\xFF\xFF\xFF\xFF", "an Arrow file", fromArrow},
    ForeignFormat{".feather", "ARROW1", "an Arrow file", fromArrow},
    ForeignFormat{".xls .xlsx .xlsm .xlsb .ods .numbers", "\xD0\xCF\x11\xE0", "a workbook", saveAsCsv},
    ForeignFormat{".zip", "PK\x03\x04", "a zip archive or a workbook",
                  "Unpack the archive, or save the sheet as 'CSV UTF-8'."},
    ForeignFormat{".gz .tgz", "\x1F\x8B", "compressed with gzip", "Unpack it first: gunzip -k FILE"},
    ForeignFormat{".bz2", "BZh", "compressed with bzip2", unpack},
    ForeignFormat{".xz", "\xFD\x37zXZ", "compressed with xz", unpack},
    ForeignFormat{".zst", "\x28\xB5\x2F\xFD", "compressed with Zstandard", unpack},
    ForeignFormat{".7z .tar", "7z\xBC\xAF", "an archive", unpack},
    ForeignFormat{".pdf .doc .docx .odt .rtf", "%PDF-", "a formatted document", "Save it as plain text."}};

[[noreturn]] void refuse(const fs::path& path, const ForeignFormat& format) {
    throw InputError(path.string(), " is ", format.name, ", which Headscope does not read. ", format.remedy);
}

void refuseByExtension(const fs::path& path) {
    for (const auto& format : foreignFormats)
        if (std::ranges::count(split(format.extensions, ' '), extensionOf(path)) > 0)
            refuse(path, format);
}

void refuseByMagic(const fs::path& path, std::string_view start) {
    if (start.starts_with("version https://git-lfs"))
        throw InputError(path.string(), " is a Git LFS pointer, not the data. Fetch the data: git lfs pull");
    // Some magic bytes are letters, with which a text may also begin.
    if (start.find('\0') == std::string_view::npos && isValidUtf8(start))
        return;
    for (const auto& format : foreignFormats)
        if (start.starts_with(format.magic))
            refuse(path, format);
}

std::string readBytes(const fs::path& path) {
    const auto requireSmall = [&path](std::uintmax_t size) {
        if (size > DataLimits::fileBytes)
            throw InputError(path.string(), " is larger than the limit of ", DataLimits::fileBytes >> 30,
                             " GiB for a test set. Save a part of it as a file of its own.");
    };
    std::error_code failure;
    if (fs::is_directory(path, failure))
        throw InputError(path.string(), " is a folder. Choose a data file.");
    refuseByExtension(path);
    File file(path, File::Mode::Read);
    std::string bytes;
    if (const auto size = fs::file_size(path, failure); !failure) {
        requireSmall(size);
        bytes.reserve(size);
    }
    std::array<char, 1 << 16> block{};
    while (const auto count = file.read(block.data(), block.size())) {
        if (bytes.empty())
            refuseByMagic(path, {block.data(), count});
        requireSmall(bytes.size() + count);
        bytes.append(block.data(), count);
    }
    return bytes;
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

/// What an XML declaration names.
std::string declaredEncoding(std::string_view bytes) {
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

std::string readText(const fs::path& path, const std::string& encoding) {
    constexpr auto byteOrderMark = "\xEF\xBB\xBF"sv;
    auto text = decode(path, readBytes(path), encoding);
    if (text.starts_with(byteOrderMark))
        text.erase(0, byteOrderMark.size());
    unifyLineEndings(text);
    return text;
}

std::string extensionOf(const fs::path& path) {
    return asciiLower(path.extension().string());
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
