#pragma once

#include "engine/io/files.h"

#include <QTcpServer>
#include <QTemporaryDir>
#include <functional>
#include <map>
#include <optional>

namespace headscope::test {

/// Serves folders as Hub models on the loopback address, with the weights behind a redirect to a second port. While
/// it lives, the environment points at it and at an empty cache, and holds no token or proxy of the user's.
/// Pauses before retries take no time.
class MockHub : public QObject {
public:
    /// The proxy answers plain requests as their target would, and refuses tunnels.
    enum class Server { Hub, Cdn, Proxy };

    struct Request {
        QByteArray method;
        QByteArray path;
        QByteArray headers;
        Server server = Server::Hub;
    };

    static constexpr const char* model = "acme/tiny";
    static constexpr const char* commit = "0123456789abcdef0123456789abcdef01234567";

    /// Publishes the folder as `commit`, on the main branch of `model`.
    explicit MockHub(const fs::path& folder);
    ~MockHub() override;

    /// An answer without a body. Each header ends in CRLF.
    static QByteArray head(int status, const QByteArray& headers = {}, qsizetype length = 0);

    /// A data set's id begins with "datasets/".
    void publish(const QByteArray& id, const QByteArray& branch, const QByteArray& hash, const fs::path& folder);
    QByteArray url(Server server) const;
    fs::path cacheFolder() const;
    void shutDown();
    std::vector<Request> weightDownloads() const;

    std::vector<Request> requests;
    /// May answer in the mock's place.
    std::function<std::optional<QByteArray>(const Request&)> intercept;
    /// Each download of weights breaks off after so many bytes.
    qsizetype breaksAfter = -1;
    /// Downloads of weights send their headers and then nothing.
    bool stalls = false;
    /// No request is answered, and no connection closed.
    bool isSilent = false;
    bool corrupts = false;
    bool ignoresRanges = false;
    bool isGated = false;
    bool listsFiles = true;

private:
    void accept(Server server);
    QByteArray answer(const Request& request) const;
    QByteArray answerWithListing(const QByteArray& hash) const;
    QByteArray answerWithFile(const Request& request, const QByteArray& hash) const;
    QByteArray answerWithWeights(const Request& request, QByteArray contents) const;

    /// By model, then by revision.
    std::map<QByteArray, std::map<QByteArray, QByteArray>> m_commits;
    /// By commit.
    std::map<QByteArray, fs::path> m_folders;
    std::map<Server, QTcpServer> m_servers;
    std::map<QByteArray, QByteArray> m_formerEnvironment;
    QTemporaryDir m_cache;
};

} // namespace headscope::test
