#include "app/gui/pages/examples/sentencemodel.h"
#include "app/gui/state/ablationchoice.h"
#include "app/gui/state/desk.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/studydriver.h"

#include <QRandomGenerator>
#include <malloc.h>

namespace headscope::test {
namespace {

/// Acts without waiting for the engine, so that most actions land in the middle of its work.
class RandomUser {
public:
    explicit RandomUser(quint32 seed) : m_random(seed) {
        for (const auto* family : {"bert", "t5", "gpt2"}) {
            m_models.push_back(Fixture(family).request);
            m_models.back().data.limit = 16;
        }
        restart();
    }

    /// Returns what it did.
    QString act() {
        int total = 0;
        for (const auto& action : m_actions)
            total += action.weight;
        auto chosen = m_actions.begin();
        for (int draw = m_random.bounded(total); draw >= chosen->weight; ++chosen)
            draw -= chosen->weight;
        chosen->run();
        QTest::qWait(m_random.bounded(8) == 0 ? 20 : 0);
        return chosen->name;
    }

    /// What is shown as current although it is not, or empty.
    QString staleFigure() {
        const auto& mask = desk().document.mask();
        const auto& evaluation = desk().impact.evaluation();
        if (evaluation &&
            (!evaluation->mask.computesSameAs(mask) || evaluation->beam != desk().document.decoding().beam ||
             evaluation->estimates.front().metric != desk().document.metric()))
            return "the evaluation is of another request";
        const auto value = !evaluation
                               ? QString()
                               : (evaluation->isComplete() ? "" : "≈ ") +
                                     formatMetric(evaluation->estimates.front().value, desk().document.metric());
        if (const auto shown = m_user->text("value"); evaluation ? shown != value : shown != "…" && shown != "n/a")
            return "the strip shows " + shown;
        for (const auto kind : allScoreKinds)
            if (const auto* map = desk().scores.map(kind);
                map && !map->mask.computesSameAs(desk().document.scoring().mask))
                return "a heatmap is of another mask than it was asked for";
        const auto& table = m_user->window.findChild<SentenceModel*>()->latest();
        if (&table.info() != desk().document.info() || table.compares() == mask.isEmpty())
            return "the sentences are of another set or mask";
        // A study of files that have not changed is never stale.
        return m_user->sees("staleness") || m_failures.contains("study") ? "a study failed: " + m_failures : QString();
    }

    /// Of the strip's final figure from that of a workspace with nothing cached.
    double errorOnceSettled() {
        m_user->settle();
        desk().impact.evaluate();
        m_user->settle();
        const auto& info = *desk().document.info();
        const auto fresh = m_reference
                               .collect<WorkspaceHandle>(&Session::openData, desk().document.workspace(),
                                                         DataRequest{info.request.data, info.request.prefix})
                               .back();
        const EvaluationRequest request{.mask = desk().document.mask(),
                                        .metrics = {desk().document.metric()},
                                        .decoding = desk().document.decoding(),
                                        .leftOut = desk().document.currentEdit().usedTexts()};
        const double expected =
            m_reference.collect<Evaluation>(createEvaluationJob, fresh, request).back().estimates.front().value;
        return std::abs(desk().impact.evaluation().value().estimates.front().value - expected) /
               std::max(1.0, std::abs(expected));
    }

    int studiesOpened() const { return m_studiesOpened; }

private:
    struct Action {
        const char* name;
        int weight;
        std::function<void()> run;
    };

    Desk& desk() { return m_user->window.desk(); }
    template <typename Items>
    typename Items::value_type oneOf(const Items& items) {
        return items[m_random.bounded(static_cast<int>(items.size()))];
    }

    /// The window goes with whatever it was doing.
    void restart() {
        m_user.reset();
        m_user = std::make_unique<Driver>();
        QObject::connect(&desk().notices, &Notices::failed, [this](const QString& message) { m_failures += message; });
        QObject::connect(&desk().document, &Document::restored, [this] { ++m_studiesOpened; });
        m_user->window.open(oneOf(m_models));
        QVERIFY(QTest::qWaitFor([this] { return desk().document.workspace() != nullptr; }, patience));
        m_user->choose("pruneBudget", "Remove");
        m_user->window.findChild<QSpinBox*>("gateSteps")->setValue(10);
        m_user->window.findChild<QSpinBox*>("--random")->setValue(3);
        m_user->window.findChild<QSpinBox*>("batchTokens")->setValue(100);
    }

    void pressOnPage() {
        auto* page = m_user->currentPage();
        std::vector<QPushButton*> buttons;
        for (const auto* name : {"run", "applyPoint", "applyLevel", "switchSelected"})
            std::ranges::copy_if(page->findChildren<QPushButton*>(name), std::back_inserter(buttons),
                                 &QWidget::isVisible);
        if (!buttons.empty())
            oneOf(buttons)->click();
        for (auto* dialog : m_user->window.findChildren<QDialog*>())
            if (dialog->isVisible() && dialog->objectName() != "unsavedWork")
                dialog->reject();
    }

    QString studyPath() { return toQString(m_scratch.path(concat(m_random.bounded(3), ".headscope")).string()); }

    const std::vector<Action> m_actions{
        {"toggle", 60, [this] { m_user->click(oneOf(m_user->info().layout.heads())); }},
        {"undo", 20, [this] { desk().document.undoStack()->undo(); }},
        {"redo", 10, [this] { desk().document.undoStack()->redo(); }},
        {"reset", 5, [this] { desk().document.changeMask({}, "Reset"); }},
        {"cancel", 15, [this] { desk().activities.cancelShown(); }},
        {"metric", 6, [this] { desk().document.setMetric(oneOf(m_user->info().availableMetrics())); }},
        {"beam", 2, [this] { desk().document.setBeam(m_user->info().task->decodes ? 1 + m_random.bounded(2) : 1); }},
        {"ablation", 5,
         [this] {
             desk().ablation.choose({{ablationKinds.at(m_random.bounded(3)), 8}});
         }},
        {"rescore", 5, [this] { desk().scores.rescore(); }},
        {"refit", 3, [this] { desk().refitter.refit(); }},
        {"page", 20, [this] { m_user->showPage(oneOf(m_user->pages())); }},
        {"point", 10, [this] { desk().focus.setCurrentHead(oneOf(m_user->info().layout.heads())); }},
        {"press", 20, [this] { pressOnPage(); }},
        {"name", 3, [this] { desk().document.nameMask(concat(m_random.bounded(2))); }},
        {"apply", 3, [this] { desk().document.applyNamedMask(concat(m_random.bounded(2))); }},
        {"switch model", 3, [this] { m_user->window.open(oneOf(m_models)); }},
        {"second set", 3,
         [this] {
             auto request = dataRequestOf(desk().document.workspace());
             request.data.limit = 12;
             desk().opener.addSet(request);
         }},
        {"swap", 2, [this] { desk().document.swapSets(); }},
        {"close second", 1, [this] { desk().opener.closeSecond(); }},
        {"save", 6, [this] { desk().keeper.save(studyPath()); }},
        {"autosave", 3, [this] { desk().keeper.autosave(); }},
        {"open study", 4,
         [this] {
             if (const auto path = studyPath(); QFile::exists(path))
                 desk().keeper.open({path.toStdString()});
             // Any edit meanwhile raises a question instead, so without a pause hardly one would arrive.
             if (m_random.bounded(2) == 0)
                 QVERIFY(QTest::qWaitFor([this] { return !desk().opener.channel().isRunning(); }, patience));
         }},
        {"report", 1, [this] { m_user->desk().reports.write(studyPath() + ".html"); }},
        {"close", 1, [this] { restart(); }}};

    QRandomGenerator m_random;
    Scratch m_scratch;
    std::vector<OpenRequest> m_models;
    BlockingSession m_reference;
    QString m_failures;
    int m_studiesOpened = 0;
    std::unique_ptr<Driver> m_user;
};

double megabytesInUse() {
    const auto heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd) / 1e6;
}

} // namespace

class RandomUseTest : public QObject {
    Q_OBJECT

private slots:
    /// The seed fixes the actions, but not where they fall in the engine's work. HEADSCOPE_SEED sets another.
    void thousandsOfActionsLeaveNoStaleFigureAndBoundedMemory() {
        constexpr int actions = 3000, between = 150;
        RandomUser user(qEnvironmentVariableIntValue("HEADSCOPE_SEED"));
        QStringList latest;
        std::vector<double> memory;
        for (int action = 1; action <= actions; ++action) {
            latest = latest.mid(latest.size() - 11) << user.act();
            const auto context = QString(" after action %1: %2").arg(action).arg(latest.join(", "));
            const auto stale = user.staleFigure();
            QVERIFY2(stale.isEmpty(), qPrintable(stale + context));
            if (action % between == 0) {
                QVERIFY2(user.errorOnceSettled() < 1e-4, qPrintable("a wrong figure" + context));
                memory.push_back(megabytesInUse());
            }
        }
        QVERIFY(user.studiesOpened() > 5);
        // Each window holds more or less, so a leak shows in the least.
        const auto quarter = std::ssize(memory) / 4;
        const double early = *std::min_element(memory.begin(), memory.begin() + quarter);
        const double late = *std::min_element(memory.end() - quarter, memory.end());
        qInfo("In use: at least %.0f MB early, %.0f MB late; at most %.0f MB", early, late, std::ranges::max(memory));
        QVERIFY(late < early + 30 && std::ranges::max(memory) < early + 200);
    }
};

REGISTER_SUITE(RandomUseTest);

} // namespace headscope::test

#include "randomusetest.moc"
