#pragma once

#include "widgets/figures/figure.h"

#include <QDialog>
#include <QTimer>

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;
class QLabel;
class QPlainTextEdit;

namespace headscope {

/// Shows a figure as it will be printed, and saves or copies it, its caption, its numbers or its command.
class FigureDialog : public QDialog {
    Q_OBJECT

public:
    /// `source` is asked anew for each use, so that the drawing and its labels are of one moment.
    FigureDialog(const QStringList& titles, int first, std::function<Figure(int)> source, QWidget* parent);

private:
    QLayout* createStyleRows();
    QLayout* createButtons();
    Figure figure() const;
    FigureStyle figureStyle() const;
    void showFigure();
    void fitHeight();
    void showPreview();
    void askForFile(const QString& suffix);
    void save(const QString& path);
    void copy(const QString& text, const QString& what);
    void say(const QString& text, bool isFailure = false);
    void resizeEvent(QResizeEvent*) override { m_redraw.start(); }

    std::function<Figure(int)> m_source;
    QComboBox* m_which;
    QComboBox* m_paper;
    QDoubleSpinBox* m_width;
    QDoubleSpinBox* m_height;
    QComboBox* m_family;
    QDoubleSpinBox* m_points;
    QComboBox* m_scheme;
    QComboBox* m_firstRow;
    QComboBox* m_lastRow;
    QCheckBox* m_hasWords;
    QComboBox* m_format;
    QLabel* m_preview;
    QPlainTextEdit* m_caption;
    QLabel* m_status;
    QTimer m_redraw;
};

} // namespace headscope
