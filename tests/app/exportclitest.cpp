#include "engine/io/stagedfolder.h"
#include "tests/support/cli.h"
#include "tests/support/exportbench.h"
#include "tests/support/suite.h"

#include <QDeadlineTimer>
#include <csignal>

namespace headscope::test {
namespace {

/// A source and an earlier export of it side by side, which nothing may harm.
struct Site {
    Site() : source(scratch.copyModel("t5")) {
        run(command("earlier"));
        before = {filesOf(source), filesOf(scratch.path("earlier"))};
    }

    QStringList command(const std::string& name) const {
        return {"export",
                "--model",
                source.c_str(),
                "--off",
                "enc.1.*",
                "--threads",
                "1",
                "--format",
                "compact",
                "--out",
                scratch.path(name).c_str()};
    }

    /// Starts an export whose measurement would take minutes, and returns once it has begun on its weights.
    bool startLongExport(QProcess& process) const {
        std::string lines;
        for (int line = 0; line < 20'000; ++line)
            lines += "the house is small\n";
        const auto data = dataFolder.write("long.txt", lines);
        process.start(program(), command("new") + QStringList{"--data", data.c_str(), "--ref", data.c_str()});
        if (!process.waitForStarted())
            return false;
        for (const QDeadlineTimer deadline(60'000); !deadline.hasExpired(); QTest::qSleep(1))
            for (const auto& leftover : leftovers())
                if (fs::exists(leftover / "unfinished/model.safetensors"))
                    return true;
        return false;
    }

    std::vector<fs::path> leftovers() const {
        std::vector<fs::path> paths;
        for (const auto& entry : fs::directory_iterator(scratch.path()))
            if (entry.path().extension() == ".partial")
                paths.push_back(entry);
        return paths;
    }

    bool isWhole() const {
        return before == std::array{filesOf(source), filesOf(scratch.path("earlier"))} &&
               !fs::exists(scratch.path("new"));
    }

    Scratch scratch;
    Scratch dataFolder;
    fs::path source;
    std::array<std::map<std::string, std::string>, 2> before;
};

} // namespace

class ExportCliTest : public QObject {
    Q_OBJECT

private slots:
    void writesACompactExportAndMeasuresIt() {
        const Scratch scratch;
        const auto masked = Fixture("bert").expected["masked"];
        const auto json = run(QString("export --model bert --data bert.tsv --held-out --format compact --json --off %1 "
                                      "--origin \"From a sweep.\" --out %2")
                                  .arg(masked["off"].text().c_str(), scratch.path("out").c_str()))
                              .json();
        QCOMPARE(json["format"].text(), "compact");
        QVERIFY(json["parameters"].integer() < json["source_parameters"].integer());
        QVERIFY(json["held_out"].flag());
        VERIFY_CLOSE(json["metrics"]["loss"].number(), masked["metrics"]["loss"].number(), 1e-4);
        VERIFY_CONTAINS(cardOf({scratch.path("out")}), "From a sweep.");

        const auto back =
            run({"export", "--model", scratch.path("out").c_str(), "--out", scratch.path("back").c_str()});
        VERIFY_CONTAINS(back.output, "stock Transformers");
    }

    void refusesOptionsThatContradictEachOther() {
        const Scratch scratch;
        for (const auto& [options, cause] :
             {std::pair("--off enc.0.0 --held-out", "Name it (--data)"),
              {"--off enc.0.0 --held-out --data bert.tsv --ablation mean", "not held out"},
              {"", "--off is required"}}) {
            const auto answer =
                run(QString("export --model bert --out %1 %2").arg(scratch.path("out").c_str(), options));
            QCOMPARE(answer.status, 2);
            VERIFY_CONTAINS(answer.errors, cause);
        }
        QVERIFY(fs::is_empty(scratch.path()));
    }

    void aWriteThatFailsLeavesNothing() {
        const Site site;
        QProcess process;
        process.setChildProcessModifier([cap = rlimit{50'000, 50'000}] { setrlimit(RLIMIT_FSIZE, &cap); });
        process.start(program(), site.command("new"));
        QVERIFY(process.waitForFinished(60'000));
        QCOMPARE(process.exitCode(), 2);
        VERIFY_CONTAINS(process.readAllStandardError(), "Nothing was exported");
        QVERIFY(site.isWhole() && site.leftovers().empty());
    }

    void aDiskWithoutRoomIsRefused() {
        const Scratch scratch;
        const StagedFolder folder(scratch.path("out"));
        QCOMPARE(refusalOf([&] { folder.requireRoom(1000); }), "(no error)");
        const auto capacity = static_cast<std::int64_t>(fs::space(scratch.path()).capacity);
        VERIFY_CONTAINS(refusalOf([&] { folder.requireRoom(capacity + 1); }), "Free some space");
    }

    void anInterruptLeavesNothing() {
        const Site site;
        QProcess process;
        QVERIFY(site.startLongExport(process));
        kill(static_cast<pid_t>(process.processId()), SIGINT);
        QVERIFY(process.waitForFinished(60'000));
        QCOMPARE(process.exitCode(), 130);
        QVERIFY(site.isWhole() && site.leftovers().empty());
    }

    void whatAKillLeavesIsNoModelAndGoesWithTheNextExport() {
        const Site site;
        QProcess process;
        QVERIFY(site.startLongExport(process));
        kill(static_cast<pid_t>(process.processId()), SIGSTOP);
        QCOMPARE(run(site.command("meanwhile")).status, 0);
        QCOMPARE(site.leftovers().size(), 1U);

        process.kill();
        QVERIFY(process.waitForFinished(60'000));
        QVERIFY(site.isWhole());
        BlockingSession session;
        VERIFY_CONTAINS(refusalOf([&] { session.open({site.leftovers().at(0)}); }), "has no config.json");
        QCOMPARE(run(site.command("next")).status, 0);
        QVERIFY(site.isWhole() && site.leftovers().empty());
    }

    void onlyAbandonedExportsAreCleanedUp() {
        const Scratch scratch;
        const auto abandoned = scratch.path(".abandoned.1.partial"), inUse = scratch.path(".source.2.partial");
        {
            const StagedFolder folder(scratch.path("out"));
            for (const auto& copy : {abandoned, inUse, scratch.path("renamed")})
                fs::copy(folder.stagingPath().parent_path(), copy, fs::copy_options::recursive);
        }
        fs::create_directories(scratch.path(".mine.3.partial/unfinished"));
        fs::create_directory_symlink(scratch.path("renamed"), scratch.path(".link.4.partial"));
        const StagedFolder next(scratch.path("out"), inUse / "unfinished");
        QVERIFY(!fs::exists(abandoned));
        for (const auto& kept : {inUse, scratch.path("renamed"), scratch.path(".mine.3.partial")})
            QVERIFY(fs::exists(kept / "unfinished"));
    }
};

REGISTER_SUITE(ExportCliTest);

} // namespace headscope::test

#include "exportclitest.moc"
