#pragma once

#include "widgets/figure.h"

#include <QToolButton>

namespace headscope {

/// Asked when a file is written, so that the drawing and its labels are of one moment.
using FigureSource = std::function<Figure()>;

/// What holds for every figure in this widget's window, as that they are stale. Saved figures repeat it.
void setWindowCaveat(QWidget* widget, const QString& caveat);
QString windowCaveat(const QWidget* widget);

/// A "Save" button for PNG, SVG, PDF and CSV files, which also copies the figure's command. Disable it while there is
/// nothing to save.
class FigureSaver : public QToolButton {
    Q_OBJECT

public:
    explicit FigureSaver(QWidget* parent = nullptr);
    explicit FigureSaver(FigureSource source, QWidget* parent = nullptr);

    /// For a button that serves several figures: each gets a submenu.
    void addFigure(const QString& label, FigureSource source);
    /// In the order in which they were given; for saveFigure().
    Figure figure(int index = 0) const;
    int count() const { return static_cast<int>(m_sources.size()); }
    /// Of a button that serves several.
    void clear();

private:
    std::vector<FigureSource> m_sources;
};

} // namespace headscope
