#pragma once

#include "engine/io/files.h"

#include <QTcpServer>
#include <QTemporaryDir>

namespace headscope::test {

/// Serves one folder as the Hub model "acme/tiny" on the loopback address, with the weights behind a redirect to a
/// second port. While it lives, the environment points at it and at an empty cache.
class MockHub : public QObject {
public:
    struct Request {
        QByteArray method;
        QByteArray path;
        QByteArray headers;
    };

    static constexpr const char* model = "acme/tiny";
    static constexpr const char* commit = "0123456789abcdef0123456789abcdef01234567";

    explicit MockHub(fs::path folder);
    ~MockHub() override;

    fs::path cacheFolder() const;
    void shutDown();
    std::vector<Request> weightDownloads() const;

    std::vector<Request> requests;
    /// Each download of weights breaks off after so many bytes.
    qsizetype breaksAfter = -1;
    /// Downloads of weights send their headers and then nothing.
    bool stalls = false;
    bool corrupts = false;
    bool ignoresRanges = false;
    bool isGated = false;

private:
    void accept(QTcpServer& server);
    QByteArray answer(const Request& request) const;
    QByteArray answerWithWeights(const Request& request, QByteArray contents) const;

    fs::path m_folder;
    QTcpServer m_hub;
    QTcpServer m_cdn;
    QTemporaryDir m_cache;
};

} // namespace headscope::test
