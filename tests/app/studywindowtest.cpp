#include "app/gui/pages/generic/analysispage.h"
#include "app/gui/state/recoveryfile.h"
#include "engine/analyses/roles/roles.h"
#include "tests/support/studydriver.h"

#include <QInputDialog>
#include <QStandardPaths>

namespace headscope::test {
namespace {

/// Every figure's lines of text and numbers.
QStringList contentsOfFigures(Driver& user) {
    QStringList contents;
    forEachFigure(user, [&contents](const Figure& figure) {
        contents << QStringList{figure.name, figure.caption, figure.caveat, figure.command,
                                figure.numbers ? toQString(toCsv(figure.numbers())) : QString()}
                        .join('\n');
    });
    return contents;
}

/// Notes the name of all work that the window starts.
class WorkLog : public QObject {
public:
    explicit WorkLog(Desk& desk) {
        connect(&desk.activities, &Activities::changed, this, [this, &desk] {
            for (const auto& running : {desk.activities.shown(), desk.activities.requested()})
                if (running)
                    names.insert(toQString(running->activity));
        });
    }

    QSet<QString> names;
};

struct EditedFixture {
    EditedFixture() {
        user.launch({.model = Fixture("bert").request.model, .data = {.path = data}});
        user.click(encoderHead(0, 1));
        user.settle();
    }

    Scratch scratch;
    fs::path data = scratch.write("dev.tsv", readFile(fixtureFolder() / "bert.tsv"));
    fs::path path = scratch.path("work.headscope");
    Driver user;
};

QDir recoveryFolder() {
    return {QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/headscope/recovery"};
}

} // namespace

class StudyWindowTest : public QObject {
    Q_OBJECT

private slots:
    void reopensEveryFigureWithoutComputing_data() {
        QTest::addColumn<QString>("family");
        QTest::newRow("classifier") << "distilbert";
        QTest::newRow("translator") << "t5";
    }
    void reopensEveryFigureWithoutComputing() {
        ONLY_IN_SECOND_TIER();
        QFETCH(const QString, family);
        const PruningSets sets(family);
        const auto path = sets.scratch.path("all.headscope");
        PruningDriver author(sets);
        analyseEverything(author);
        const auto expected = contentsOfFigures(author);
        QVERIFY(expected.size() > 20);
        saveStudyAs(author, path);
        QVERIFY(!author.window.isWindowModified());

        Driver user;
        WorkLog log(user.desk());
        openStudy(user, path);
        QCOMPARE(user.window.windowTitle(), "all.headscope[*] – Headscope");
        QCOMPARE(user.text("weights"), author.text("weights"));
        QCOMPARE(user.text("heldOutFigure"), author.text("heldOutFigure"));
        const auto contents = contentsOfFigures(user);
        for (int index = 0; index < expected.size(); ++index)
            QCOMPARE(contents.value(index).split('\n'), expected[index].split('\n'));
        auto& desk = user.desk();
        QCOMPARE(desk.document.study().locked, author.desk().document.study().locked);
        QCOMPARE(desk.document.undoStack()->undoText(), author.desk().document.undoStack()->undoText());
        QVERIFY(!user.window.isWindowModified());
        for (const auto& name : log.names)
            QVERIFY2(
                QRegularExpression("^(Opening|Reading|Loading|Attention|Running the sentence)").match(name).hasMatch(),
                qPrintable(name));

        for (Driver* each : {&user, static_cast<Driver*>(&author)}) {
            each->activate();
            pick(*each, {"Edit", "Named masks", "<b>one & only</b>"});
            each->click(encoderHead(1, 1));
            each->settle();
        }
        QCOMPARE(desk.document.mask().ablation().kind, AblationKind::Mean);
        VERIFY_CLOSE(desk.impact.evaluation()->estimates.front().value, author.shownQuality(), 1e-6);
    }

    void showsWhatTheCommandLineSaved() {
        const PruningSets sets;
        const auto answer = runShell(QString(R"(
            common="--model %1 --study all.headscope --threads 1"
            headscope-cli prune $common --data train.tsv --eval-data dev.tsv --remove 25% --calibration-size 12
            headscope-cli gates $common --data train.tsv --eval-data dev.tsv --keep 4 --steps 4 --out run
            headscope-cli gates $common --data train.tsv --eval-data dev.tsv --keep 6 --steps 4 --out run --resume
            headscope-cli heads $common --data dev.tsv --score attnlrp
            headscope-cli roles $common --data dev.tsv
            headscope-cli heads $common --data dev.tsv --score ablation --metric loss --sample 20 --ablation mean
            headscope-cli eval $common --data dev.tsv --off enc.0.1 --ablation mean --random 3)")
                                         .arg(toQString(sets.reported.model)),
                                     sets.scratch.path());
        QVERIFY2(answer.status == 0, qPrintable(answer.errors));
        Driver user;
        WorkLog log(user.desk());
        openStudy(user, sets.scratch.path("all.headscope"));
        QCOMPARE(user.mask(), "enc.0.1");
        QVERIFY(!log.names.contains("Impact"));
        QVERIFY(user.sees("attnlrp"));
        std::map<QString, qsizetype> rows;
        forEachFigure(user, [&rows](const Figure& figure) {
            rows[figure.name] = figure.numbers ? std::ssize(figure.numbers()) - 1 : 0;
        });
        QCOMPARE(rows["ablation-loss"], std::ssize(user.info().layout.heads()));
        QCOMPARE(rows["random-masks"], 4 * std::ssize(user.info().usualMetrics()));
        QVERIFY(rows["roles"] > 0 && rows["training-loss"] > 0 &&
                rows["pruning"] == 4 * std::ssize(user.info().usualMetrics()));
        user.goTo("Random masks");
        QVERIFY(!user.find<AnalysisPage>("random_masks")->findChild<QPushButton*>("run")->isEnabled());
        user.goTo("Shrink");
        user.choose("pruneExamples", "Default");
        auto& desk = user.desk();
        auto data = *desk.document.study().pruningData;
        data.examples = 12;
        desk.document.setPruningData(data);
        QCOMPARE(desk.curves.shown().at(0)->method(), PruneMethod::Refit);
        QVERIFY(desk.curves.shown().at(0)->points.back().mask().weights());
    }

    void asksBeforeUnsavedWorkIsLost() {
        EditedFixture work;
        auto& user = work.user;
        QVERIFY(user.window.isWindowModified() && !user.window.close());
        user.answer("unsavedWork", "Cancel");
        QVERIFY(user.window.isVisible());
        user.shortcut(Qt::Key_O);
        QTest::keyClick(user.find<QDialog>(), Qt::Key_Return);
        user.answer("unsavedWork", "Cancel");
        QVERIFY(!user.desk().activities.shown());

        user.window.close();
        user.answer("unsavedWork", "Save");
        auto* dialog = user.find<QFileDialog>();
        dialog->findChild<QLineEdit*>("fileNameEdit")->setText(toQString(work.path.string()));
        static_cast<QDialog*>(dialog)->accept();
        QTRY_VERIFY(!user.window.isVisible());
        QVERIFY(fs::exists(work.path));
    }

    void closesUnaskedAfterOnlyLookingButNotDuringATraining() {
        PruningDriver user(Fixture("bert").request);
        QVERIFY(user.window.close());
        user.window.show();
        user.raise("trainingPage");
        user.onPage<QSpinBox>("gateSteps")->setValue(1'000'000);
        user.pressRun();
        QVERIFY(!user.window.close());
        VERIFY_CONTAINS(user.find<QMessageBox>("unsavedWork")->text(), "stops what is running: Training");
    }

    void staysOpenIfTheSaveFails() {
        EditedFixture work;
        fs::create_directory(work.scratch.path("folder"));
        saveStudyAs(work.user, work.scratch.path("folder/work.headscope"));
        fs::remove_all(work.scratch.path("folder"));
        work.user.click(encoderHead(0, 2));
        work.user.window.close();
        work.user.answer("unsavedWork", "Save");
        QTRY_VERIFY(work.user.message().startsWith("The study was not saved."));
        QVERIFY(work.user.window.isVisible() && work.user.window.isWindowModified());
    }

    void asksBeforeReplacingWhatSomethingElseHasWritten() {
        EditedFixture work;
        saveStudyAs(work.user, work.path);
        fs::last_write_time(work.path, fs::last_write_time(work.path) + std::chrono::seconds(1));
        work.user.click(encoderHead(0, 2));
        work.user.settle();
        work.user.shortcut(Qt::Key_S);
        work.user.answer("changedOnDisk", "Replace");
        QTRY_VERIFY(!work.user.window.isWindowModified());
    }

    void asksWhereAMovedFileIs() {
        EditedFixture work;
        saveStudyAs(work.user, work.path);
        fs::rename(work.data, work.scratch.path("moved.tsv"));
        Driver user;
        openStudy(user, work.path);
        VERIFY_CONTAINS(user.find<QMessageBox>("missingInput")->text(), "needs dev.tsv");
        user.answer("missingInput", "Find");
        chooseFile(user, work.scratch.path("moved.tsv"));
        QCOMPARE(user.text("value"), work.user.text("value"));
        QVERIFY(!user.sees("staleness") && user.window.isWindowModified());
    }

    void marksResultsStaleUntilTheyAreRecomputed() {
        EditedFixture work;
        saveStudyAs(work.user, work.path);
        work.scratch.write("dev.tsv", toQString(readFile(work.data)).section('\n', 0, 20).toStdString());
        Driver user;
        openStudy(user, work.path);
        auto* bar = user.find<MessageBar>("staleness");
        VERIFY_CONTAINS(bar->text(), "The examples of dev.tsv have changed.");
        QCOMPARE(user.desk().impact.evaluation()->total, 48);
        VERIFY_CONTAINS(user.find<FigureSaver>("saveHeatmap")->figure().caveat, "Stale");
        forEachFigure(user, [](const Figure& figure) { QVERIFY(figure.caveat.startsWith("Stale")); });

        QTest::mouseClick(bar->findChild<QPushButton*>(), Qt::LeftButton);
        user.settle();
        QVERIFY(!user.sees("staleness"));
        QCOMPARE(user.mask(), "enc.0.1");
        QCOMPARE(user.desk().impact.evaluation()->total, 20);
        QCOMPARE(user.desk().scores.map(ScoreKind::Importance)->total, 20);
    }

    void recomputingForgetsASweepOfAsManyExamples() {
        const PruningSets sets;
        const auto path = sets.scratch.path("work.headscope");
        PruningDriver author(sets.reported);
        author.raise("sweep");
        author.runToTheEnd();
        saveStudyAs(author, path);
        auto lines = toQString(readFile(sets.reported.data.path)).split('\n');
        lines[1] = lines[2];
        sets.scratch.write("dev.tsv", lines.join('\n').toStdString());

        Driver user;
        openStudy(user, path);
        QTest::mouseClick(user.find<MessageBar>("staleness")->findChild<QPushButton*>(), Qt::LeftButton);
        user.settle();
        user.desk().document.toggleHeads({encoderHead(0, 1)});
        QVERIFY(user.desk().impact.isEvaluating());
    }

    void aLaterSaveKeepsWhatAnEarlierOneWrote() {
        EditedFixture work;
        auto& user = work.user;
        user.goTo("Roles");
        for (const auto head : {encoderHead(1, 0), encoderHead(1, 1)}) {
            user.click(head);
            user.press("run");
            user.settle();
            user.desk().keeper.save(toQString(work.path.string()));
            user.settle();
        }
        Driver next;
        openStudy(next, work.path);
        QCOMPARE(next.desk().document.study().all<RoleAnalysis>().size(), 2U);
    }

    void asksAgainAboutAnEditMadeWhileAnotherModelLoads() {
        Driver user;
        user.launch(Fixture("bert").request);
        user.window.open(Fixture("gpt2").request);
        user.desk().document.toggleHeads({encoderHead(0, 1)});
        QTRY_VERIFY(user.visible<QMessageBox>("unsavedWork") != nullptr);
        user.answer("unsavedWork", "Cancel");
        QCOMPARE(user.mask(), "enc.0.1");
    }

    void aSaveGivesWayToWhatIsWrittenWhileItWaits() {
        EditedFixture work;
        saveStudyAs(work.user, work.path);
        {
            File command(work.scratch.path(), File::Mode::Read);
            QVERIFY(command.tryLock());
            work.user.shortcut(Qt::Key_S);
            work.scratch.write("work.headscope", "added");
        }
        QTRY_VERIFY(work.user.message().contains("Something else has just written"));
        QCOMPARE(readFile(work.path), "added");
    }

    void recoversAnAutosaveAfterACrash_data() {
        QTest::addColumn<bool>("wasAddedTo");
        QTest::newRow("alone") << false;
        QTest::newRow("after a command") << true;
    }
    void recoversAnAutosaveAfterACrash() {
        QFETCH(const bool, wasAddedTo);
        auto work = std::make_unique<EditedFixture>();
        saveStudyAs(work->user, work->path);
        if (wasAddedTo)
            fs::last_write_time(work->path, fs::last_write_time(work->path) + std::chrono::milliseconds(1));
        work->user.click(encoderHead(1, 2));
        work->user.settle();
        auto& keeper = work->user.desk().keeper;
        keeper.autosave();
        QTRY_VERIFY(!keeper.isAutosaving());
        QVERIFY(!RecoveryFile::findAbandoned());
        // What a crash leaves: the files, and nobody to hold their lock.
        for (const auto& name : recoveryFolder().entryList({"*.lock"}))
            recoveryFolder().remove(name);

        Driver user;
        user.window.start({});
        user.answer("recovery", "Recover");
        user.settle();
        QCOMPARE(user.mask(), "enc.0.1,enc.1.2");
        QVERIFY(user.window.isWindowModified());
        user.shortcut(Qt::Key_S);
        if (wasAddedTo)
            user.answer("changedOnDisk", "Replace");
        user.settle();
        QCOMPARE(user.desk().keeper.path(), toQString(work->path.string()));
        QVERIFY(!user.window.isWindowModified());
        QCOMPARE(recoveryFolder().entryList({"*.headscope"}), QStringList());
    }

    void namesAMaskAndListsRecentFiles() {
        EditedFixture work;
        auto& user = work.user;
        user.shortcut(Qt::Key_M);
        user.find<QInputDialog>()->setTextValue("R&D");
        user.accept();
        user.shortcut(Qt::Key_R);
        saveStudyAs(user, work.path);

        Driver next;
        pick(next, {"File", "Open recent", "bert on dev.tsv"});
        next.settle();
        QCOMPARE(next.info().request.data.path, work.data);
        pick(next, {"File", "Open recent", "work.headscope"});
        next.settle();
        pick(next, {"Edit", "Named masks", "R&D"});
        QCOMPARE(next.mask(), "enc.0.1");
        QVERIFY(!next.desk().impact.isEvaluating());
    }
};

REGISTER_SUITE(StudyWindowTest);

} // namespace headscope::test

#include "studywindowtest.moc"
