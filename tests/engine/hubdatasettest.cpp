#include "engine/analyses/evaluate/evaluate.h"
#include "engine/core/wording.h"
#include "tests/support/datasamples.h"
#include "tests/support/mockhub.h"
#include "tests/support/studybench.h"
#include "tests/support/suite.h"

#include <future>

namespace headscope::test {
namespace {

constexpr auto datasetCommit = "4444444444444444444444444444444444444444";

constexpr auto reviewsCard = R"(---
license: mit
configs:
- config_name: short
  data_files:
  - split: train
    path: short/train-*
  - split: test
    path: [short/held-out-*]
- {config_name: long, data_dir: long}
---
# Reviews
)";

/// The data set acme/reviews.
struct PublishedReviews {
    PublishedReviews() {
        add("README.md", reviewsCard);
        add("short/held-out-00000-of-00001.parquet", readFile(dataSample("reviews.parquet")));
        add("short/train-00000-of-00002.csv", "text,label\na,1\n");
        add("short/train-00001-of-00002.csv", "text,label\nb,0\n");
        add("long/my dev.jsonl.gz", readFile(dataSample("reviews.jsonl.gz")));
        hub.publish("datasets/acme/reviews", "main", datasetCommit, files.path());
    }

    void add(const std::string& name, const std::string& contents) const {
        fs::create_directories(files.path(name).parent_path());
        files.write(name, contents);
    }

    fs::path cache() const { return hub.cacheFolder().parent_path() / "datasets--acme--reviews"; }

    Scratch files;
    MockHub hub{fixtureFolder() / "t5"};
};

/// On another thread, since the mock needs this one's event loop.
QString examplesOnHub(const std::string& address) {
    auto result = std::async(std::launch::async, [&] { return examplesAt({address}); });
    while (result.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready)
        QCoreApplication::processEvents();
    return result.get();
}

} // namespace

class HubDatasetTest : public QObject {
    Q_OBJECT

private slots:
    void onlyTheSplitIsDownloadedIntoTheUsualCache() {
        const PublishedReviews reviews;
        QCOMPARE(examplesOnHub("acme/reviews:short:test"), sampleReviews);
        QCOMPARE(readFile(reviews.cache() / "refs/main"), datasetCommit);
        const auto folder = reviews.cache() / "snapshots" / datasetCommit / "short";
        QCOMPARE(fs::read_symlink(folder / "held-out-00000-of-00001.parquet").parent_path(), "../../../blobs");
        QCOMPARE(std::distance(fs::directory_iterator(folder), {}), 1);
        QCOMPARE(examplesOnHub("acme/reviews:short:test"), sampleReviews);
        QCOMPARE(reviews.hub.weightDownloads().size(), 1U);
    }

    void everySpellingWorks() {
        PublishedReviews reviews;
        reviews.hub.publish("datasets/acme/reviews", "refs/convert/parquet", datasetCommit, reviews.files.path());
        for (const auto* address :
             {"acme/reviews:long:validation", "acme/reviews@refs/convert/parquet:short:test",
              "hf://datasets/acme/reviews:short:test", "hf://datasets/acme/reviews/long/my dev.jsonl.gz",
              "hf://datasets/acme/reviews@refs/convert/parquet/short/*.parquet"}) {
            QCOMPARE(examplesOnHub(address), sampleReviews);
            QCOMPARE(examplesOnHub(wholePath(address)), sampleReviews);
        }
        QCOMPARE(examplesOnHub("acme/reviews:short:train"), "a=1;b=0;");
    }

    void withoutACardTheFilesNamesTell() {
        const PublishedReviews reviews;
        fs::remove(reviews.files.path("README.md"));
        QCOMPARE(examplesOnHub("acme/reviews:train"), "a=1;b=0;");
        QCOMPARE(examplesOnHub("acme/reviews:long:validation"), sampleReviews);
        reviews.add("reviews.py", "");
        VERIFY_CONTAINS(examplesOnHub("acme/reviews:test"), "acme/reviews@refs/convert/parquet:test");
    }

    void aWrongAddressIsAnsweredWithTheChoices() {
        PublishedReviews reviews;
        VERIFY_CONTAINS(examplesOnHub("acme/reviews:test"), "has the configurations short, long");
        VERIFY_CONTAINS(examplesOnHub("acme/reviews:short:dev"), "has the splits test, train");
        VERIFY_CONTAINS(examplesOnHub("acme/revews:test"), "no such data set");
        VERIFY_CONTAINS(examplesOnHub("acme/reviews@v9:test"), "no revision v9");
        reviews.hub.listsFiles = false;
        VERIFY_CONTAINS(examplesOnHub("acme/reviews:short:train"), "gives no list");
        QCOMPARE(examplesOnHub("acme/reviews:short/train-00000-of-00002.csv"), "a=1;");
        reviews.hub.isGated = true;
        VERIFY_CONTAINS(examplesOnHub("acme/reviews:short:test"), "gated");
    }

    void aMistypedPathIsNotTakenToTheHub() {
        const PublishedReviews reviews;
        for (const auto* path : {"data/test.csv", "data/test", "data/book.xlsx:Sheet1", "./data/saved:test",
                                 "saved:test", "/data/saved:test"})
            VERIFY_CONTAINS(examplesOnHub(path), "No such file");
        VERIFY_CONTAINS(examplesOnHub("acme/reviews"), "add its split: acme/reviews:test");
        QVERIFY(reviews.hub.requests.empty());
    }

    void theCacheServesOnlyWholeSplits() {
        PublishedReviews reviews;
        QCOMPARE(examplesOnHub("acme/reviews:short:test"), sampleReviews);
        QCOMPARE(examplesOnHub("acme/reviews:short/train-00000-of-00002.csv"), "a=1;");
        reviews.hub.shutDown();
        QCOMPARE(examplesOnHub("acme/reviews:short:test"), sampleReviews);
        VERIFY_CONTAINS(examplesOnHub("acme/reviews:short:train"), "only 1 of the 2 shards");
        qputenv("HF_HUB_OFFLINE", "1");
        QCOMPARE(examplesOnHub("acme/reviews:short:test"), sampleReviews);
        VERIFY_CONTAINS(examplesOnHub("acme/reviews:long:validation"), "HF_HUB_OFFLINE");
    }

    void aHugeSplitIsRefusedBeforeItsDownload() {
        PublishedReviews reviews;
        reviews.hub.intercept = [](const MockHub::Request& request) -> std::optional<QByteArray> {
            if (!request.path.contains("/train-"))
                return std::nullopt;
            return MockHub::head(200, "ETag: abc\r\nX-Repo-Commit: " + QByteArray(datasetCommit) + "\r\n", 600 << 20);
        };
        VERIFY_CONTAINS(examplesOnHub("acme/reviews:short:train"), "limit of 1 GiB");
        QVERIFY(std::ranges::none_of(reviews.hub.requests, [](const auto& request) {
            return request.method == "GET" && request.path.contains("/train-");
        }));
    }

    void aStudyFindsItsDataAgainAndSeesAChange() {
        PublishedReviews reviews;
        const Scratch scratch;
        BlockingSession engine;
        const auto path = scratch.path("a.headscope");
        const auto saveStudyOf = [&](const fs::path& data) {
            const auto set = engine.open({.model = fixtureFolder() / "distilbert", .data = {data}});
            Study study{{set}};
            study.put(ImpactAnalysis::of(set, engine.evaluate(set, "enc.0.1"), {}));
            saveStudy(engine, path, study);
        };
        saveStudyOf("acme/reviews:short:train");
        const auto same = openStudy(engine, {path}).study;
        QCOMPARE(infoOf(same.sets.at(0)).request.data.path.string(), "hf://datasets/acme/reviews:short:train");
        QVERIFY(same.staleness.empty());
        reviews.add("short/train-00001-of-00002.csv", "text,label\nc,0\n");
        reviews.hub.publish("datasets/acme/reviews", "main", QByteArray(40, '5'), reviews.files.path());
        QCOMPARE(openStudy(engine, {path}).study.staleness.size(), 1U);

        const auto book = scratch.write("book.xlsx", readFile(dataSample("sheets.xlsx")));
        saveStudyOf(book.string() + ":train");
        QVERIFY(!openStudy(engine, {path}).missing);
        const Scratch elsewhere;
        fs::rename(book, elsewhere.path("book.xlsx"));
        StudyRequest request{path};
        request.moved[openStudy(engine, request).missing.value().path] = elsewhere.path("book.xlsx");
        QCOMPARE(infoOf(openStudy(engine, request).study.sets.at(0)).examples.at(0).text, "One");
    }
};

REGISTER_SUITE(HubDatasetTest);

} // namespace headscope::test

#include "hubdatasettest.moc"
