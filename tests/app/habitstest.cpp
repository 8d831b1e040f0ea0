#include "app/gui/shell/manualwindow.h"
#include "tests/support/studydriver.h"
#include "widgets/controlnames.h"

#include <QAbstractItemView>
#include <QAbstractSpinBox>
#include <QScopeGuard>
#include <QSplitter>
#include <QStandardPaths>
#include <QTextBlock>
#include <QTextBrowser>

namespace headscope::test {
namespace {

int lightnessOf(const QLabel* label) {
    return label->palette().color(QPalette::WindowText).lightness();
}

QString settingsPath() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericConfigLocation) + "/headscope/settings.ini";
}

Answer runWindow(const QString& arguments) {
    return runShell("unset DISPLAY WAYLAND_DISPLAY QT_QPA_PLATFORM; headscope " + arguments, fixtureFolder());
}

} // namespace

/// What users expect of any desktop program.
class HabitsTest : public QObject {
    Q_OBJECT

private slots:
    void opensTheSettingsOfVersion1() {
        QDir().mkpath(QFileInfo(settingsPath()).path());
        fs::copy_file(fixtureFolder().parent_path() / "studies/v1/settings.ini", settingsPath().toStdString());
        const auto preferences = Preferences::load();
        QVERIFY(preferences.theme == Theme::Dark && preferences.device == "cpu" && preferences.threads == 1);
        QCOMPARE(preferences.cacheBytes, 300'000'000);
        QCOMPARE(recentFiles().at(1).arguments, QStringList({"--model", "google-t5/t5-small", "--prefix", "a, b: "}));
        {
            Driver user;
            user.window.start(
                {.study = toQString((fixtureFolder().parent_path() / "studies/v1/sample.headscope").string())});
            user.settle();
            QVERIFY(user.sees("shrinkPage"));
        }
        Preferences().save();
        WindowLayout().save();
    }

    void noTwoMenuEntriesShareAKey() {
        Driver user;
        user.launch(Fixture("bert").request);
        QSet<QString> shortcuts;
        for (const auto* title : user.window.menuBar()->actions()) {
            title->menu()->popup({});
            title->menu()->close();
            QSet<QString> mnemonics;
            for (const auto* action : title->menu()->actions()) {
                const auto isNew = [](QSet<QString>& known, const QKeySequence& key) {
                    const bool wasKnown = known.contains(key.toString());
                    known.insert(key.toString());
                    return key.isEmpty() || !wasKnown;
                };
                QVERIFY2(isNew(mnemonics, QKeySequence::mnemonic(action->text())), qPrintable(action->text()));
                QVERIFY2(isNew(shortcuts, action->shortcut()), qPrintable(action->text()));
            }
        }
    }

    void aTextFieldLeavesTheWindowItsShortcuts() {
        Driver user;
        user.launch(Fixture("bert").request);
        user.click(encoderHead(0, 1));
        auto* search = user.find<QLineEdit>("sentenceSearch");
        search->setFocus();
        // A field claims this key only on X11, so a filter stands in for it.
        struct Claimant : QObject {
            bool eventFilter(QObject* /*watched*/, QEvent* event) override {
                event->setAccepted(event->isAccepted() || event->type() == QEvent::ShortcutOverride);
                return false;
            }
        } claimant;
        search->installEventFilter(&claimant);
        QTest::keyClick(search, Qt::Key_E, Qt::ControlModifier);
        QVERIFY(user.visible<QDialog>() != nullptr);
    }

    void preferencesAndTheLayoutLastAndTheThemeChangesAtOnce() {
        const auto tidy = qScopeGuard([] {
            Preferences().save();
            applyTheme(Theme::System);
        });
        {
            Driver user;
            user.launch(Fixture("bert").request);
            QVERIFY(lightnessOf(user.find<QLabel>("status")) < 128);
            user.shortcut(Qt::Key_Comma);
            user.choose("theme", "Dark");
            user.find<QSpinBox>("cache")->setValue(50);
            user.accept();
            QVERIFY(user.window.palette().color(QPalette::Window).lightness() < 64);
            for (const auto* label : user.window.findChildren<QLabel*>())
                QVERIFY2(!label->isVisible() || lightnessOf(label) > 128, qPrintable(label->text()));
            user.open(Fixture("gpt2").request);
            QCOMPARE(user.info().request.cacheBytes, 50'000'000);
            user.goTo("Roles");
            QVERIFY(user.window.close());
        }
        QCOMPARE(Preferences::load().theme, Theme::Dark);
        Driver user;
        user.window.start(
            {.study = toQString((fixtureFolder().parent_path() / "studies/v1/sample.headscope").string())});
        user.settle();
        QVERIFY(user.sees("rolesPage"));
    }

    void explainsEveryMetricAndScore() {
        TrialDriver user(Fixture("bert").request, "comparePage");
        for (const auto* name : {"metric", "xScore"}) {
            const auto* box = user.find<QComboBox>(name);
            QSet<QString> explanations;
            for (int index = 0; index < box->count(); ++index)
                explanations << box->itemData(index, Qt::ToolTipRole).toString();
            QVERIFY(explanations.size() == box->count() && !explanations.contains(QString()));
            QCOMPARE(box->toolTip(), box->currentData(Qt::ToolTipRole).toString());
        }
    }

    void aLocaleWithOtherDigitsChangesNoFileOrCommand() {
        const auto contentsIn = [](const QLocale& locale) {
            QLocale::setDefault(locale);
            const auto tidy = qScopeGuard([] { QLocale::setDefault(QLocale::c()); });
            PruningDriver user(Fixture("bert").request);
            user.prune();
            const auto figure = user.figure();
            return figure.command + toQString(toCsv(figure.numbers())) + user.text("value");
        };
        const auto plain = contentsIn(QLocale::c());
        for (const auto* name : {"de_DE", "ar_EG"})
            QCOMPARE(contentsIn(QLocale(name)), plain);
    }

    void theSearchRunsACommandFindsAHeadAndOpensTheManual() {
        Driver user;
        user.launch(Fixture("bert").request, "enc.0.1");
        const auto run = [&user](const char* words) {
            user.activate();
            user.shortcut(Qt::Key_K);
            user.enter("commandWords", words);
            QTest::keyClick(user.find<QLineEdit>("commandWords"), Qt::Key_Return);
        };
        run("heads RESET");
        QCOMPARE(user.mask(), "");
        run("data suffers");
        QVERIFY(user.sees("slicesPage"));
        run("enc.2.3");
        QCOMPARE(user.text("inspectedHead"), "enc.2.3");
        run("manual largest drop");
        const auto* manual = user.find<QTextBrowser>("manual");
        QCOMPARE(manual->textCursor().block().text(), "A largest drop");
        user.enter("manualSearch", "Hard Concrete");
        QTest::keyClick(user.find<QLineEdit>("manualSearch"), Qt::Key_Return);
        QCOMPARE(manual->textCursor().selectedText(), "Hard Concrete");
    }

    void theManualHasEveryPage() {
        const auto pages = ManualWindow::pages();
        for (const auto& name : QDir(fixtureFolder() / "../../docs").entryList({"*.md"}))
            QVERIFY2(std::ranges::count(pages, name, &ManualWindow::Topic::address) == 1, qPrintable(name));
        QCOMPARE(std::ranges::count(ManualWindow::topics(), "window.md#mouse-and-keys", &ManualWindow::Topic::address),
                 1);
    }

    void messagesNameControlsAndModelsInPlaceOfFlagsAndCaches() {
        QCOMPARE(withControlNames("Give it (--ref), or leave out --tokenizer."),
                 "Give it (“References”), or leave out “Tokenizer”.");
        QCOMPARE(withControlNames("Switch some heads off first (--off)."), "Switch some heads off first.");
        QCOMPARE(withControlNames("/a/hub/models--owner--a-b/snapshots/" + QString(40, 'c') + "/config.json is bad."),
                 "owner/a-b/config.json is bad.");
        QCOMPARE(withControlNames("Cannot read a--data.tsv or --data.tsv."), "Cannot read a--data.tsv or --data.tsv.");
    }

    void answersWithoutADisplay() {
        VERIFY_CONTAINS(runWindow("--help").output, "A .headscope file");
        QCOMPARE(runWindow("--version").output, run("--version").output);
        const auto refusal = runWindow("a.headscope");
        QCOMPARE(refusal.status, 2);
        VERIFY_CONTAINS(refusal.errors, "There is no display");
    }

    void theCommandLineDrawsABarOnlyOnATerminal() {
        const QString sweep = "headscope-cli heads --score ablation --model t5 --data t5.tsv --threads 1";
        const auto onTerminal = runShell("TERM=xterm script -qec '" + sweep + "' /dev/null", fixtureFolder());
        QVERIFY2(onTerminal.output.contains(QRegularExpression(R"(\r\x1b\[KAblation sweep \[#*\.*\] +\d+%)")),
                 qPrintable(onTerminal.output + onTerminal.errors));
        QVERIFY(!runShell(sweep, fixtureFolder()).errors.contains('\r'));
    }
};

REGISTER_SUITE(HabitsTest);

} // namespace headscope::test

#include "habitstest.moc"
