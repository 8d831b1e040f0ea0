#include "engine/hub/hubcache.h"

#include "engine/core/strings.h"
#include "engine/hub/hubvariables.h"

namespace headscope {
namespace {

fs::path home() {
    if (auto path = pathVariable("HF_HOME"); !path.empty())
        return path;
    const auto caches = pathVariable("XDG_CACHE_HOME");
    return (caches.empty() ? fs::path(environmentVariable("HOME")) / ".cache" : caches) / "huggingface";
}

fs::path cacheRoot() {
    for (const char* name : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"})
        if (auto path = pathVariable(name); !path.empty())
            return path;
    return home() / "hub";
}

/// For records that a model opens without. A shared cache may be read-only.
void writeIfPossible(const fs::path& path, std::string_view contents) {
    try {
        fs::create_directories(path.parent_path());
        writeFileAtomically(path, contents);
    } catch (const std::runtime_error&) {
        return;
    }
}

} // namespace

bool isPlainName(const std::string& name) {
    constexpr auto allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    return !name.empty() && name.front() != '.' && name.find_first_not_of(allowed) == std::string::npos;
}

bool isHexadecimal(const std::string& text, std::size_t digits) {
    return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool isDatasetId(const std::string& id) {
    return split(id, '/').size() > 2;
}

HubCache::HubCache(const std::string& id)
    : m_folder(fs::absolute(cacheRoot()) / ((isDatasetId(id) ? "" : "models--") + replaceAll(id, "/", "--"))) {}

fs::path HubCache::tokenFile() {
    const auto path = pathVariable("HF_TOKEN_PATH");
    return path.empty() ? home() / "token" : path;
}

std::vector<std::string> HubCache::models() {
    constexpr std::string_view prefix = "models--";
    std::vector<std::string> ids;
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(cacheRoot(), unreadable)) {
        const auto name = entry.path().filename().string();
        if (!name.starts_with(prefix))
            continue;
        const auto id = replaceAll(name.substr(prefix.size()), "--", "/");
        const HubCache cache(id);
        if (const auto commit = cache.commitOf("main");
            commit && fs::exists(cache.snapshot(*commit) / "config.json", unreadable))
            ids.push_back(id);
    }
    std::ranges::sort(ids);
    return ids;
}

fs::path HubCache::lockFile(const std::string& etag) const {
    return m_folder.parent_path() / ".locks" / m_folder.filename() / (etag + ".lock");
}

std::optional<std::string> HubCache::commitOf(const std::string& revision) const {
    std::error_code unreadable;
    const auto reference = m_folder / "refs" / revision;
    auto commit = revision;
    if (!isCommitHash(revision))
        commit = fs::is_regular_file(reference, unreadable) ? trimmed(readFile(reference)) : "";
    return isPlainName(commit) && fs::is_directory(snapshot(commit), unreadable) ? std::optional(commit) : std::nullopt;
}

void HubCache::setCommitOf(const std::string& revision, const std::string& commit) const {
    // No trailing newline: huggingface_hub does not strip one.
    if (commitOf(revision) != commit && revision != commit)
        writeIfPossible(m_folder / "refs" / revision, commit);
}

bool HubCache::isKnownAbsent(const std::string& commit, const std::string& name) const {
    return fs::exists(m_folder / ".no_exist" / commit / name);
}

void HubCache::markAbsent(const std::string& commit, const std::string& name) const {
    writeIfPossible(m_folder / ".no_exist" / commit / name, "");
}

void HubCache::prepareFor(const std::string& etag) const {
    fs::create_directories(blob(etag).parent_path());
    fs::create_directories(lockFile(etag).parent_path());
    // Backup programs pass over a folder with this tag.
    if (const auto tag = m_folder.parent_path() / "CACHEDIR.TAG"; !fs::exists(tag))
        writeIfPossible(tag, "Signature: 8a477f597d28d172789f06886806bc55\n");
}

void HubCache::link(const std::string& etag, const std::string& commit, const std::string& name, bool isNew) const {
    const auto entry = snapshot(commit) / name;
    fs::create_directories(entry.parent_path());
    const auto temporary = temporaryNameBeside(entry);
    std::error_code noSymlinks;
    if (!isVariableOn("HF_HUB_DISABLE_SYMLINKS"))
        fs::create_symlink(blob(etag).lexically_relative(entry.parent_path()), temporary, noSymlinks);
    if (!fs::is_symlink(temporary) && isNew)
        fs::rename(blob(etag), temporary);
    else if (!fs::is_symlink(temporary))
        fs::copy_file(blob(etag), temporary);
    fs::rename(temporary, entry);
}

} // namespace headscope
