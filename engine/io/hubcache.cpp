#include "engine/io/hubcache.h"

#include "engine/core/strings.h"

namespace headscope {
namespace {

fs::path pathVariable(const char* name) {
    const auto value = environmentVariable(name);
    return value.starts_with("~/") ? environmentVariable("HOME") + value.substr(1) : value;
}

fs::path cacheRoot() {
    for (const char* name : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"})
        if (auto path = pathVariable(name); !path.empty())
            return path;
    return HubCache::home() / "hub";
}

void writeWithFolders(const fs::path& path, std::string_view contents) {
    fs::create_directories(path.parent_path());
    writeFileAtomically(path, contents);
}

} // namespace

HubCache::HubCache(const std::string& modelId)
    : m_folder(cacheRoot() / ("models--" + replaceAll(modelId, "/", "--"))) {}

fs::path HubCache::home() {
    if (auto path = pathVariable("HF_HOME"); !path.empty())
        return path;
    const auto caches = pathVariable("XDG_CACHE_HOME");
    return (caches.empty() ? pathVariable("HOME") / ".cache" : caches) / "huggingface";
}

fs::path HubCache::lockFile(const std::string& etag) const {
    return m_folder.parent_path() / ".locks" / m_folder.filename() / (etag + ".lock");
}

std::optional<std::string> HubCache::mainCommit() const {
    const auto reference = m_folder / "refs" / "main";
    return fs::exists(reference) ? std::optional(trimmed(readFile(reference))) : std::nullopt;
}

void HubCache::setMainCommit(const std::string& commit) const {
    // No trailing newline: huggingface_hub does not strip one.
    if (mainCommit() != commit)
        writeWithFolders(m_folder / "refs" / "main", commit);
}

bool HubCache::isKnownAbsent(const std::string& commit, const std::string& name) const {
    return fs::exists(m_folder / ".no_exist" / commit / name);
}

void HubCache::markAbsent(const std::string& commit, const std::string& name) const {
    try {
        writeWithFolders(m_folder / ".no_exist" / commit / name, "");
    } catch (const std::runtime_error&) {
        // The mark only saves a request, and a shared cache may be read-only.
        return;
    }
}

void HubCache::link(const std::string& etag, const std::string& commit, const std::string& name) const {
    const auto entry = snapshot(commit) / name;
    fs::create_directories(entry.parent_path());
    const auto temporary = temporaryNameBeside(entry);
    std::error_code noSymlinks;
    fs::create_symlink(fs::path("../../blobs") / etag, temporary, noSymlinks);
    if (noSymlinks)
        fs::copy_file(blob(etag), temporary);
    fs::rename(temporary, entry);
}

} // namespace headscope
