#include "app/gui/shell/report.h"

#include "app/gui/pages/ablation/ablationtab.h"
#include "app/gui/pages/sentences/sentencestab.h"
#include "app/gui/shell/workspacepage.h"
#include "app/gui/state/maskorigin.h"
#include "app/gui/state/opensets.h"
#include "app/gui/state/paths.h"
#include "app/gui/state/pruningtext.h"
#include "app/gui/state/resultcommands.h"
#include "app/gui/state/secondset.h"
#include "engine/analyses/sentences/classfigures.h"
#include "engine/analyses/sentences/sentencequery.h"
#include "engine/api/textfiles.h"
#include "widgets/estimatetext.h"
#include "widgets/explanations.h"
#include "widgets/figuresaver.h"
#include "widgets/htmlpage.h"

#include <QAction>
#include <QApplication>
#include <QDate>
#include <QRegularExpression>
#include <QScopeGuard>
#include <QTabWidget>

namespace headscope {
namespace {

constexpr std::size_t listedSentences = 20;

QString tr(const char* text) {
    return QObject::tr(text);
}

QString withoutFolders(QString text, const QStringList& files) {
    // By name, as their folders may have spaces.
    for (const auto& file : files) {
        if (!file.startsWith('/'))
            continue;
        text.replace(QRegularExpression(QRegularExpression::escape(file) + R"((?![\w/-]))"),
                     shortModelName(file.toStdString()).remove('\\'));
        for (const auto& folder : {file, QFileInfo(file).path()})
            if (folder != "/")
                text.remove(QRegularExpression(QRegularExpression::escape(folder) + R"(/(?:[^\s/]+/)*(?![^\s/]*/))"));
    }
    // Such as the Hub's cache.
    static const QRegularExpression folders(R"((?<![^\s(])/(?:[^\s/]+/)+)");
    return text.remove(folders);
}

QString describeData(const WorkspaceInfo& info) {
    if (info.examples.empty())
        return {};
    QStringList files{fromPath(info.request.data.path.filename())};
    for (const auto& path : info.request.data.references)
        files << fromPath(path.filename());
    return tr("%1 (examples: %2)").arg(files.join(", "), formatCount(std::ssize(info.examples)));
}

void addSettings(HtmlPage& html, const Workbench& workbench) {
    const auto& info = *workbench.info();
    const auto& request = info.request;
    const auto& decoding = workbench.decoding();
    const auto& second = workbench.secondWorkspace();
    const auto signatures = toQStrings(metricSignatures(info));
    const auto search = decoding.beam == 1 ? tr("greedy") : tr("beam %1").arg(decoding.beam);
    html.addHeading(tr("Settings"));
    html.addFacts(
        {{tr("Model"),
          QFileInfo::exists(fromPath(request.model)) ? shortModelName(request.model) : toQString(request.model)},
         {tr("Revision"), toQString(request.modelOptions.revision)},
         {tr("Family and task"), toQString(info.family) + ", " + toQString(info.task->name)},
         {tr("Parameters"), formatCount(info.parameters)},
         {tr("Heads"), formatCount(std::ssize(info.layout.heads()))},
         {tr("Test set"), describeData(info)},
         {tr("Second set"), second ? describeData(infoOf(second)) : QString()},
         {tr("Prefix"), request.prefix.empty() ? QString() : '"' + toQString(request.prefix) + '"'},
         {tr("Search"),
          info.task->decodes ? tr("%1, up to %2 new tokens").arg(search).arg(decoding.maxNewTokens) : QString()},
         {tr("BLEU signature"), signatures.value(0)},
         {tr("chrF signature"), signatures.value(1)},
         {tr("Precision"), toQString(precisionName(info.precision))},
         {tr("Seed"), QString::number(request.seed)}});
    for (const auto& note : info.notes)
        html.addParagraph(withoutFolders(toQString(note), inputsOf(workbench)));
}

/// What a reader must know before any figure.
void addLead(HtmlPage& html, const Workbench& workbench, const QString& caveat) {
    const auto headline = currentOrigin(workbench).headline;
    if (toneOf(headline) == Tone::Plain)
        html.addParagraph(toQString(headline.sentence));
    else
        html.addWarning(toQString(headline.sentence));
    html.addWarning(caveat);
    html.addWarning(toQString(workbench.labelWarning()));
}

void addEvaluation(HtmlPage& html, const QString& set, const Evaluation& evaluation, const QString& caveat) {
    html.addParagraph(tr("On %1, against the original model:").arg(set));
    html.addWarning(evaluation.isComplete() ? QString() : describeExtent(evaluation, true));
    html.addWarning(caveat);
    CsvTable table{{"metric", "masked", "original", "change (95% interval)", "p", "meaning"}};
    for (const auto& estimate : evaluation.estimates)
        table.push_back({metricTitle(estimate.metric), estimate.value, estimate.baseline,
                         describeChange(estimate).toStdString(), estimate.pValue,
                         explanationOf(estimate.metric).toStdString()});
    html.addTable(table);
}

void addImpact(HtmlPage& html, const Workbench& workbench) {
    const auto& layout = workbench.info()->layout;
    const auto& mask = workbench.mask();
    const auto& sets = workbench.secondSet();
    html.addHeading(tr("The mask"));
    html.addFacts({{tr("Heads off"), mask.count() == 0 ? tr("none") : toQString(mask.spelling(layout))},
                   {tr("Ablation"), toQString(mask.ablation().description())},
                   {tr("Weights"), toQString(weightsName(mask))},
                   {tr("Origin"), toQString(currentOrigin(workbench).description)}});
    const auto& edit = workbench.currentEdit();
    if (const auto& set = workbench.workspace(); workbench.evaluation())
        addEvaluation(html, sets.nameOf(set), *workbench.evaluation(), impactCaveat(edit, set));
    if (const auto* confirmation = sets.confirmation()) {
        addEvaluation(html, sets.nameOf(sets.workspace()), *confirmation, calibrationCaveat(edit, sets.workspace()));
        html.addWarning(toQString(confirmation->labelWarning));
    }
    html.addCommand(impactCommand(workbench));
    if (workbench.namedMasks().empty())
        return;
    CsvTable table{{"name", "heads off", "ablation", "weights"}};
    for (const auto& named : workbench.namedMasks())
        table.push_back(
            {named.name, named.mask.spelling(layout), named.mask.ablation().description(), weightsName(named.mask)});
    html.addHeading(tr("Named masks"));
    html.addTable(table);
}

void addSentences(HtmlPage& html, const SentencesTab& tab, const QString& caveat) {
    const auto& table = tab.table();
    if (table.size() > 0 && table.compares() && !table.isComplete())
        html.addWarning(tr("The sentences that the mask damages are not listed, as their comparison was stopped."));
    if (table.size() == 0 || !table.isComplete())
        return;
    const auto classes = classFiguresOf(table).empty() ? CsvTable() : classCsvOf(table);
    if (classes.empty() && !table.compares())
        return;
    html.addHeading(tr("Sentences"));
    html.addWarning(caveat);
    if (table.compares()) {
        auto examples = arrange(table, {});
        examples.resize(std::min(examples.size(), listedSentences));
        html.addParagraph(tr("The %1 that the mask damages most, by %2.")
                              .arg(examples.size())
                              .arg(toQString(factsOf(damageFor(table.info())).title)));
        auto rows = table.csvOf(examples);
        // The last column is the status, and all are done.
        for (auto& row : rows)
            row.pop_back();
        html.addTable(rows);
    }
    if (!classes.empty()) {
        html.addParagraph(tr("For each class:"));
        html.addTable(classes);
    }
    html.addCommand(tab.command());
}

/// Those of the Save buttons that can be seen within `view`. The heading comes before the first.
void addFigures(HtmlPage& html, const QWidget& view, QString& heading) {
    for (const auto* saver : view.findChildren<FigureSaver*>()) {
        if (!saver->isVisibleTo(&view))
            continue;
        saver->forEachFigure([&](const Figure& figure) {
            if (!heading.isEmpty())
                html.addHeading(std::exchange(heading, {}));
            html.addFigure(figure);
        });
    }
}

} // namespace

QByteArray reportOf(Workbench& workbench, WorkspacePage& page) {
    HtmlPage html(shortModelName(workbench.info()->request.model));
    addLead(html, workbench, windowCaveat(&page));
    html.addParagraph(tr("A report by Headscope %1, of %2.")
                          .arg(QApplication::applicationVersion(), QDate::currentDate().toString(Qt::ISODate)));
    addSettings(html, workbench);
    addImpact(html, workbench);
    auto heading = tr("Heads and history");
    addFigures(html, *page.upperHalf(), heading);

    // Views bring themselves up to date as they are shown.
    auto* tabs = page.tabs();
    page.setUpdatesEnabled(false);
    const auto showAsBefore = qScopeGuard([&page, tabs, shown = tabs->currentIndex()] {
        tabs->setCurrentIndex(shown);
        page.setUpdatesEnabled(true);
    });
    for (int index = 0; index < tabs->count(); ++index) {
        auto* tab = tabs->widget(index);
        heading = tabs->tabText(index);
        if (const auto* sentences = qobject_cast<SentencesTab*>(tab)) {
            addSentences(html, *sentences, calibrationCaveat(workbench.currentEdit(), workbench.workspace()));
            continue;
        }
        tabs->setCurrentIndex(index);
        if (auto* ablation = qobject_cast<AblationTab*>(tab))
            ablation->forEachExperiment([&] { addFigures(html, *tab, heading); });
        else
            addFigures(html, *tab, heading);
    }
    return html.bytes();
}

} // namespace headscope
