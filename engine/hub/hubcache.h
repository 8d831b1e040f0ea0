#pragma once

#include "engine/io/files.h"

#include <optional>

namespace headscope {

/// Safe as one component of a path or a URL.
bool isPlainName(const std::string& name);
bool isHexadecimal(const std::string& text, std::size_t digits);
/// A whole commit hash, as opposed to a name that may move.
inline bool isCommitHash(const std::string& revision) {
    return isHexadecimal(revision, 40);
}

/// "datasets/owner/name", as the Hub's addresses have it. A model's id has one slash at most.
bool isDatasetId(const std::string& id);

/// One model's or data set's part of the cache that huggingface_hub keeps, in that library's layout.
class HubCache {
public:
    explicit HubCache(const std::string& id);

    /// Where huggingface_hub saves the user's token.
    static fs::path tokenFile();
    /// The ids of the models whose main branch has a config in the cache, sorted.
    static std::vector<std::string> models();

    fs::path snapshot(const std::string& commit) const { return m_folder / "snapshots" / commit; }
    fs::path blob(const std::string& etag) const { return m_folder / "blobs" / etag; }
    fs::path lockFile(const std::string& etag) const;

    /// The cached commit for a branch, a tag or a commit.
    std::optional<std::string> commitOf(const std::string& revision) const;
    void setCommitOf(const std::string& revision, const std::string& commit) const;
    bool isKnownAbsent(const std::string& commit, const std::string& name) const;
    void markAbsent(const std::string& commit, const std::string& name) const;
    /// Makes the folders of the blob and its lock.
    void prepareFor(const std::string& etag) const;
    /// Makes a finished blob appear in the snapshot. Without links a new one is moved; an older one may have links.
    void link(const std::string& etag, const std::string& commit, const std::string& name, bool isNew) const;

private:
    fs::path m_folder;
};

} // namespace headscope
