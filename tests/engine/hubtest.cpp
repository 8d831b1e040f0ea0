#include "tests/support/fixture.h"
#include "tests/support/mockhub.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

fs::path download(const std::string& model = MockHub::model) {
    return infoOf(BlockingSession().open({model})).folder;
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

    void resumesADownloadThatBrokeOff() {
        MockHub hub(fixtureFolder() / "t5");
        hub.breaksAfter = 1000;
        VERIFY_CONTAINS(refusalOf([] { download(); }), "model.safetensors broke off");
        hub.breaksAfter = -1;
        verifyWeights(download());
        VERIFY_CONTAINS(hub.weightDownloads().back().headers, "Range: bytes=3000-");
    }

    void startsAgainWhereTheServerCannotResume() {
        MockHub hub(fixtureFolder() / "t5");
        hub.breaksAfter = 1000;
        VERIFY_CONTAINS(refusalOf([] { download(); }), "broke off");
        hub.breaksAfter = -1;
        hub.ignoresRanges = true;
        verifyWeights(download());
    }

    void keepsNoDamagedFile() {
        MockHub hub(fixtureFolder() / "t5");
        hub.corrupts = true;
        VERIFY_CONTAINS(refusalOf([] { download(); }), "checksum");
        hub.corrupts = false;
        verifyWeights(download());
    }

    void sendsTheTokenToTheHubAlone() {
        const MockHub hub(fixtureFolder() / "t5");
        qputenv("HF_TOKEN", "test-token");
        download();
        QCOMPARE(hub.weightDownloads().size(), 1U);
        for (const auto& request : hub.requests)
            QCOMPARE(request.headers.contains("Bearer test-token"), !request.path.startsWith("/cdn/"));
    }

    void saysWhyADownloadFailed() {
        MockHub hub(fixtureFolder() / "t5");
        VERIFY_CONTAINS(refusalOf([] { download("acme/typo"); }), "Check the spelling");
        hub.isGated = true;
        VERIFY_CONTAINS(refusalOf([] { download(); }), "gated");
        hub.shutDown();
        VERIFY_CONTAINS(refusalOf([] { download(); }), "no complete answer from http://127.0.0.1");
        qputenv("HF_HUB_OFFLINE", "1");
        VERIFY_CONTAINS(refusalOf([] { download(); }), "HF_HUB_OFFLINE");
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

static const bool isRegistered = registerSuite<HubTest>();

} // namespace headscope::test

#include "hubtest.moc"
