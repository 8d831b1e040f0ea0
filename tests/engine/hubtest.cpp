#include "engine/hub/checkpoint.h"
#include "engine/hub/http.h"
#include "engine/hub/hubvariables.h"
#include "engine/weights/tensorstore.h"
#include "tests/support/fixture.h"
#include "tests/support/mockhub.h"
#include "tests/support/suite.h"

#include <QCryptographicHash>
#include <QEventLoop>
#include <future>

namespace headscope::test {
namespace {

using Reply = std::optional<QByteArray>;
using Request = MockHub::Request;
using Server = MockHub::Server;

constexpr auto secondCommit = "2222222222222222222222222222222222222222";
constexpr auto thirdCommit = "3333333333333333333333333333333333333333";

/// On another thread, since the mock needs this one's event loop.
Checkpoint locate(const CheckpointRequest& request) {
    QEventLoop loop;
    auto result = std::async(std::launch::async, [&] {
        const auto signalEnd =
            qScopeGuard([&loop] { QMetaObject::invokeMethod(&loop, &QEventLoop::quit, Qt::QueuedConnection); });
        return locateCheckpoint(request);
    });
    loop.exec();
    return result.get();
}

Checkpoint locateRevision(const std::string& revision) {
    return locate({.model = MockHub::model, .options = {.revision = revision}});
}

fs::path download(const std::string& model = MockHub::model) {
    return locate({model}).folder;
}

QString refusalToDownload(const std::string& model = MockHub::model, const std::string& revision = {}) {
    return refusalOf([&] { locate({.model = model, .options = {.revision = revision}}); });
}

/// Has the mock give this answer to the next requests whose path contains `part`.
void answerNext(MockHub& hub, int count, const QByteArray& part, const QByteArray& answer) {
    hub.intercept = [=](const Request& request) mutable {
        return request.path.contains(part) && count-- > 0 ? Reply(answer) : std::nullopt;
    };
}

/// The seconds of each pause that a download makes.
std::vector<std::int64_t> pausesOfDownload(QString* refusal = nullptr) {
    std::vector<std::int64_t> pauses;
    std::int64_t tenthsLeft = 0;
    const auto count = [&](const Progress& step) {
        if (!step.activity.starts_with("Waiting"))
            return;
        if (tenthsLeft == 0)
            tenthsLeft = 10 * pauses.emplace_back(step.total);
        --tenthsLeft;
    };
    const auto fetch = [&] { locate({.model = MockHub::model, .progress = count}); };
    if (refusal)
        *refusal = refusalOf(fetch);
    else
        fetch();
    return pauses;
}

void verifyWeights(const fs::path& snapshot) {
    QVERIFY(readFile(snapshot / "model.safetensors") == readFile(fixtureFolder() / "t5/model.safetensors"));
}

} // namespace

class HubTest : public QObject {
    Q_OBJECT

private slots:
    void fillsTheStandardCacheAndReusesIt() {
        MockHub hub(fixtureFolder() / "bert");
        BlockingSession session;
        const auto snapshot = infoOf(session.open({MockHub::model})).folder;
        QCOMPARE(snapshot, hub.cacheFolder() / "snapshots" / MockHub::commit);
        QCOMPARE(readFile(hub.cacheFolder() / "refs/main"), MockHub::commit);
        QCOMPARE(fs::read_symlink(snapshot / "config.json").parent_path(), "../../blobs");
        QCOMPARE(hub.weightDownloads().size(), 2U);
        QVERIFY(std::ranges::any_of(session.progress, [](const Progress& step) {
            return step.activity.starts_with("Downloading model-") && step.done == step.total;
        }));

        hub.requests.clear();
        QCOMPARE(download(), snapshot);
        QCOMPARE(hub.requests.size(), 1U);
        qputenv("HF_HUB_OFFLINE", "Yes");
        QCOMPARE(download(), snapshot);
        QCOMPARE(hub.requests.size(), 1U);
        qunsetenv("HF_HUB_OFFLINE");
        hub.shutDown();
        QCOMPARE(download(), snapshot);
    }

    void marksAFileAbsentOnlyAfterA404() {
        MockHub hub(fixtureFolder() / "t5");
        const auto files = checkpointFiles(locate({MockHub::model}));
        const auto list =
            QByteArray("{'sha': 'SHA', 'siblings': [{'rfilename': 'config.json'}, {'rfilename': 'model.safetensors'}]}")
                .replace("SHA", MockHub::commit)
                .replace('\'', '"');
        for (const QByteArray& answer : {QByteArray(MockHub::head(200, {}, list.size()) + list), MockHub::head(404)}) {
            fs::remove_all(hub.cacheFolder());
            answerNext(hub, 100, "/api/", answer);
            QCOMPARE(checkpointFiles(locate({MockHub::model})), files);
            const auto marks = hub.cacheFolder() / ".no_exist" / MockHub::commit;
            QVERIFY(fs::exists(marks / "merges.txt"));
            for (const auto& mark : fs::directory_iterator(marks))
                QVERIFY(!fs::exists(fixtureFolder() / "t5" / mark.path().filename()));
        }
        QVERIFY(readFile(hub.cacheFolder().parent_path() / "CACHEDIR.TAG").starts_with("Signature: 8a477f59"));
    }

    void expandsVariablesInTheCachesPath() {
        const MockHub hub(fixtureFolder() / "distilbert");
        const Scratch scratch;
        const auto restoreHome = qScopeGuard([home = qgetenv("HOME")] { qputenv("HOME", home); });
        qunsetenv("HF_HUB_CACHE");
        qputenv("HOME", scratch.path().c_str());
        for (const auto& [value, inside] :
             {std::pair{"$HOME/a", "a"}, {"${HOME}/b", "b"}, {"~", ""}, {"~/$NOT_SET", "$NOT_SET"}}) {
            qputenv("HF_HOME", value);
            QCOMPARE(download(), scratch.path() / inside / "hub/models--acme--tiny/snapshots" / MockHub::commit);
        }
    }

    void keepsOneCopyWhereLinksAreNotWanted() {
        const MockHub hub(fixtureFolder() / "t5");
        qputenv("HF_HUB_DISABLE_SYMLINKS", "1");
        const auto snapshot = download();
        verifyWeights(snapshot);
        QVERIFY(
            std::ranges::none_of(fs::directory_iterator(snapshot), [](const auto& file) { return file.is_symlink(); }));
        QVERIFY(fs::is_empty(hub.cacheFolder() / "blobs"));
    }

    void acceptsAPlainSha1AsTheEtag() {
        MockHub hub(fixtureFolder() / "t5");
        const auto config = QByteArray::fromStdString(readFile(fixtureFolder() / "t5/config.json"));
        const auto etag = QCryptographicHash::hash(config, QCryptographicHash::Sha1).toHex();
        const QByteArray headers = "X-Repo-Commit: " + QByteArray(MockHub::commit) + "\r\nETag: " + etag + "\r\n";
        answerNext(hub, 2, "/config.json", MockHub::head(200, headers, config.size()));
        QCOMPARE(fs::read_symlink(download() / "config.json").filename(), etag.toStdString());
    }

    void outlastsAnOutageWithPythonsPauses() {
        using Seconds = std::vector<std::int64_t>;
        MockHub hub(fixtureFolder() / "t5");
        // The connection is closed without an answer.
        answerNext(hub, 4, "/", {});
        QCOMPARE(pausesOfDownload(), (Seconds{1, 2, 4}));
        fs::remove_all(hub.cacheFolder());
        answerNext(hub, 5, "/cdn/", {});
        QCOMPARE(pausesOfDownload(), Seconds(5, 1));
        verifyWeights(download());

        // With a cached copy, nobody waits.
        answerNext(hub, 100, "/", {});
        QCOMPARE(pausesOfDownload(), Seconds());
        fs::remove_all(hub.cacheFolder());
        QString refusal;
        QCOMPARE(pausesOfDownload(&refusal), (Seconds{1, 2, 4, 8, 8}));
        VERIFY_CONTAINS(refusal, "no complete answer");
    }

    void heedsPythonsTimeouts() {
        MockHub hub(fixtureFolder() / "t5");
        qputenv("HF_HUB_DOWNLOAD_TIMEOUT", "1");
        hub.intercept = [&hub](const Request&) {
            hub.stalls = hub.weightDownloads().size() == 1;
            return Reply();
        };
        verifyWeights(download());
        QCOMPARE(hub.weightDownloads().size(), 2U);

        hub.isSilent = true;
        qputenv("HF_HUB_ETAG_TIMEOUT", "1");
        VERIFY_CONTAINS(locate({MockHub::model}).notes.at(0).c_str(), "silent for 1 s");
        qputenv("HF_HUB_ETAG_TIMEOUT", "soon");
        VERIFY_CONTAINS(refusalToDownload(), "HF_HUB_ETAG_TIMEOUT takes a whole number");
        qputenv("HF_HUB_ETAG_TIMEOUT", "0");
        QCOMPARE(timeoutVariable("HF_HUB_ETAG_TIMEOUT").count(), 10);
    }

    void followsPythonsOrderOfCacheVariables() {
        const MockHub hub(fixtureFolder() / "distilbert");
        const Scratch scratch;
        const auto restoreHome = qScopeGuard([home = qgetenv("HOME")] { qputenv("HOME", home); });
        qunsetenv("HF_HUB_CACHE");
        qunsetenv("XDG_CACHE_HOME");
        for (const auto& [variable, inside] : {std::pair{"HOME", ".cache/huggingface/hub"},
                                               {"XDG_CACHE_HOME", "huggingface/hub"},
                                               {"HF_HOME", "hub"},
                                               {"HUGGINGFACE_HUB_CACHE", ""},
                                               {"HF_HUB_CACHE", ""}}) {
            qputenv(variable, scratch.path(variable).c_str());
            QCOMPARE(download(), scratch.path(variable) / inside / "models--acme--tiny/snapshots" / MockHub::commit);
        }
    }

    void keepsEachRevisionApartOnlineAndOffline() {
        MockHub hub(fixtureFolder() / "t5");
        hub.publish(MockHub::model, "v1.0", secondCommit, fixtureFolder() / "distilbert");
        hub.publish(MockHub::model, "refs/pr/1", thirdCommit, fixtureFolder() / "marian");
        for (const char* offline : {"0", "1"}) {
            qputenv("HF_HUB_OFFLINE", offline);
            QCOMPARE(locateRevision(MockHub::commit).folder.filename(), MockHub::commit);
            QCOMPARE(locateRevision("v1.0").folder.filename(), secondCommit);
            QCOMPARE(locateRevision("refs/pr/1").folder.filename(), thirdCommit);
            QVERIFY(locateRevision(thirdCommit).notes.empty());
        }
        QCOMPARE(readFile(hub.cacheFolder() / "refs/refs/pr/1"), thirdCommit);
        QVERIFY(!fs::exists(hub.cacheFolder() / "refs" / MockHub::commit));
        VERIFY_CONTAINS(refusalToDownload(), "not in the cache");
    }

    void refusesARevisionThatDoesNotExist() {
        MockHub hub(fixtureFolder() / "t5");
        locateRevision("main");
        VERIFY_CONTAINS(refusalToDownload(MockHub::model, "v9"), "has no revision v9");
        VERIFY_CONTAINS(refusalToDownload(MockHub::model, "../refs/main"), "is not a revision");
        answerNext(hub, 1, "/", MockHub::head(404, "X-Error-Code: RevisionNotFound\r\n"));
        VERIFY_CONTAINS(refusalToDownload(MockHub::model, "main"), "has no revision main");
        hub.publish(MockHub::model, secondCommit, MockHub::commit, fixtureFolder() / "t5");
        VERIFY_CONTAINS(refusalToDownload(MockHub::model, secondCommit), "another commit");
        hub.shutDown();
        VERIFY_CONTAINS(refusalToDownload(MockHub::model, "v9"), "at revision v9");
    }

    void servesAnOlderCommitOnlyWithANoteAndNeverAgainstANamedRevision() {
        MockHub hub(fixtureFolder() / "t5");
        const auto older = download();
        hub.publish(MockHub::model, "main", secondCommit, fixtureFolder() / "distilbert");
        hub.breaksAfter = 10;
        const auto fallback = locate({MockHub::model});
        QCOMPARE(fallback.folder, older);
        QCOMPARE(fallback.tokenizer, older);
        VERIFY_CONTAINS(fallback.notes.at(0).c_str(), "cached copy of commit 0123456");
        VERIFY_CONTAINS(refusalToDownload(MockHub::model, "main"), "broke off");

        QCOMPARE(locate({MockHub::model, false}).folder.filename(), secondCommit);
        answerNext(hub, 1, "/", MockHub::head(503));
        VERIFY_CONTAINS(locateRevision("main").notes.at(0).c_str(), "HTTP 503");
        QCOMPARE(readFile(hub.cacheFolder() / "refs/main"), MockHub::commit);
        hub.breaksAfter = -1;
        QVERIFY(locateRevision("main").notes.empty());
        QCOMPARE(readFile(hub.cacheFolder() / "refs/main"), secondCommit);
    }

    void saysThatOnlyTheTokenizerIsCached() {
        const MockHub hub(fixtureFolder() / "t5");
        locate({MockHub::model, false});
        qputenv("TRANSFORMERS_OFFLINE", "1");
        VERIFY_CONTAINS(refusalToDownload(), "TRANSFORMERS_OFFLINE is set. The cache lacks its weights");
    }

    void usesACacheThatItCannotAddTo() {
        const MockHub hub(fixtureFolder() / "t5");
        const auto spare = download() / "spiece.model";
        const auto lock = hub.cacheFolder().parent_path() / ".locks/models--acme--tiny" /
                          (fs::read_symlink(spare).filename().string() + ".lock");
        fs::remove(spare);
        // Permissions would not stop root.
        fs::remove(lock);
        fs::create_directory(lock);
        VERIFY_CONTAINS(locate({MockHub::model}).notes.at(0).c_str(), "Cannot write");
    }

    void fetchesTorchWeightsOnlyWhereThereAreNoSafetensors() {
        const Scratch scratch;
        const auto folder = scratch.copyModel("distilbert");
        fs::copy(fixtureFolder() / "../weights/distilbert-sharded", folder);
        scratch.write("distilbert/training_args.bin", "never read");
        MockHub hub(folder);
        download();
        QCOMPARE(hub.weightDownloads().size(), 1U);
        fs::remove(folder / "model.safetensors");
        hub.publish(MockHub::model, "main", secondCommit, folder);
        QCOMPARE(TensorStore(download()).fileNames().size(), 3U);
        QCOMPARE(hub.weightDownloads().size(), 3U);
    }

    void namesARepositoryInAnotherFormat() {
        const Scratch scratch;
        scratch.write("tiny-q4_0.gguf", "GGUF");
        const MockHub hub(scratch.path());
        VERIFY_CONTAINS(refusalToDownload(), "acme/tiny is a GGUF model");
    }

    void fetchesAnAdapterItsBaseAndATokenizer() {
        const Scratch scratch;
        scratch.write("adapter_config.json", "{\"base_model_name_or_path\": \"acme/base\", \"revision\": \"v2\"}");
        scratch.write("adapter_model.bin", "weights");
        MockHub hub(scratch.path());
        VERIFY_CONTAINS(refusalToDownload(), "--base");
        hub.publish("acme/base", "v2", secondCommit, fixtureFolder() / "t5");
        hub.publish("acme/words", "main", thirdCommit, fixtureFolder() / "distilbert");
        bool sawAdapter = false;
        const auto vet = [&](const Checkpoint& seen) { sawAdapter = fs::exists(seen.adapter / "adapter_model.bin"); };
        const auto preview = locate({MockHub::model, false, vet});
        QVERIFY(sawAdapter);
        QCOMPARE(preview.tokenizer.filename(), secondCommit);
        QCOMPARE(hub.weightDownloads().size(), 1U);
        for (const char* offline : {"0", "1"}) {
            qputenv("HF_HUB_OFFLINE", offline);
            const auto checkpoint = locate({.model = MockHub::model, .options = {.tokenizer = "acme/words"}});
            verifyWeights(checkpoint.folder);
            QVERIFY(fs::exists(checkpoint.tokenizer / "vocab.txt"));
            QCOMPARE(hub.weightDownloads().size(), 2U);
        }
        QVERIFY(locate({MockHub::model}).notes.empty());
        fs::remove_all(hub.cacheFolder() / ".no_exist");
        VERIFY_CONTAINS(locate({MockHub::model}).notes.at(0).c_str(), "a tokenizer of its own");
    }

    void tellsAQloraAdapterToNameAnotherBase() {
        const Scratch scratch;
        const auto base = scratch.copyModel("t5");
        Scratch::patchJson(base / "config.json", "{\"quantization_config\": {\"load_in_4bit\": true}}");
        const auto adapter = scratch.copyModel("t5-lora");
        const auto refusal =
            refusalOf([&] { BlockingSession().open({.model = adapter, .modelOptions = {.base = base}}); });
        VERIFY_CONTAINS(refusal, "quantised");
        VERIFY_CONTAINS(refusal, "--base names another");
    }

    void followsARenamedRepository() {
        MockHub hub(fixtureFolder() / "t5");
        hub.intercept = [](Request request) -> Reply {
            if (!request.path.contains("/old/name/"))
                return std::nullopt;
            return MockHub::head(307, "Location: " + request.path.replace("/old/name/", "/acme/tiny/") + "\r\n");
        };
        verifyWeights(download("old/name"));
    }

    void keepsWhatTheServerNamesInsideTheCache() {
        MockHub hub(fixtureFolder() / "t5");
        for (const char* headers : {"X-Repo-Commit: ../up\r\nETag: a\r\n", "X-Repo-Commit: a\r\nETag: ../up\r\n"}) {
            answerNext(hub, 1, "/", MockHub::head(200, headers));
            VERIFY_CONTAINS(refusalToDownload(), "Check HF_ENDPOINT");
        }
    }

    void waitsOutRateLimitsAndServerErrors() {
        MockHub hub(fixtureFolder() / "t5");
        for (const auto& [part, header] :
             {std::pair{"config.json", "Retry-After: 1\r\n"}, {"/cdn/", "RateLimit: \"resolvers\";r=0;t=1\r\n"}}) {
            fs::remove_all(hub.cacheFolder());
            answerNext(hub, 1, part, MockHub::head(429, header));
            int tenths = 0;
            const auto count = [&tenths](const Progress& step) { tenths += step.activity.ends_with("rate limit"); };
            verifyWeights(locate({.model = MockHub::model, .progress = count}).folder);
            QCOMPARE(tenths, 20);
        }
        fs::remove_all(hub.cacheFolder());
        answerNext(hub, 2, "spiece.model", MockHub::head(502));
        QVERIFY(fs::exists(download() / "spiece.model"));
    }

    void doesNotWaitWithoutEnd() {
        MockHub hub(fixtureFolder() / "t5");
        answerNext(hub, 1, "/", MockHub::head(429, "Retry-After: 3600\r\n"));
        VERIFY_CONTAINS(refusalToDownload(), "Try again in 3600 s");
        answerNext(hub, 1, "/", MockHub::head(429, "Retry-After: Fri, 31 Dec 2100 23:59:59 GMT\r\n"));
        VERIFY_CONTAINS(refusalToDownload(), "rate limit");
        answerNext(hub, 100, "/", MockHub::head(500));
        VERIFY_CONTAINS(refusalToDownload(), "HTTP 500");
        QCOMPARE(hub.requests.size(), 9U);

        answerNext(hub, 1, "/", MockHub::head(429, "Retry-After: 300\r\n"));
        CheckpointRequest request{MockHub::model};
        request.progress = [&request](const Progress& step) {
            if (step.total == 301)
                request.cancellation.cancel();
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, locate(request));
    }

    void waitsForAnotherDownloadOfTheSameFile() {
        const MockHub hub(fixtureFolder() / "t5");
        const auto etag = fs::read_symlink(download() / "model.safetensors").filename().string();
        fs::remove_all(hub.cacheFolder());
        std::optional<File> lock;
        lock.emplace(hub.cacheFolder().parent_path() / ".locks/models--acme--tiny" / (etag + ".lock"),
                     File::Mode::Append);
        QVERIFY(lock->tryLock());
        const auto release = [&lock](const Progress& step) {
            if (step.activity.starts_with("Waiting for another download"))
                lock.reset();
        };
        verifyWeights(locate({.model = MockHub::model, .progress = release}).folder);
        QVERIFY(!lock);
    }

    void resumesADownloadThatBrokeOff() {
        MockHub hub(fixtureFolder() / "t5");
        hub.breaksAfter = 1000;
        VERIFY_CONTAINS(refusalToDownload(), "model.safetensors broke off");
        hub.breaksAfter = -1;
        verifyWeights(download());
        VERIFY_CONTAINS(hub.weightDownloads().back().headers, "Range: bytes=6000-");
    }

    void startsAgainWhereTheServerCannotResume() {
        MockHub hub(fixtureFolder() / "t5");
        hub.breaksAfter = 1000;
        VERIFY_CONTAINS(refusalToDownload(), "broke off");
        hub.breaksAfter = -1;
        hub.ignoresRanges = true;
        verifyWeights(download());
    }

    void keepsNoDamagedFile() {
        MockHub hub(fixtureFolder() / "t5");
        hub.corrupts = true;
        VERIFY_CONTAINS(refusalToDownload(), "checksum");
        hub.corrupts = false;
        const auto blob = fs::canonical(download() / "model.safetensors");
        fs::remove(blob);
        writeFileAtomically(blob.string() + ".incomplete", "not how the file begins");
        verifyWeights(download());

        const auto config = readFile(fixtureFolder() / "t5/config.json");
        fs::remove_all(hub.cacheFolder());
        hub.intercept = [size = std::ssize(config)](const Request& request) {
            const bool isDownload = request.method == "GET" && request.path.endsWith("/config.json");
            return isDownload ? Reply(MockHub::head(200, {}, size) + QByteArray(size, ' ')) : std::nullopt;
        };
        VERIFY_CONTAINS(refusalToDownload(), "config.json arrived damaged");
    }

    void sendsTheTokenToTheHubAlone() {
        const MockHub hub(fixtureFolder() / "t5");
        qputenv("HF_TOKEN", "test-token");
        download();
        QCOMPARE(hub.weightDownloads().size(), 1U);
        for (const auto& request : hub.requests)
            QCOMPARE(request.headers.contains("Bearer test-token"), !request.path.startsWith("/cdn/"));
    }

    void dropsTheTokenWhereAMirrorRedirectsToAnotherPort() {
        MockHub hub(fixtureFolder() / "t5");
        qputenv("HF_TOKEN", "test-token");
        hub.intercept = [&hub](const Request& request) {
            const auto redirect = MockHub::head(302, "Location: " + hub.url(Server::Cdn) + request.path + "\r\n");
            return request.server == Server::Hub ? Reply(redirect) : std::nullopt;
        };
        verifyWeights(download());
        for (const auto& request : hub.requests)
            QCOMPARE(request.headers.contains("test-token"), request.server == Server::Hub);
    }

    void trustsOneSchemeHostAndPort() {
        const auto trusted = originOf("https://hub.invalid/a");
        QCOMPARE(originOf("HTTPS://name:secret@Hub.invalid:443/b?c"), trusted);
        for (const char* other : {"http://hub.invalid/", "http://hub.invalid:443/", "https://hub.invalid:8443/",
                                  "https://hub.invalid@other.invalid/", "https://cdn.hub.invalid/"})
            QVERIFY2(originOf(other) != trusted, other);
    }

    void findsTheTokenWherePythonDoes() {
        const MockHub hub(fixtureFolder() / "t5");
        const Scratch scratch;
        const auto sentHeaders = [&hub] {
            refusalToDownload("acme/private");
            return QString(hub.requests.back().headers);
        };
        QVERIFY(!sentHeaders().contains("Authorization"));
        qputenv("HF_HOME", scratch.write("token", "saved\n").parent_path().c_str());
        VERIFY_CONTAINS(sentHeaders(), "Bearer saved\r\n");
        qputenv("HF_TOKEN_PATH", scratch.write("elsewhere", "mov\r\ned").c_str());
        VERIFY_CONTAINS(sentHeaders(), "Bearer moved\r\n");
        qputenv("HF_TOKEN", "variable");
        VERIFY_CONTAINS(sentHeaders(), "Bearer variable\r\n");
        qputenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1");
        QVERIFY(!sentHeaders().contains("Authorization"));
    }

    void putsNoSecretInAMessage() {
        MockHub hub(fixtureFolder() / "t5");
        qputenv("HF_TOKEN", "secret");
        qputenv("HF_ENDPOINT", hub.url(Server::Hub).replace("//", "//name:secret@"));
        const auto verifyDiscreet = [](const char* complaint) {
            const auto message = refusalToDownload();
            VERIFY_CONTAINS(message, complaint);
            QVERIFY2(!message.contains("secret"), qPrintable(message));
        };
        answerNext(hub, 1, "/", MockHub::head(401, "X-Error-Message: secret is invalid\r\n"));
        verifyDiscreet("check that your token is valid");
        answerNext(hub, 1, "/", MockHub::head(200));
        verifyDiscreet("Check HF_ENDPOINT");
        qputenv("http_proxy", hub.url(Server::Proxy).replace("//", "//name:secret@"));
        hub.shutDown();
        verifyDiscreet("http_proxy is set");
    }

    void goesThroughTheProxyThatTheEnvironmentNames() {
        MockHub hub(fixtureFolder() / "t5");
        for (const char* variable : {"http_proxy", "HTTP_PROXY", "ALL_PROXY"}) {
            qputenv(variable, hub.url(Server::Proxy));
            fs::remove_all(hub.cacheFolder());
            verifyWeights(download());
            qunsetenv(variable);
        }
        for (const auto& request : hub.requests)
            QCOMPARE(request.server, Server::Proxy);
        qputenv("HTTP_PROXY", hub.url(Server::Proxy));
        qputenv("NO_PROXY", "127.0.0.1");
        download();
        QCOMPARE(hub.requests.back().server, Server::Hub);
    }

    void showsTheTokenToNoProxyOfASecureHub() {
        const MockHub hub(fixtureFolder() / "t5");
        qputenv("HF_TOKEN", "test-token");
        qputenv("HF_ENDPOINT", hub.url(Server::Hub).replace("http:", "https:"));
        qputenv("HTTPS_PROXY", hub.url(Server::Proxy));
        VERIFY_CONTAINS(refusalToDownload(), "HTTPS_PROXY is set");
        QCOMPARE(hub.requests.size(), 1U);
        QCOMPARE(hub.requests[0].method, "CONNECT");
        QVERIFY(!hub.requests[0].headers.contains("test-token"));
    }

    void saysWhyADownloadFailed() {
        MockHub hub(fixtureFolder() / "t5");
        VERIFY_CONTAINS(refusalToDownload("acme/typo"), "Check the spelling");
        answerNext(hub, 1, "/", MockHub::head(403));
        VERIFY_CONTAINS(refusalToDownload(), "forbidden");
        hub.isGated = true;
        VERIFY_CONTAINS(refusalToDownload(), "gated");
        hub.shutDown();
        VERIFY_CONTAINS(refusalToDownload(), "no complete answer from http://127.0.0.1");
        qputenv("HF_HUB_OFFLINE", "1");
        VERIFY_CONTAINS(refusalToDownload(), "HF_HUB_OFFLINE");
    }

    void fetchesNoWeightsThatItWouldNotUse() {
        const MockHub hub(fixtureFolder() / "t5");
        BlockingSession session;
        QVERIFY(
            !session.collect<Tokenization>(&Session::tokenize, TokenizeRequest{MockHub::model, "a"}).at(0).ids.empty());
        VERIFY_CONTAINS(refusalOf([&] { session.open({MockHub::model, {"missing.tsv"}}); }), "missing.tsv");
        QVERIFY(hub.weightDownloads().empty());
    }
};

REGISTER_SUITE(HubTest);

} // namespace headscope::test

#include "hubtest.moc"
