#pragma once

#include "widgets/figure.h"

#include <QToolButton>

namespace headscope {

/// Asked when a file is written, so that the drawing and its labels are of one moment.
using FigureSource = std::function<Figure()>;

/// Adds "PNG…", "SVG…", "PDF…" and "CSV…", which ask for a file and report a failure, and "Copy as command". `owner`
/// must live as long as what `source` refers to.
void addSaveActions(QMenu* menu, QWidget* owner, const FigureSource& source);

/// A "Save" button with those actions. Disable it while there is nothing to save.
class FigureSaver : public QToolButton {
    Q_OBJECT

public:
    explicit FigureSaver(QWidget* parent = nullptr);
    explicit FigureSaver(FigureSource source, QWidget* parent = nullptr);

    /// For a button that serves several figures: each gets a submenu.
    void addFigure(const QString& label, FigureSource source);
    /// In the order in which they were given; for saveFigure().
    Figure figure(int index = 0) const;
    /// Those that could be saved now, each as it is made.
    void forEachFigure(const std::function<void(const Figure&)>& use) const;

private:
    std::vector<FigureSource> m_sources;
};

} // namespace headscope
