#pragma once

#include "engine/io/files.h"

#include <optional>

namespace headscope {

/// One model's part of the cache that huggingface_hub keeps, in that library's layout.
class HubCache {
public:
    explicit HubCache(const std::string& modelId);

    /// Where huggingface_hub keeps its token and, by default, its cache.
    static fs::path home();

    fs::path snapshot(const std::string& commit) const { return m_folder / "snapshots" / commit; }
    fs::path blob(const std::string& etag) const { return m_folder / "blobs" / etag; }
    fs::path lockFile(const std::string& etag) const;

    std::optional<std::string> mainCommit() const;
    void setMainCommit(const std::string& commit) const;
    bool isKnownAbsent(const std::string& commit, const std::string& name) const;
    void markAbsent(const std::string& commit, const std::string& name) const;
    /// Makes a finished blob appear in the snapshot.
    void link(const std::string& etag, const std::string& commit, const std::string& name) const;

private:
    fs::path m_folder;
};

} // namespace headscope
