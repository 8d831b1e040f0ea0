#include "engine/io/hub.h"

#include "engine/core/strings.h"
#include "engine/io/http.h"
#include "engine/io/hubcache.h"
#include "engine/io/tensorstore.h"

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <openssl/evp.h>
#include <thread>
#include <utility>

namespace headscope {
namespace {

constexpr std::size_t sha1Digits = 40;
constexpr std::size_t sha256Digits = 64;
constexpr int downloadAttempts = 3;

struct RemoteFile {
    std::string commit;
    std::string etag;
    std::uint64_t size = 0; ///< Zero where the server does not say.
};

/// Safe as one component of a path or a URL.
bool isPlainName(const std::string& name) {
    constexpr auto allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    return !name.empty() && name.front() != '.' && name.find_first_not_of(allowed) == std::string::npos;
}

bool isOffline() {
    const auto value = asciiLower(environmentVariable("HF_HUB_OFFLINE"));
    return value == "1" || value == "on" || value == "yes" || value == "true";
}

std::string endpoint() {
    auto url = environmentVariable("HF_ENDPOINT");
    while (url.ends_with('/'))
        url.pop_back();
    return url.empty() ? "https://huggingface.co" : url;
}

std::string accessToken() {
    if (auto token = trimmed(environmentVariable("HF_TOKEN")); !token.empty())
        return token;
    const auto file = HubCache::home() / "token";
    std::error_code unreadable;
    return fs::exists(file, unreadable) ? trimmed(readFile(file)) : "";
}

[[noreturn]] void reportRefusal(const HttpResponse& response) {
    if (response.header("x-error-code") == "GatedRepo")
        throw NetworkError("it is gated. Accept its terms on its Hub page, then set HF_TOKEN");
    if (response.status == 401 || response.status == 403 || response.status == 404)
        throw NetworkError("there is no such folder, and the Hub has no such model that you may read (HTTP ",
                           response.status, "). Check the spelling; for a private model, set HF_TOKEN");
    throw NetworkError("the Hub answered HTTP ", response.status, ". Try again later");
}

/// An ETag is the SHA-256 of a large file or Git's hash of a small one. A mirror's may be neither.
bool matchesEtag(const fs::path& path, const std::string& etag, const Cancellation& cancellation) {
    if (etag.size() != sha1Digits && etag.size() != sha256Digits)
        return true;
    const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    EVP_DigestInit(hash.get(), etag.size() == sha1Digits ? EVP_sha1() : EVP_sha256());
    if (etag.size() == sha1Digits) {
        const auto gitHeader = concat("blob ", fs::file_size(path), '\0');
        EVP_DigestUpdate(hash.get(), gitHeader.data(), gitHeader.size());
    }
    File file(path, File::Mode::Read);
    std::string block(1 << 20, '\0');
    while (const auto count = file.read(block.data(), block.size())) {
        cancellation.check();
        EVP_DigestUpdate(hash.get(), block.data(), count);
    }
    std::vector<unsigned char> digest(etag.size() / 2);
    EVP_DigestFinal(hash.get(), digest.data(), nullptr);
    std::string digits;
    for (const int byte : digest)
        digits += concat(std::hex, std::setw(2), std::setfill('0'), byte);
    return digits == etag;
}

class HubDownload {
public:
    explicit HubDownload(const CheckpointRequest& request)
        : m_request(request), m_cache(request.model), m_client(accessToken(), request.cancellation) {}

    fs::path fetchAll() {
        m_request.progress({"Looking up " + m_request.model});
        const auto config = describe("main", "config.json");
        if (!config)
            reportRefusal({.status = 404});
        m_commit = config->commit;
        auto folder = m_cache.snapshot(m_commit);
        fetch("config.json");
        for (const char* name : companionFileNames)
            fetch(name);
        m_request.vet({folder, folder});
        if (m_request.needsWeights && !fetch(TensorStore::singleFileName) && fetch(TensorStore::indexFileName))
            for (const auto& shard : TensorStore::shardNames(folder / TensorStore::indexFileName))
                fetch(shard);
        // Moved last, so that a failed update leaves the previous snapshot in use.
        if (m_request.needsWeights || !m_cache.mainCommit())
            m_cache.setMainCommit(m_commit);
        return folder;
    }

private:
    std::string url(const std::string& revision, const std::string& name) const {
        return concat(endpoint(), '/', m_request.model, "/resolve/", revision, '/', name);
    }

    std::optional<RemoteFile> describe(const std::string& revision, const std::string& name) {
        const auto response = m_client.head(url(revision, name));
        if (response.status == 404) {
            if (response.header("x-error-code") == "EntryNotFound" && !m_commit.empty())
                m_cache.markAbsent(m_commit, name);
            return std::nullopt;
        }
        if (response.status >= 400)
            reportRefusal(response);
        auto etag = response.header("x-linked-etag");
        if (etag.empty())
            etag = response.header("etag");
        auto size = response.header("x-linked-size");
        if (size.empty() && response.redirect.empty())
            size = response.header("content-length");
        RemoteFile file{response.header("x-repo-commit"), replaceAll(replaceAll(etag, "W/", ""), "\"", "")};
        std::from_chars(size.data(), size.data() + size.size(), file.size);
        if (!isPlainName(file.commit) || !isPlainName(file.etag))
            throw NetworkError(endpoint(), " does not answer as a Hugging Face Hub does. Check HF_ENDPOINT");
        return file;
    }

    /// False if the model has no such file.
    bool fetch(const std::string& name) {
        if (fs::exists(m_cache.snapshot(m_commit) / name))
            return true;
        const auto file = m_cache.isKnownAbsent(m_commit, name) ? std::nullopt : describe(m_commit, name);
        if (!file)
            return false;
        fs::create_directories(m_cache.blob(file->etag).parent_path());
        fs::create_directories(m_cache.lockFile(file->etag).parent_path());
        File lock(m_cache.lockFile(file->etag), File::Mode::Append);
        while (!lock.tryLock()) {
            m_request.progress({"Waiting for another download of " + name});
            m_request.cancellation.check();
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
        }
        if (!fs::exists(m_cache.blob(file->etag)))
            download(name, *file);
        m_cache.link(file->etag, m_commit, name);
        return true;
    }

    void download(const std::string& name, const RemoteFile& file) {
        const auto partial = m_cache.blob(file.etag + ".incomplete");
        for (int attempt = 1;; ++attempt) {
            try {
                appendRest(name, file, partial);
                break;
            } catch (const NetworkError& error) {
                if (attempt == downloadAttempts)
                    throw NetworkError(name, " broke off (", error.what(), "). Try again; it will resume");
            }
        }
        m_request.progress({"Checking " + name});
        if ((file.size > 0 && fs::file_size(partial) != file.size) ||
            !matchesEtag(partial, file.etag, m_request.cancellation)) {
            fs::remove(partial);
            throw NetworkError(name, " arrived damaged: its checksum is wrong. Try again");
        }
        fs::rename(partial, m_cache.blob(file.etag));
    }

    void appendRest(const std::string& name, const RemoteFile& file, const fs::path& partial) {
        File output(partial, File::Mode::Append);
        std::uint64_t have = fs::file_size(partial);
        if (file.size > 0 && have >= file.size)
            return;
        bool isFirstPiece = true;
        const auto response = m_client.get(url(m_commit, name), have, [&](long status, std::string_view bytes) {
            // A server that ignores the range sends the whole file.
            if (std::exchange(isFirstPiece, false) && status != 206) {
                output.truncate();
                have = 0;
            }
            output.write(bytes);
            have += bytes.size();
            m_request.progress(
                {"Downloading " + name, static_cast<std::int64_t>(have), static_cast<std::int64_t>(file.size)});
        });
        if (response.status / 100 != 2)
            throw NetworkError("HTTP ", response.status);
        output.sync();
    }

    const CheckpointRequest& m_request;
    HubCache m_cache;
    HttpClient m_client;
    std::string m_commit;
};

std::optional<fs::path> cachedSnapshot(const CheckpointRequest& request) {
    const HubCache cache(request.model);
    const auto commit = cache.mainCommit();
    if (!commit)
        return std::nullopt;
    const auto folder = cache.snapshot(*commit);
    const auto has = [&folder](const std::string& name) { return fs::exists(folder / name); };
    const bool hasWeights = has(TensorStore::singleFileName) ||
                            (has(TensorStore::indexFileName) &&
                             std::ranges::all_of(TensorStore::shardNames(folder / TensorStore::indexFileName), has));
    return has("config.json") && (hasWeights || !request.needsWeights) ? std::optional(folder) : std::nullopt;
}

} // namespace

bool isHubId(const std::string& text) {
    const auto parts = split(text, '/');
    return parts.size() <= 2 && std::ranges::all_of(parts, isPlainName);
}

fs::path fetchFromHub(const CheckpointRequest& request) {
    std::string reason = "there is no such folder, it is not in the cache, and HF_HUB_OFFLINE is set";
    try {
        if (!isOffline())
            return HubDownload(request).fetchAll();
    } catch (const NetworkError& error) {
        reason = error.what();
    } catch (const fs::filesystem_error& error) {
        reason = concat("cannot write ", error.path1().string(), " (", error.code().message(),
                        "). Set HF_HOME to a folder with room");
    }
    const auto cached = cachedSnapshot(request);
    if (!cached)
        throw InputError("Cannot download ", request.model, ": ", reason, ".");
    request.vet({*cached, *cached});
    return *cached;
}

} // namespace headscope
