#include "tests/support/studydriver.h"

#include <QAbstractItemView>
#include <QAbstractSpinBox>
#include <QAccessible>
#include <QScopeGuard>
#include <QSplitter>
#include <QStandardPaths>
#include <QToolBar>

namespace headscope::test {
namespace {

QString describe(const QWidget* widget) {
    return widget->metaObject()->className() + (' ' + widget->objectName()) + " in " +
           widget->parentWidget()->metaObject()->className();
}

/// Controls that a screen reader could not name, or that Tab never reaches.
QStringList faultsIn(const QWidget& root) {
    QStringList faults;
    for (auto* widget : root.findChildren<QWidget*>()) {
        const auto* parent = widget->parentWidget();
        const bool isPart = widget->focusProxy() != nullptr || qobject_cast<const QComboBox*>(parent) != nullptr ||
                            qobject_cast<const QAbstractSpinBox*>(parent) != nullptr ||
                            qobject_cast<const QLineEdit*>(parent) != nullptr ||
                            qobject_cast<const QTabBar*>(parent) != nullptr;
        // The toolbar only repeats the menus.
        if (!widget->isVisible() || isPart || qobject_cast<const QToolBar*>(parent) != nullptr)
            continue;
        if (const auto* label = qobject_cast<QLabel*>(widget);
            label && label->buddy() && label->text().contains('&') && label->buddy()->focusPolicy() == Qt::NoFocus)
            faults << "dead shortcut: " + label->text();
        const bool takesTab = (widget->focusPolicy() & Qt::TabFocus) != 0;
        if (!takesTab &&
            (qobject_cast<QAbstractButton*>(widget) != nullptr || qobject_cast<QComboBox*>(widget) != nullptr))
            faults << "unreachable: " + describe(widget);
        const auto* accessible = QAccessible::queryAccessibleInterface(widget);
        // A box gives its choice as its name, so its label has to be looked for.
        const bool isNamed =
            qobject_cast<QComboBox*>(widget) != nullptr
                ? !widget->accessibleName().isEmpty() || !accessible->relations(QAccessible::Label).isEmpty()
                : !accessible->text(QAccessible::Name).isEmpty();
        if (takesTab && !isNamed)
            faults << "unnamed: " + describe(widget);
    }
    return faults;
}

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
        QCOMPARE(WindowLayout::load().tab, "Pruning");
        QCOMPARE(WindowLayout::load().upperShare, 4000);
        Preferences().save();
        WindowLayout().save();
    }

    void everyViewFitsASmallScreenAndEveryControlIsNamedAndReachable() {
        ONLY_IN_SECOND_TIER();
        const PruningSets sets("t5");
        QStringList faults = faultsIn(Driver().window);
        PruningDriver user(sets);
        analyseEverything(user);
        auto* tabs = user.find<QTabWidget>("tabs");
        for (int index = 0; index < tabs->count(); ++index) {
            tabs->setCurrentIndex(index);
            user.settle();
            faults << faultsIn(user.window);
            // 768 rows, less a title bar and a panel.
            const auto least = user.window.minimumSizeHint();
            QVERIFY2(least.width() <= 1366 && least.height() <= 700,
                     qPrintable(QString("%1: %2x%3").arg(tabs->tabText(index)).arg(least.width()).arg(least.height())));
        }
        for (const auto key : {Qt::Key_O, Qt::Key_D, Qt::Key_E, Qt::Key_Comma}) {
            user.shortcut(key);
            user.awaitPreviews();
            auto* dialog = user.find<QDialog>();
            faults << faultsIn(*dialog);
            QVERIFY(dialog->minimumSizeHint().height() <= 700);
            dialog->reject();
            user.activate();
        }
        faults.removeDuplicates();
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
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
                QVERIFY2(!label->isVisible() || lightnessOf(label) > 128, qPrintable(describe(label)));
            user.open(Fixture("gpt2").request);
            QCOMPARE(user.info().request.cacheBytes, 50'000'000);
            user.showTab("Roles");
            QVERIFY(user.window.close());
        }
        QCOMPARE(Preferences::load().theme, Theme::Dark);
        Driver user;
        user.window.start({Fixture("bert").request});
        user.settle();
        QVERIFY(user.sees("findRoles"));
    }

    void explainsEveryMetricAndScore() {
        TrialDriver user(Fixture("bert").request, "compareTab");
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
