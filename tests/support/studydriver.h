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
    user.raise("allButOne");
    user.runToTheEnd();
    user.raise("sweep");
    user.runToTheEnd();
    user.raise("comparePage");
    user.runToTheEnd();
    user.goTo("Roles");
    user.press("run");
    user.settle();
    user.raise("trainingPage");
    user.onPage<QLineEdit>("gateTargets")->setText("4");
    user.onPage<QSpinBox>("gateSteps")->setValue(10);
    user.window.findChild<QSpinBox*>("batchTokens")->setValue(200);
    user.runToTheEnd();
    user.raise("shrinkPage");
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
    user.onPage<QSpinBox>("--random")->setValue(3);
    user.runToTheEnd();
    if (user.desk().document.secondSet())
        user.desk().impact.confirm();
    for (const auto* tab : {"Slices", "Examples"}) {
        user.goTo(tab);
        QTest::qWait(20);
        user.settle();
    }
}

inline void forEachFigureOf(const FigureSaver& saver, const std::function<void(const Figure&)>& use) {
    for (int index = 0; saver.isEnabled() && index < saver.count(); ++index)
        if (const auto figure = saver.figure(index); figure.hasDrawing() || figure.numbers)
            use(figure);
}

/// Shows each page in turn, and hands over every figure that the window could then save.
inline void forEachFigure(Driver& user, const std::function<void(const Figure&)>& use) {
    forEachFigureOf(*user.find<FigureSaver>("saveHistory"), use);
    for (auto* page : user.pages()) {
        user.showPage(page);
        QTest::qWait(20);
        user.settle();
        for (const auto* saver : page->findChildren<FigureSaver*>())
            if (saver->isVisible())
                forEachFigureOf(*saver, use);
    }
}

/// Runs a script with the command line's program on the path.
inline Answer runShell(const QString& script, const fs::path& folder) {
    return runProgram("bash", {"-ec", R"(PATH="$1:$PATH"; cd "$2"; eval "$3")", "bash",
                               QCoreApplication::applicationDirPath(), toQString(folder.string()), script});
}

} // namespace headscope::test
