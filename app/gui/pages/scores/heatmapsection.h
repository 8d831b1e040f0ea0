#pragma once

#include "app/gui/state/workbench.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLayout;
class QPushButton;

namespace headscope {

class FigureSaver;
class ScorePanel;

/// The heatmaps, linked in hover, selection and zoom, under their controls.
class HeatmapSection : public QWidget {
    Q_OBJECT

public:
    explicit HeatmapSection(Workbench& workbench, QWidget* parent = nullptr);

    void zoom(double factor);
    void resetZoom();
    /// AttnLRP too.
    void showAllScores();

private:
    QLayout* createControls();
    void link(ScorePanel* panel);
    void showChoicesOfStudy();
    void showChosenScores();
    void showWorkspace();
    void refresh(ScoreKind kind);
    void refreshAll();
    QString describeSource() const;
    QString describe(HeadId head) const;
    void showMenu(HeadId head, const QPoint& position);

    Workbench& m_workbench;
    std::map<ScoreKind, ScorePanel*> m_panels;
    QComboBox* m_shown;
    QComboBox* m_scaling;
    QComboBox* m_sample;
    QPushButton* m_rescore;
    QLabel* m_removed;
    FigureSaver* m_save;
};

} // namespace headscope
