#include "engine/report/report.h"

#include "engine/analyses/catalogue.h"
#include "engine/analyses/evaluate/evaluate.h"
#include "engine/analyses/prune/prune.h"
#include "engine/core/version.h"
#include "engine/core/wording.h"
#include "engine/report/htmlpage.h"
#include "engine/report/verdict.h"
#include "engine/study/command.h"
#include "engine/study/maskuse.h"

#include <fmt/chrono.h>
#include <regex>

namespace headscope {
namespace {

std::string withoutFolders(std::string text, const Study& study) {
    // By name, as their folders may have spaces.
    for (const auto& set : study.sets) {
        const auto& info = infoOf(set);
        auto files = info.request.data.references;
        files.insert(files.end(), {info.request.data.path, info.folder});
        for (const auto& file : files)
            if (file.is_absolute() && file.parent_path() != "/")
                text = replaceAll(replaceAll(text, file.string(), bareModelName(file)),
                                  (file.parent_path() / "").string(), "");
    }
    // Such as the Hub's cache.
    return std::regex_replace(text, std::regex(R"((^|[\s(])/(?:[^\s/]+/)+)"), "$1");
}

std::string describeData(const WorkspaceInfo& info) {
    Texts files{dataName(info)};
    for (const auto& path : info.request.data.references)
        files.push_back(path.filename());
    return info.examples.empty()
               ? ""
               : concat(join(files, ", "), " (examples: ", spellCount(std::ssize(info.examples)), ')');
}

void addSettings(HtmlPage& html, const Study& study) {
    const auto& info = infoOf(study.sets.front());
    const auto& request = info.request;
    auto signatures = metricSignatures(info);
    signatures.resize(2);
    std::error_code unreadable;

    html.addFacts(
        {{"Model", std::filesystem::exists(request.model, unreadable) ? bareModelName(request.model) : request.model},
         {"Revision", request.modelOptions.revision},
         {"Family and task", concat(info.family, ", ", info.task->name)},
         {"Parameters", spellCount(info.parameters)},
         {"Heads", spellCount(std::ssize(info.layout.heads()))},
         {"Test set", describeData(info)},
         {"Second set", study.sets.size() > 1 ? describeData(infoOf(study.sets.back())) : ""},
         {"Prefix", request.prefix.empty() ? "" : '"' + request.prefix + '"'},
         {"Search", info.task->decodes ? concat(spellSearch(study.decoding.beam), ", up to ",
                                                study.decoding.maxNewTokens, " new tokens")
                                       : ""},
         {"BLEU signature", signatures[0]},
         {"chrF signature", signatures[1]},
         {"Precision", std::string(precisionName(info.precision))},
         {"Seed", concat(request.seed)}});
    for (const auto& note : info.notes)
        html.addParagraph(withoutFolders(note, study));
}

void addHeadline(HtmlPage& html, const Headline& headline) {
    if (headline.verdict.value_or(Verdict::Met) == Verdict::Met)
        html.addParagraph(headline.sentence);
    else
        html.addWarning(headline.sentence);
}

/// Whether the report has opened with it, and there with what the choice of that point does to it.
bool isOpening(const Headline& headline, const Study& study) {
    const auto& [name, mask, known] = study.history.at(study.currentEdit);
    const auto figuresIn = [](const Headline& own) {
        return replaceAll(own.sentence, " held-out examples", " examples");
    };
    return figuresIn(originAsEdited(known.get(), mask, infoOf(study.sets.front())).headline)
               .find(figuresIn(headline)) != std::string::npos;
}

void addFigures(HtmlPage& html, const Analysis& result,
                const std::function<std::string(const std::string&)>& spellCaveat) {
    for (const auto& view : result.views())
        html.addView(view);
    html.addParagraph(result.summary());
    for (const auto& [text, isWarning] : result.caveats())
        (html.*(isWarning ? &HtmlPage::addWarning : &HtmlPage::addParagraph))(spellCaveat(text));
}

void addResult(HtmlPage& html, const Analysis& result, const Study& study) {
    const auto& subject = result.subject;
    html.addWarning(result.partialCaveat());
    if (!isOpening(result.headline(), study))
        addHeadline(html, result.headline());
    if (const auto* edit = subject.set ? study.editOf(subject.mask) : nullptr)
        html.addWarning(calibrationCaveat(*edit, subject.set, subject.leftOut));
    addFigures(html, result, [&study](const std::string& text) { return withoutFolders(text, study); });
    html.addNumbers(result.table());
    html.addCommand(commandOf(result, study, Paths::Bare));
}

/// Of the first set, in the study's metric.
void addMasks(HtmlPage& html, const std::vector<NamedMask>& masks, const Study& study) {
    const auto& info = infoOf(study.sets.front());
    CsvTable table{{"name", "heads off", "ablation", "weights", "caveat"}};
    EstimateRows figures{"name"};
    for (const auto& named : masks) {
        ImpactAnalysis question;
        question.subject = {study.sets.front(), named.mask, study.decoding, nullptr,
                            overlapOf(info, named.usedTexts()).leftOut()};
        question.metrics = {study.metric};
        const auto name = named.name.empty() ? "The original model" : named.name;
        table.push_back({name, named.mask.spelling(info.layout), named.mask.ablation().description(),
                         weightsName(named.mask),
                         calibrationCaveat(named, question.subject.set, question.subject.leftOut)});
        if (const auto* impact = study.find(question); impact && impact->isComplete())
            figures.rows.push_back(
                {name, impact->evaluation->done, *estimateOf(impact->evaluation->estimates, study.metric)});
    }

    html.addView({"", table});
    if (!figures.rows.empty())
        html.addView({std::string(metricTitle(study.metric)), figures});
}

void addCurrentMask(HtmlPage& html, const Study& study) {
    const auto& info = infoOf(study.sets.front());
    const auto& [name, mask, known] = study.history.at(study.currentEdit);
    html.addFacts({{"Heads off", mask.count() == 0 ? "none" : mask.spelling(info.layout)},
                   {"Ablation", mask.ablation().description()},
                   {"Weights", weightsName(mask)},
                   {"Origin", originAsEdited(known.get(), mask, info).description}});
    for (const auto* impact : study.all<ImpactAnalysis>())
        if (impact->subject.mask.computesSameAs(mask) && impact->subject.decoding == study.decoding)
            addResult(html, *impact, study);
}

void addNotes(HtmlPage& html, const Study& study) {
    std::vector<std::pair<std::string, std::string>> notes;
    notes.reserve(study.notes.size());
    for (const auto& [head, note] : study.notes)
        notes.emplace_back(head.name(), note);
    html.addFacts(notes);
}

/// Those that a study keeps, and those of the current mask that would be missed.
std::vector<const Analysis*> listedResults(const Study& study, const AnalysisKind& kind) {
    const auto& mask = study.history.at(study.currentEdit).mask;
    std::vector<const Analysis*> listed;
    for (const auto& result : study.results) {
        if (&result->kind() != &kind || kind.key.empty() || as<ImpactAnalysis>(*result))
            continue;
        const bool isMissed = !result->isComplete() && result->subject.mask.computesSameAs(mask) &&
                              study.answerTo(*result) == result.get();
        if (result->isWorthKeeping() || isMissed)
            listed.push_back(result.get());
    }
    return listed;
}

struct ReportSection {
    std::string heading;
    std::function<void(HtmlPage&)> add;
};

std::vector<ReportSection> sectionsOf(const Study& study) {
    std::vector<ReportSection> sections{{"The mask", [&study](HtmlPage& html) { addCurrentMask(html, study); }}};
    if (!study.namedMasks.empty())
        sections.push_back({"Named masks", [&study](HtmlPage& html) { addMasks(html, study.namedMasks, study); }});
    if (!study.notes.empty())
        sections.push_back({"Notes on heads", [&study](HtmlPage& html) { addNotes(html, study); }});
    if (study.history.size() > 1)
        sections.push_back({"History", [&study](HtmlPage& html) { addMasks(html, study.history, study); }});
    for (const auto& unasked : catalogue()) {
        const auto results = listedResults(study, unasked->kind());
        const auto add = [&study, results](HtmlPage& html) {
            for (const auto* result : results) {
                if (result->isWorthKeeping())
                    addResult(html, *result, study);
                else
                    html.addWarning("Not listed, as the work had not ended. " + result->partialCaveat());
            }
        };
        // What backs the verdict comes right after it.
        const bool leads =
            as<PruneAnalysis>(*unasked) != nullptr && study.history.at(study.currentEdit).origin != nullptr;
        if (!results.empty())
            sections.insert(leads ? sections.begin() : sections.end(), {std::string(unasked->kind().title), add});
    }
    sections.push_back({"Settings", [&study](HtmlPage& html) { addSettings(html, study); }});
    return sections;
}

} // namespace

std::string caveatOf(const Study& study) {
    Texts parts;
    if (!study.staleness.empty())
        parts.push_back("Stale: " + join(study.staleness, " "));
    if (const auto* review = labelReviewOf(study, study.sets.front()); review && review->betterLabels)
        parts.emplace_back("The labels may be in another order than the model's.");
    if (!infoOf(study.sets.front()).oneClassWarning.empty())
        parts.emplace_back("Every example has the same label.");
    return join(parts, " ");
}

std::string reportOf(const Study& study, const ReportOptions& options) {
    const auto& info = infoOf(study.sets.front());
    const auto& [name, mask, known] = study.history.at(study.currentEdit);
    HtmlPage html(bareModelName(info.request.model), options.isForPaper);
    addHeadline(html, originAsEdited(known.get(), mask, info).headline);
    html.addWarning(caveatOf(study));
    if (const auto* review = labelReviewOf(study, study.sets.front()))
        html.addWarning(withoutFolders(review->labelWarning, study));
    html.addTiles(verdictTilesOf(study));
    const auto now = std::time(nullptr);
    std::tm today{};
    localtime_r(&now, &today);
    html.addParagraph(fmt::format("A report by Headscope {}, of {:%F}.", releaseNumber(), today));
    for (const auto& [heading, add] : sectionsOf(study)) {
        if (!options.leftOut.contains(heading)) {
            html.addHeading(heading);
            add(html);
        }
    }
    return html.text();
}

std::string fragmentOf(const std::vector<std::shared_ptr<const Analysis>>& results) {
    HtmlPage html("", false);
    for (const auto& result : results) {
        html.addWarning(result->partialCaveat());
        addHeadline(html, result->headline());
        addFigures(html, *result, std::identity());
    }
    return html.fragment();
}

std::vector<std::string> reportSectionsOf(const Study& study) {
    std::vector<std::string> headings;
    std::ranges::transform(sectionsOf(study), std::back_inserter(headings), &ReportSection::heading);
    return headings;
}

} // namespace headscope
