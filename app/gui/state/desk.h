#pragma once

#include "app/gui/state/ablationchoice.h"
#include "app/gui/state/exampleblame.h"
#include "app/gui/state/exports.h"
#include "app/gui/state/focus.h"
#include "app/gui/state/headeffects.h"
#include "app/gui/state/headglimpse.h"
#include "app/gui/state/latencytimer.h"
#include "app/gui/state/liveimpact.h"
#include "app/gui/state/livescores.h"
#include "app/gui/state/livesentences.h"
#include "app/gui/state/previewer.h"
#include "app/gui/state/pruningclock.h"
#include "app/gui/state/reportwriter.h"
#include "app/gui/state/studykeeper.h"
#include "app/gui/state/trialtimer.h"
#include "app/gui/state/weightbudget.h"

namespace headscope {

/// The parts that the window's pages share. None has a widget, and only the document holds results.
struct Desk {
    /// `threads` is as in SessionOptions.
    explicit Desk(int threads = 0) : runner(document, activities, notices, threads) {}
    ~Desk() { runner.shutDown(); }
    Q_DISABLE_COPY_MOVE(Desk)

    Notices notices;
    Document document{notices};
    Focus focus{document};
    Activities activities{document, notices};
    Runner runner;
    Previewer previewer{runner.session()};
    Opener opener{document, runner, activities, notices};
    StudyKeeper keeper{document, focus, runner, opener, activities, notices};
    WeightBudget budget{document, notices};
    LiveImpact impact{document, runner};
    LiveScores scores{document, runner};
    LiveSentences sentences{document, runner};
    AblationChoice ablation{document, runner, activities};
    Refitter refitter{document, runner, activities};
    CurveBrowser curves{document, runner, refitter, activities, notices};
    LatencyTimer latencies{document, runner, curves, refitter};
    TrialTimer trialTimer{document, runner, activities};
    PruningClock pruningClock{curves};
    HeadEffects effects{document, focus, runner, scores};
    HeadGlimpse glimpse{document, focus, runner, activities};
    ExampleBlame blame{document, focus, runner, activities};
    Exports exports{document, runner, activities, notices};
    ReportWriter reports{document, runner, sentences, notices};
};

} // namespace headscope
