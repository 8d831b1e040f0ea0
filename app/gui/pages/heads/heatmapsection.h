#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QLayout;
class QPushButton;

namespace headscope {

class EffectPanel;
class FigureSaver;
class HeatmapView;
class ScorePanel;
struct Figure;

/// The heatmaps, linked in hover, selection and zoom, under their controls.
class HeatmapSection : public QWidget {
    Q_OBJECT

public:
    /// Its figures go to `saver`.
    HeatmapSection(Desk& desk, FigureSaver* saver, QWidget* parent = nullptr);

    void zoom(double factor);
    void resetZoom();
    /// AttnLRP too.
    void showAllScores();

signals:
    /// One map, which is of no score if it is of the effects, or several.
    void shownChanged(bool isSingle, std::optional<headscope::ScoreKind> kind);

private:
    QLayout* createControls();
    void link(HeatmapView* heatmap);
    void offerFigures();
    Figure figureOf(ScoreKind kind) const;
    Figure figureOfAll() const;
    void showChoicesOfStudy();
    void showChosenScores();
    void showWorkspace();
    void refresh(ScoreKind kind);
    void refreshAll();
    void refreshChanged();
    QString describeSource() const;
    QString describe(HeadId head) const;
    void showMenu(HeadId head, const QPoint& position);

    Desk& m_desk;
    std::map<ScoreKind, ScorePanel*> m_panels;
    /// What tells whether a panel is up to date: its result, the examples done, and whether more are coming.
    std::map<ScoreKind, std::tuple<const void*, std::int64_t, bool>> m_drawn;
    EffectPanel* m_effects;
    std::vector<HeatmapView*> m_heatmaps;
    QComboBox* m_shown;
    QComboBox* m_scaling;
    QComboBox* m_sample;
    QPushButton* m_rescore;
    QLabel* m_removed;
    FigureSaver* m_save;
    bool m_neededOneMap = false;
};

} // namespace headscope
