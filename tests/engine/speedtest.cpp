#include "engine/analyses/speed/speedjob.h"
#include "engine/task/timing/timings.h"
#include "tests/support/cli.h"
#include "tests/support/compactprobes.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

std::vector<Speed> measure(BlockingSession& session, const WorkspaceHandle& workspace, const SpeedRequest& request) {
    return session.collect<Speed>(createSpeedJob, workspace, request);
}

/// Less the safetensors headers.
std::int64_t tensorBytesIn(const fs::path& folder) {
    std::int64_t bytes = 0;
    for (const auto& file : fs::directory_iterator(folder)) {
        if (file.path().extension() != ".safetensors")
            continue;
        const auto contents = readFile(file);
        std::int64_t header = 0;
        std::memcpy(&header, contents.data(), sizeof header);
        bytes += std::ssize(contents) - header - std::int64_t{sizeof header};
    }
    return bytes;
}

} // namespace

/// What is timed and counted. No test rests on how long anything takes.
class SpeedTest : public QObject {
    Q_OBJECT

private slots:
    void theFootprintIsTheCompactExports_data() { Fixture::addSeparableFamiliesAndAdapters(); }
    void theFootprintIsTheCompactExports() {
        QFETCH(const QString, family);
        const Scratch scratch;
        BlockingSession session;
        const auto workspace = session.open(Fixture(family).request);
        const auto cut = maskOf(workspace, "*.0.*,*.1.0,*.1.1");
        for (const auto& mask : {cut, withHalvedProjections(workspace, cut)}) {
            const ExportRequest request{mask, scratch.path(mask.weights() ? "refitted" : "cut"), ExportFormat::Compact};
            const auto report = session.collect<ExportReport>(&Session::exportCheckpoint, workspace, request).back();
            const auto footprint = footprintOf(workspace, mask, 8);
            QCOMPARE(footprint.fileBytes, tensorBytesIn(report.folder));
            QCOMPARE(footprint.parameters, report.parameters);
            QCOMPARE(infoOf(compactedWorkspace(workspace, mask)).parameters, report.parameters);
        }
    }

    void theFootprintIsThatOfACheckpointThatTransformersPruned() {
        for (const QString family : {"bert", "gpt2"}) {
            const Fixture fixture(family);
            BlockingSession session;
            const auto whole = session.open(fixture.request);
            const auto pruned = session.open(Fixture(family + "-pruned").request);
            const auto footprint = footprintOf(whole, maskOf(whole, fixture.expected["masked"]["off"].text()), 8);
            QCOMPARE(footprint.parameters, infoOf(pruned).parameters);
            QCOMPARE(footprint.fileBytes, tensorBytesIn(infoOf(pruned).folder));
            QCOMPARE(footprint.operations, footprintOf(pruned, {}, 8).operations);
        }
    }

    void operationsAreTheMatrixProducts() {
        const auto workspace = BlockingSession().open(Fixture("bert").request);
        const auto config = Config::read(fixtureFolder() / "bert/config.json");
        const double width = config["hidden_size"].number();
        const double tokens = 10;
        const double attention = 3 * 2 * tokens * width * (4 * width + 2 * tokens);
        const double feedForward = 3 * 2 * tokens * width * 2 * config["intermediate_size"].number();
        const double head = 2 * width * (width + static_cast<double>(infoOf(workspace).labels.size()));
        QCOMPARE(footprintOf(workspace, {}, 10).operations, attention + feedForward + head);
        QCOMPARE(footprintOf(workspace, maskOf(workspace, "*.*.*"), 10).operations, feedForward + head);
    }

    void sharedKeysAreSavedOnlyWithTheirLastHead() {
        const auto workspace = BlockingSession().open(Fixture("llama").request);
        const auto saved = [&](const char* off) {
            return infoOf(workspace).parameters - footprintOf(workspace, maskOf(workspace, off), 8).parameters;
        };
        QCOMPARE(saved("dec.0.0,dec.0.2"), 2 * saved("dec.0.0"));
        QCOMPARE(saved("dec.0.0,dec.0.1"), 3 * saved("dec.0.0"));
    }

    void everyMaskIsTimedAtEveryBatchSize_data() { Fixture::addSeparableFamilies(); }
    void everyMaskIsTimedAtEveryBatchSize() {
        QFETCH(const QString, family);
        BlockingSession session(Pace::Interactive);
        auto request = Fixture(family).request;
        request.data = {};
        const auto workspace = session.open(request);
        const std::vector masks{HeadMask(), withHalvedProjections(workspace, maskOf(workspace, "*.0.*,*.1.1"))};
        const auto speeds = measure(session, workspace, {masks, {1, 3}, 5, 2});
        QCOMPARE(speeds.size(), 4U);
        for (int row = 0; row < 4; ++row) {
            const auto& speed = speeds[row];
            QCOMPARE(speed.index, row / 2);
            QCOMPARE(speed.batchSize, row % 2 == 0 ? 1 : 3);
            QCOMPARE(speed.footprint.operations, footprintOf(workspace, masks[speed.index], 5).operations);
            for (const auto& timing : {speed.pruned, speed.original})
                QVERIFY(0 < timing.fastest && timing.fastest <= timing.median && timing.median <= timing.slowest);
        }
        QCOMPARE(speeds.front().speedUp, 1.0);
        QCOMPARE(session.progress.back().done, session.progress.back().total);
    }

    void aBatchMakesAllItsPredictionsHoweverItIsCut_data() { Fixture::addOneOfEachShape(); }
    void aBatchMakesAllItsPredictionsHoweverItIsCut() {
        QFETCH(const QString, family);
        const auto workspace = BlockingSession().open(Fixture(family).request);
        const auto whole = runTimedBatch(workspace, 5, 60, {5, 3});
        const auto cut = runTimedBatch(workspace, 5, 60, {2, 1});
        QCOMPARE(whole.predictions, infoOf(workspace).task->decodes ? 5 * 60 : 5);
        QCOMPARE(cut.predictions, whole.predictions);
        QVERIFY(cut.steps > whole.steps);
    }

    void onlyTheWindowCutsLargeBatchesIntoSteps() {
        const auto workspace = BlockingSession().open(Fixture("bert").request);
        QCOMPARE(splitAtBertsSize(workspace, 64, Pace::Throughput), (Split{64, 12}));
        QCOMPARE(splitAtBertsSize(workspace, 1, Pace::Interactive), (Split{1, 12}));
        QCOMPARE(splitAtBertsSize(workspace, 16, Pace::Interactive), (Split{16, 1}));
        QCOMPARE(splitAtBertsSize(workspace, 64, Pace::Interactive), (Split{22, 1}));
    }

    void aClickOvertakesATimingWhichCanBeCancelled() {
        BlockingSession session(Pace::Interactive);
        const auto workspace = session.open(Fixture("bert").request);
        std::atomic<bool> hasEnded = false;
        Ending ending;
        const auto timing =
            session.session.submit(createSpeedJob, workspace, {{maskOf(workspace, "enc.0.0")}, {4}, 16, 1'000'000'000},
                                   {.ended = [&](const Ending& how) {
                                       ending = how;
                                       hasEnded = true;
                                   }});
        const bool overtook = session.evaluate(workspace, "enc.1.1").isComplete() && !hasEnded;
        timing.cancel();
        waitFor(hasEnded);
        QVERIFY(overtook);
        QCOMPARE(ending.status, Ending::Status::Cancelled);
    }

    void whatCannotBeTimedIsRefusedBeforeAnyRun() {
        BlockingSession session;
        const auto workspace = session.open(Fixture("bert").request);
        const auto refusal = [&](const SpeedRequest& request) {
            return refusalOf([&] { measure(session, workspace, request); });
        };
        VERIFY_CONTAINS(refusal({{HeadMask()}, {1, 2'000'000'000}}), "MB is free");
        QVERIFY(session.progress.empty());
        VERIFY_CONTAINS(refusal({{HeadMask()}, {0}}), "at least 1");
        VERIFY_CONTAINS(refusal({{HeadMask()}, {1}, 0}), "at least 1");
        VERIFY_CONTAINS(refusal({{HeadMask()}, {1}, 8, 0}), "at least 1");
    }

    void theSpeedUpIsTheMedianOfNeighbouringRunsRatios() {
        Speed speed;
        PairedTimings{.pruned = {1, 8, 2, 4}, .original = {2, 8, 3, 40}}.summariseInto(speed);
        QCOMPARE(speed.speedUp, 1.75);
        QCOMPARE(speed.pruned.median, 3.0);
        QCOMPARE(speed.original.fastest, 2.0);
        QCOMPARE(speed.original.slowest, 40.0);
    }

    void benchComparesWithTheUncutModel() {
        const Scratch scratch;
        const auto csv = scratch.path("timings.csv");
        const QString command = "bench --model t5 --remove 50% --batch 1,3 --length 6 --runs 2 --threads 1";
        const auto json = run(command + " --json --csv " + csv.c_str()).json();
        QCOMPARE(json["heads_removed"].integer(), 14);
        QVERIFY(json["parameters"].integer() < json["baseline"]["parameters"].integer());
        const auto row = json["batches"].items().at(1);
        QCOMPARE(row["examples_per_second"].number(), 3 / row["seconds"]["median"].number());
        QVERIFY(row["speed_up"].number() > 0 && row["baseline"]["seconds"]["fastest"].number() > 0);
        const auto lines = readLines(csv);
        QCOMPARE(lines.size(), 3U);
        QVERIFY(lines[0].ends_with(",baseline_examples_per_second,speed_up") && lines[2].starts_with("3,6,"));
        QCOMPARE(std::ranges::count(lines[2], ','), std::ranges::count(lines[0], ','));
        VERIFY_CONTAINS(run(command).output, "generating 6 greedily");
    }

    void benchComparesTwoCheckpoints() {
        const auto json = run("bench --model bert-pruned --against bert --batch 2 --runs 2 --threads 1 --json").json();
        QVERIFY(json["bytes"].integer() < json["baseline"]["bytes"].integer());
        QVERIFY(json["batches"].items().at(0)["speed_up"].number() > 0);
    }

    void benchTimesOneModelUpToItsLimit() {
        const auto answer = run("bench --model gpt2 --batch 1 --runs 1 --length 500 --threads 1 --json");
        QCOMPARE(answer.json()["length"].integer(), 128);
        QVERIFY(!answer.json()["baseline"] && !answer.json()["batches"].items().at(0)["speed_up"]);
        VERIFY_CONTAINS(answer.errors, "at most 128 tokens");
    }

    void benchRefusesBadOptions_data() {
        QTest::addColumn<QString>("complaint");
        QTest::newRow("--batch 1,,4") << "--batch takes";
        QTest::newRow("--remove 50") << "--remove takes";
        QTest::newRow("--remove 50% --off enc.0.0") << "only one of";
        QTest::newRow("--against t5") << "for one task";
        QTest::newRow("--against distilbert --batch 1") << "only 96 tokens";
    }
    void benchRefusesBadOptions() {
        QFETCH(const QString, complaint);
        const auto answer = run(QString("bench --model bert --threads 1 ") + QTest::currentDataTag());
        QCOMPARE(answer.status, 2);
        VERIFY_CONTAINS(answer.errors, complaint);
    }
};

REGISTER_SUITE(SpeedTest);

} // namespace headscope::test

#include "speedtest.moc"
