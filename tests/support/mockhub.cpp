#include "tests/support/mockhub.h"

#include <QCryptographicHash>
#include <QRegularExpression>
#include <QTcpSocket>

namespace headscope::test {
namespace {

QByteArray head(int status, const QByteArray& headers, qsizetype length = 0) {
    return "HTTP/1.1 " + QByteArray::number(status) +
           " X\r\nConnection: close\r\nContent-Length: " + QByteArray::number(length) + "\r\n" + headers + "\r\n";
}

QByteArray urlOf(const QTcpServer& server) {
    return "http://127.0.0.1:" + QByteArray::number(server.serverPort());
}

} // namespace

MockHub::MockHub(fs::path folder) : m_folder(std::move(folder)) {
    for (auto* server : {&m_hub, &m_cdn}) {
        if (!server->listen(QHostAddress::LocalHost))
            qFatal("Cannot listen on the loopback address.");
        connect(server, &QTcpServer::newConnection, this, [this, server] { accept(*server); });
    }
    qputenv("HF_ENDPOINT", urlOf(m_hub));
    qputenv("HF_HUB_CACHE", m_cache.path().toUtf8());
    qputenv("no_proxy", "127.0.0.1");
    qunsetenv("HF_HUB_OFFLINE");
}

MockHub::~MockHub() {
    qputenv("HF_HUB_OFFLINE", "1");
    for (const char* variable : {"HF_ENDPOINT", "HF_HUB_CACHE", "HF_TOKEN"})
        qunsetenv(variable);
}

fs::path MockHub::cacheFolder() const {
    return m_cache.filePath("models--acme--tiny").toStdString();
}

void MockHub::shutDown() {
    m_hub.close();
    m_cdn.close();
}

std::vector<MockHub::Request> MockHub::weightDownloads() const {
    auto downloads = requests;
    std::erase_if(downloads, [](const Request& request) { return !request.path.startsWith("/cdn/"); });
    return downloads;
}

void MockHub::accept(QTcpServer& server) {
    auto* socket = server.nextPendingConnection();
    connect(socket, &QTcpSocket::readyRead, this, [this, socket] {
        if (!socket->peek(socket->bytesAvailable()).endsWith("\r\n\r\n"))
            return;
        const auto words = socket->readLine().split(' ');
        requests.push_back({words[0], words[1], socket->readAll()});
        socket->write(answer(requests.back()));
        if (!stalls || !words[1].startsWith("/cdn/"))
            socket->disconnectFromHost();
    });
}

QByteArray MockHub::answer(const Request& request) const {
    const auto name = request.path.split('/').back();
    const bool isOnCdn = request.path.startsWith("/cdn/");
    if (!isOnCdn && !request.path.startsWith(QByteArray("/") + model + "/resolve/"))
        return head(401, "X-Error-Code: RepoNotFound\r\n");
    if (isGated)
        return head(403, "X-Error-Code: GatedRepo\r\n");
    const QByteArray commitHeader = QByteArray("X-Repo-Commit: ") + commit + "\r\n";
    if (!fs::exists(m_folder / name.toStdString()))
        return head(404, commitHeader + "X-Error-Code: EntryNotFound\r\n");

    const auto contents = QByteArray::fromStdString(readFile(m_folder / name.toStdString()));
    const auto size = QByteArray::number(contents.size());
    if (isOnCdn)
        return answerWithWeights(request, contents);
    if (name.endsWith(".safetensors"))
        return head(302, commitHeader + "Location: " + urlOf(m_cdn) + "/cdn/" + name + "\r\nX-Linked-Size: " + size +
                             "\r\nX-Linked-Etag: \"" +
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
