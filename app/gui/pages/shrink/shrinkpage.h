#pragma once

#include "app/gui/controls/lazyview.h"

class QToolButton;

namespace headscope {

class FigureSaver;
class PageHeader;
class PruningControls;

/// From a goal to an exported model. Its primary button is always the next step.
class ShrinkPage : public LazyView {
    Q_OBJECT

public:
    explicit ShrinkPage(Desk& desk, QWidget* parent = nullptr);

    bool canRun() const;
    /// What the controls say.
    void run();

private:
    enum class Step { AddData, Shrink, Stop, Export, AwaitExport, CopyCode };

    Step nextStep() const;
    /// The finished curve of the goal that is set, or null.
    const PruningCurve* curveOfGoal() const;
    bool isResultInUse() const;
    void takeStep();
    void refresh() override;

    void showFinding(Step step);

    PageHeader* m_header;
    PruningControls* m_controls;
    FigureSaver* m_saver;
    QToolButton* m_again;
    QToolButton* m_report;
};

} // namespace headscope
