// Opens a model in the real window, clicks a head, and saves a picture once the figure is final.

#include "app/gui/shell/mainwindow.h"
#include "widgets/plots/heatmapview.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QTest>

/// headscope-window-check MODEL DATA DEVICE PICTURE
int main(int argc, char** argv) {
    using namespace headscope;
    const QApplication application(argc, argv);
    if (argc != 5)
        qFatal("Name a model, its data, a device and the picture to write.");
    MainWindow window;
    auto& desk = window.desk();
    QObject::connect(&desk.notices, &Notices::failed,
                     [](const QString& message) { qFatal("%s", qPrintable(message)); });
    const auto awaitFigure = [&desk] {
        while (!desk.impact.evaluation() || !desk.impact.evaluation()->isComplete())
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    };
    window.show();
    window.open({.model = argv[1], .data = {argv[2]}, .device = argv[3]});
    awaitFigure();

    const auto heads = desk.document.info()->layout.heads();
    auto* heatmap = window.findChild<QWidget*>("importance")->findChild<HeatmapView*>();
    QElapsedTimer sinceClick;
    sinceClick.start();
    QTest::mouseClick(heatmap, Qt::LeftButton, {}, heatmap->cellRect(heads[heads.size() / 2]).center());
    if (desk.document.mask().count() != 1)
        qFatal("A click had no effect.");
    awaitFigure();
    qInfo("In the window, beside the heatmaps, a click on %s in %s is final after %lld ms.",
          desk.document.info()->device.c_str(), std::string(precisionName(desk.document.info()->precision)).c_str(),
          sinceClick.elapsed());
    return window.grab().save(argv[4]) ? 0 : 1;
}
