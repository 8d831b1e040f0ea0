#pragma once

#include "app/gui/state/studykeeper.h"
#include "tests/support/pruningdriver.h"

#include <QFileDialog>
#include <QMessageBox>

namespace headscope::test {

/// Types the path into the file dialog that is open, and accepts it.
inline void chooseFile(Driver& user, const fs::path& path) {
    auto* dialog = user.find<QFileDialog>();
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(toQString(path.string()));
    static_cast<QDialog*>(dialog)->accept();
    user.activate();
    user.settle();
}

inline void saveStudyAs(Driver& user, const fs::path& path) {
    pick(user, {"File", "Save study as"});
    chooseFile(user, path);
}

inline void openStudy(Driver& user, const fs::path& path) {
    pick(user, {"File", "Open study"});
    chooseFile(user, path);
}

/// Runs every analysis that needs no other files, and leaves a refitted mask.
inline void analyseEverything(PruningDriver& user) {
    user.click(encoderHead(0, 1));
    user.settle();
    pick(user, {"ablationKind", "Mean"});
    user.settle();
    user.desk().document.nameMask("<b>one & only</b>");
    user.desk().document.changeAblation({});
    user.desk().document.toggleLocks({encoderHead(1, 0)});
    user.raise("ablationTab");
    user.choose("experiment", "All but one");
    user.runToTheEnd();
    user.choose("experiment", "Each head");
    user.runToTheEnd();
    user.raise("compareTab");
    user.runToTheEnd();
    user.showTab("Roles");
    user.press("findRoles");
    user.settle();
    user.raise("trainingTab");
    user.inTab<QLineEdit>("gateTargets")->setText("4");
    user.inTab<QSpinBox>("gateSteps")->setValue(10);
    user.window.findChild<QSpinBox*>("batchTokens")->setValue(200);
    user.runToTheEnd();
    user.raise("pruningTab");
    user.chooseMethods({"refit"});
    user.setShare(30);
    user.prune();
    user.press("measureLatency");
    user.settle();
    user.press("applyPoint");
    user.settle();
    user.desk().curves.apply({user.desk().curves.shown().back()->id, 1});
    user.settle();
    user.raise("random_masks");
    user.inTab<QSpinBox>("--random")->setValue(3);
    user.runToTheEnd();
    if (user.desk().document.secondSet())
        user.desk().impact.confirm();
    for (const auto* tab : {"Slices", "Sentences"}) {
        user.showTab(tab);
        QTest::qWait(20);
        user.settle();
    }
}

inline void forEachFigureOf(const FigureSaver& saver, const std::function<void(const Figure&)>& use) {
    for (int index = 0; saver.isEnabled() && index < saver.count(); ++index) {
        if (const auto* entry = saver.menu()->actions().at(index); entry->menu() && !entry->isEnabled())
            continue;
        if (const auto figure = saver.figure(index); figure.plot || figure.paint || figure.numbers)
            use(figure);
    }
}

/// Shows each tab in turn, and hands over every figure that the window could then save.
inline void forEachFigure(Driver& user, const std::function<void(const Figure&)>& use) {
    auto* tabs = user.find<QTabWidget>("tabs");
    const auto visit = [&](const QWidget* within) {
        QTest::qWait(20);
        user.settle();
        for (const auto* saver : within->findChildren<FigureSaver*>())
            if (saver->isVisible() && (within != &user.window || !tabs->isAncestorOf(saver)))
                forEachFigureOf(*saver, use);
    };
    visit(&user.window);
    for (int index = 0; index < tabs->count(); ++index) {
        tabs->setCurrentIndex(index);
        visit(tabs->widget(index));
        if (user.sees("experiment")) {
            user.choose("experiment", "All but one");
            visit(tabs->widget(index));
            user.choose("experiment", "Each head");
        }
    }
}

/// Runs a script with the command line's program on the path.
inline Answer runShell(const QString& script, const fs::path& folder) {
    return runProgram("bash", {"-ec", R"(PATH="$1:$PATH"; cd "$2"; eval "$3")", "bash",
                               QCoreApplication::applicationDirPath(), toQString(folder.string()), script});
}

} // namespace headscope::test
