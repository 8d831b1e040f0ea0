#pragma once

#include "widgets/figures/figure.h"

#include <QToolButton>

namespace headscope {

/// Asked when a file is written, so that the drawing and its labels are of one moment.
using FigureSource = std::function<Figure()>;

/// What holds for every figure in this widget's window, as that they are stale. Saved figures repeat it.
void setWindowCaveat(QWidget* widget, const QString& caveat);
QString windowCaveat(const QWidget* widget);

/// The button that opens the dialog for one or several figures. Disable it while there is nothing to save.
class FigureSaver : public QToolButton {
    Q_OBJECT

public:
    explicit FigureSaver(QWidget* parent = nullptr);
    explicit FigureSaver(FigureSource source, QWidget* parent = nullptr);

    void addFigure(const QString& title, FigureSource source);
    /// In the order in which they were given.
    Figure figure(int index = 0) const;
    int count() const { return static_cast<int>(m_sources.size()); }
    void clear();
    /// The one that the dialog opens on.
    void setFirst(int index) { m_first = index; }

private:
    void showDialog();

    QStringList m_titles;
    std::vector<FigureSource> m_sources;
    int m_first = 0;
};

} // namespace headscope
