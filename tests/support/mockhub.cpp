#include "tests/support/mockhub.h"

#include "engine/hub/hubclient.h"

#include <QCryptographicHash>
#include <QRegularExpression>
#include <QTcpSocket>

namespace headscope::test {

MockHub::MockHub(const fs::path& folder) {
    publish(model, "main", commit, folder);
    for (const auto server : {Server::Hub, Server::Cdn, Server::Proxy}) {
        if (!m_servers[server].listen(QHostAddress::LocalHost))
            qFatal("Cannot listen on the loopback address.");
        connect(&m_servers[server], &QTcpServer::newConnection, this, [this, server] { accept(server); });
    }
    for (const char* variable : {"HF_ENDPOINT",
                                 "HF_HOME",
                                 "HF_HUB_CACHE",
                                 "HUGGINGFACE_HUB_CACHE",
                                 "XDG_CACHE_HOME",
                                 "HF_HUB_OFFLINE",
                                 "TRANSFORMERS_OFFLINE",
                                 "HF_TOKEN",
                                 "HUGGING_FACE_HUB_TOKEN",
                                 "HF_TOKEN_PATH",
                                 "HF_HUB_DISABLE_IMPLICIT_TOKEN",
                                 "HF_HUB_DISABLE_SYMLINKS",
                                 "HF_HUB_ETAG_TIMEOUT",
                                 "HF_HUB_DOWNLOAD_TIMEOUT",
                                 "http_proxy",
                                 "HTTP_PROXY",
                                 "https_proxy",
                                 "HTTPS_PROXY",
                                 "all_proxy",
                                 "ALL_PROXY",
                                 "no_proxy",
                                 "NO_PROXY"}) {
        m_formerEnvironment[variable] = qgetenv(variable);
        qunsetenv(variable);
    }
    HubClient::tenth = {};
    qputenv("HF_ENDPOINT", url(Server::Hub));
    qputenv("HF_HUB_CACHE", m_cache.path().toUtf8());
    qputenv("XDG_CACHE_HOME", m_cache.filePath("home").toUtf8());
}

MockHub::~MockHub() {
    for (const auto& [variable, value] : m_formerEnvironment) {
        if (value.isEmpty())
            qunsetenv(variable);
        else
            qputenv(variable, value);
    }
}

QByteArray MockHub::head(int status, const QByteArray& headers, qsizetype length) {
    return "HTTP/1.1 " + QByteArray::number(status) +
           " X\r\nConnection: close\r\nContent-Length: " + QByteArray::number(length) + "\r\n" + headers + "\r\n";
}

void MockHub::publish(const QByteArray& id, const QByteArray& branch, const QByteArray& hash, const fs::path& folder) {
    m_commits[id][branch] = m_commits[id][hash] = hash;
    m_folders[hash] = folder;
}

QByteArray MockHub::url(Server server) const {
    return "http://127.0.0.1:" + QByteArray::number(m_servers.at(server).serverPort());
}

fs::path MockHub::cacheFolder() const {
    return m_cache.filePath("models--acme--tiny").toStdString();
}

void MockHub::shutDown() {
    for (auto& [role, server] : m_servers)
        server.close();
}

std::vector<MockHub::Request> MockHub::weightDownloads() const {
    auto downloads = requests;
    std::erase_if(downloads, [](const Request& request) { return !request.path.startsWith("/cdn/"); });
    return downloads;
}

void MockHub::accept(Server server) {
    auto* socket = m_servers[server].nextPendingConnection();
    connect(socket, &QTcpSocket::readyRead, this, [this, socket, server] {
        if (!socket->peek(socket->bytesAvailable()).endsWith("\r\n\r\n"))
            return;
        const auto words = socket->readLine().split(' ');
        const auto path = words[1].startsWith("http://") ? words[1].mid(words[1].indexOf('/', 7)) : words[1];
        const auto& request = requests.emplace_back(Request{words[0], path, socket->readAll(), server});
        const auto intercepted = intercept ? intercept(request) : std::nullopt;
        if (!isSilent)
            socket->write(intercepted ? *intercepted : answer(request));
        if (!isSilent && (!stalls || !path.startsWith("/cdn/")))
            socket->disconnectFromHost();
    });
}

QByteArray MockHub::answer(const Request& request) const {
    if (request.method == "CONNECT")
        return head(403);
    if (request.path.startsWith("/cdn/"))
        return answerWithFile(request, request.path.split('/')[2]);
    const auto parts = QRegularExpression("^(/api/models|/api)?/(.+)/(?:resolve|revision)/([^/]+)").match(request.path);
    const auto commits = m_commits.find(parts.captured(2).toUtf8());
    if (commits == m_commits.end())
        return head(401, "X-Error-Code: RepoNotFound\r\n");
    if (isGated)
        return head(403, "X-Error-Code: GatedRepo\r\n");
    const auto found = commits->second.find(QByteArray::fromPercentEncoding(parts.captured(3).toUtf8()));
    if (found == commits->second.end())
        return head(404, "X-Error-Code: RevisionNotFound\r\n");
    return parts.captured(1).isEmpty() ? answerWithFile(request, found->second) : answerWithListing(found->second);
}

QByteArray MockHub::answerWithListing(const QByteArray& hash) const {
    if (!listsFiles)
        return head(404);
    QByteArrayList siblings;
    for (const auto& file : fs::recursive_directory_iterator(m_folders.at(hash)))
        if (!file.is_directory())
            siblings +=
                R"({"rfilename": ")" + QByteArray(file.path().lexically_relative(m_folders.at(hash)).c_str()) + R"("})";
    const QByteArray body = R"({"sha": ")" + hash + R"(", "siblings": [)" + siblings.join(',') + "]}";
    return head(200, {}, body.size()) + body;
}

QByteArray MockHub::answerWithFile(const Request& request, const QByteArray& hash) const {
    const auto path = QRegularExpression("/(?:resolve|cdn)/[^/]+/(.*)").match(request.path).captured(1).toUtf8();
    const auto name = QByteArray::fromPercentEncoding(path);
    const auto file = m_folders.at(hash) / name.toStdString();
    const QByteArray commitHeader = "X-Repo-Commit: " + hash + "\r\n";
    if (!fs::exists(file))
        return head(404, commitHeader + "X-Error-Code: EntryNotFound\r\n");

    const auto contents = QByteArray::fromStdString(readFile(file));
    const auto size = QByteArray::number(contents.size());
    if (request.path.startsWith("/cdn/"))
        return answerWithWeights(request, contents);
    if (name.endsWith(".safetensors") || name.endsWith(".bin") || name.endsWith(".parquet"))
        return head(302, commitHeader + "Location: " + url(Server::Cdn) + "/cdn/" + hash + '/' + path +
                             "\r\nX-Linked-Size: " + size + "\r\nX-Linked-Etag: \"" +
                             QCryptographicHash::hash(contents, QCryptographicHash::Sha256).toHex() + "\"\r\n");
    const auto gitHash =
        QCryptographicHash::hash(QByteArray("blob " + size + '\0' + contents), QCryptographicHash::Sha1);
    return head(200, commitHeader + "ETag: W/\"" + gitHash.toHex() + "\"\r\n", contents.size()) +
           (request.method == "GET" ? contents : QByteArray());
}

QByteArray MockHub::answerWithWeights(const Request& request, QByteArray contents) const {
    if (corrupts)
        contents.back() = static_cast<char>(~contents.back());
    const auto from =
        ignoresRanges ? 0 : QRegularExpression("Range: bytes=(\\d+)-").match(request.headers).captured(1).toInt();
    const auto range =
        QString("Content-Range: bytes %1-%2/%3\r\n").arg(from).arg(contents.size() - 1).arg(contents.size());
    return head(from > 0 ? 206 : 200, from > 0 ? range.toUtf8() : QByteArray(), contents.size() - from) +
           contents.mid(from, stalls ? 0 : breaksAfter);
}

} // namespace headscope::test
