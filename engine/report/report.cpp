#include "engine/report/report.h"

#include "engine/analyses/catalogue.h"
#include "engine/analyses/evaluate/evaluate.h"
#include "engine/core/version.h"
#include "engine/core/wording.h"
#include "engine/report/htmlpage.h"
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
    html.addHeading("Settings");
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

void addResult(HtmlPage& html, const Analysis& result, const Study& study) {
    const auto& subject = result.subject;
    html.addWarning(result.partialCaveat());
    addHeadline(html, result.headline());
    if (const auto* edit = subject.set ? study.editOf(subject.mask) : nullptr)
        html.addWarning(calibrationCaveat(*edit, subject.set, subject.leftOut));
    for (const auto& view : result.views())
        html.addView(view);
    html.addParagraph(result.summary());
    for (const auto& [text, isWarning] : result.caveats())
        (html.*(isWarning ? &HtmlPage::addWarning : &HtmlPage::addParagraph))(withoutFolders(text, study));
    html.addNumbers(result.table());
    html.addCommand(commandOf(result, study, Paths::Bare));
}

/// Of the first set, in the study's metric.
void addMasks(HtmlPage& html, std::string_view heading, const std::vector<NamedMask>& masks, const Study& study) {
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
    html.addHeading(heading);
    html.addView({"", table});
    if (!figures.rows.empty())
        html.addView({std::string(metricTitle(study.metric)), figures});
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

std::string reportOf(const Study& study) {
    const auto& info = infoOf(study.sets.front());
    const auto& [name, mask, known] = study.history.at(study.currentEdit);
    const auto origin = originAsEdited(known.get(), mask, info);
    HtmlPage html(bareModelName(info.request.model));
    addHeadline(html, origin.headline);
    html.addWarning(caveatOf(study));
    if (const auto* review = labelReviewOf(study, study.sets.front()))
        html.addWarning(withoutFolders(review->labelWarning, study));
    const auto now = std::time(nullptr);
    std::tm today{};
    localtime_r(&now, &today);
    html.addParagraph(fmt::format("A report by Headscope {}, of {:%F}.", releaseNumber(), today));
    addSettings(html, study);

    html.addHeading("The mask");
    html.addFacts({{"Heads off", mask.count() == 0 ? "none" : mask.spelling(info.layout)},
                   {"Ablation", mask.ablation().description()},
                   {"Weights", weightsName(mask)},
                   {"Origin", origin.description}});
    for (const auto* impact : study.all<ImpactAnalysis>())
        if (impact->subject.mask.computesSameAs(mask) && impact->subject.decoding == study.decoding)
            addResult(html, *impact, study);
    if (!study.namedMasks.empty())
        addMasks(html, "Named masks", study.namedMasks, study);
    if (study.history.size() > 1)
        addMasks(html, "History", study.history, study);

    for (const auto& unasked : catalogue()) {
        const auto& kind = unasked->kind();
        bool hasHeading = false;
        for (const auto& result : study.results) {
            if (&result->kind() != &kind || kind.key.empty() || as<ImpactAnalysis>(*result))
                continue;
            const bool isMissed = !result->isComplete() && result->subject.mask.computesSameAs(mask) &&
                                  study.answerTo(*result) == result.get();
            if (!result->isWorthKeeping() && !isMissed)
                continue;
            if (!std::exchange(hasHeading, true))
                html.addHeading(kind.title);
            if (result->isWorthKeeping())
                addResult(html, *result, study);
            else
                html.addWarning("Not listed, as the work had not ended. " + result->partialCaveat());
        }
    }
    return html.text();
}

} // namespace headscope
