#include "engine/export/provenance.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>
#include <iomanip>

namespace headscope {
namespace {

using Metadata = std::map<std::string, std::vector<std::string>>;

constexpr std::array licenceKeys{"license", "license_name", "license_link"};
constexpr std::array licenceFileNames{"LICENSE", "LICENSE.md", "LICENSE.txt", "NOTICE", "NOTICE.txt"};

std::optional<fs::path> findFile(const Checkpoint& checkpoint, const char* name) {
    std::error_code unreadable;
    for (const auto& folder : {checkpoint.adapter, checkpoint.folder})
        if (!folder.empty() && fs::is_regular_file(folder / name, unreadable))
            return folder / name;
    return std::nullopt;
}

/// A YAML scalar without its quotes or its comment.
std::string scalarOf(std::string_view spelling) {
    const auto text = trimmed(spelling);
    if (text.starts_with('"') || text.starts_with('\'')) {
        std::string value;
        std::istringstream(text) >> std::quoted(value, text.front());
        return value;
    }
    return text.starts_with('#') ? std::string() : trimmed(text.substr(0, text.find(" #")));
}

void addValues(std::vector<std::string>& values, const std::string& text) {
    const auto items = text.starts_with('[') ? split(text.substr(1, text.find(']') - 1), ',') : std::vector{text};
    for (const auto& item : items)
        if (auto value = scalarOf(item); !value.empty())
            values.push_back(std::move(value));
}

/// Reads the little of YAML that these keys use: a scalar, on its line or below it, or a list of scalars.
Metadata readLicence(const std::vector<std::string>& lines) {
    Metadata metadata;
    if (lines.empty() || trimmed(lines.front()) != "---")
        return metadata;
    std::string key;
    for (auto line = lines.begin() + 1; line != lines.end() && !line->starts_with("---"); ++line) {
        auto value = trimmed(*line);
        if (value.starts_with("- ")) {
            value.erase(0, 2);
        } else if (!value.empty() && !line->starts_with(' ')) {
            key = value.substr(0, value.find(':'));
            value = trimmed(value.substr(std::min(value.size(), key.size() + 1)));
        }
        const bool opensBlock = value.starts_with('>') || value.starts_with('|');
        if (std::ranges::count(licenceKeys, key) > 0 && !opensBlock)
            addValues(metadata[key], value);
    }
    std::erase_if(metadata, [](const auto& entry) { return entry.second.empty(); });
    return metadata;
}

} // namespace

Metadata licenceMetadata(const Checkpoint& checkpoint) {
    for (const auto& folder : {checkpoint.adapter, checkpoint.folder}) {
        try {
            if (auto metadata = folder.empty() ? Metadata() : readLicence(readLines(folder / "README.md"));
                !metadata.empty())
                return metadata;
        } catch (const InputError&) {
            // The export's card says that none was found.
            continue;
        }
    }
    return {};
}

std::vector<fs::path> copiedFiles(const Checkpoint& checkpoint) {
    auto files = companionFiles(checkpoint);
    for (const char* name : licenceFileNames)
        if (auto file = findFile(checkpoint, name))
            files.push_back(std::move(*file));
    std::error_code none;
    for (const auto& entry : fs::directory_iterator(checkpoint.tokenizer / chatTemplatesFolder, none))
        if (entry.path().extension() == ".jinja")
            files.push_back(entry.path());
    return files;
}

} // namespace headscope
