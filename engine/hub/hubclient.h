#pragma once

#include "engine/core/listener.h"
#include "engine/hub/http.h"
#include "engine/io/files.h"

namespace headscope {

struct HubAddress {
    std::string model;
    std::string revision;
    std::string file;
};

struct RemoteFile {
    std::string commit; ///< For a file that does not exist, empty unless the server is sure of that.
    std::string etag;
    std::uint64_t size = 0; ///< Zero where the server does not say.

    bool exists() const { return !etag.empty(); }
};

/// Whether to wait out rate limits, server errors and broken connections.
enum class Patience { None, Retry };

/// Speaks to the Hub that the environment names. A failure for which a cached copy may stand in is a NetworkError,
/// whose message is a clause to follow "Cannot download X: ".
class HubClient {
public:
    HubClient(Cancellation cancellation, ProgressCallback progress);

    /// The one that decides whether isOffline().
    static const char* offlineVariable();
    static bool isOffline();

    /// The commit that a revision means now.
    std::string resolve(const std::string& model, const std::string& revision, Patience patience);
    /// Empty if the server gives no list, as some mirrors do not.
    std::vector<std::string> listFiles(const std::string& model, const std::string& commit);
    RemoteFile describe(const HubAddress& address, Patience patience);
    /// Resumes, and creates `target` only once the size and the hash are right.
    void download(const HubAddress& address, const RemoteFile& remote, const fs::path& target);
    /// Sleeps for a tenth of a second, unless cancelled.
    void pause(const Progress& reason) const;

    /// How long that is. Tests shorten it.
    static inline std::chrono::milliseconds tenth{100};

private:
    std::string urlOf(const HubAddress& address) const;
    void wait(std::int64_t seconds, const std::string& activity) const;
    /// Waits before that retry, counted from 0, unless asking again is no use.
    bool waitsToRetry(const HttpResponse& response, int retry);
    HttpResponse headWithRetries(const std::string& url, Patience patience);
    HttpResponse headFollowingRedirects(std::string url, std::chrono::seconds timeout);
    void appendRest(const HubAddress& address, const RemoteFile& remote, const fs::path& partial);
    [[noreturn]] void reportRefusal(const HttpResponse& response, const std::string& id) const;

    Cancellation m_cancellation;
    ProgressCallback m_progress;
    std::string m_endpoint;
    bool m_hasToken;
    HttpClient m_http;
    std::chrono::seconds m_headTimeout;
    std::chrono::seconds m_downloadTimeout;
    std::int64_t m_secondsWaited = 0;
};

} // namespace headscope
