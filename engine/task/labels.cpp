#include "engine/task/labels.h"

#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/task/assignment.h"
#include "engine/task/significance.h"
#include "engine/text/unicode.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace headscope {
namespace {

/// Finding the best mapping takes time in the cube of this.
constexpr std::size_t mostLabelsToMap = 512;
constexpr double significant = 0.01;

/// Equal for "Yes" and "YES", and for "1" and "1.0".
std::string keyOf(const std::string& label) {
    const auto number = parseNumber(label);
    return number ? concat(std::setprecision(17), *number) : encodeUtf8(lowerCase(decodeUtf8(label)));
}

bool areNameless(const std::vector<std::string>& labels) {
    return std::ranges::all_of(labels, [](const std::string& label) { return label.starts_with("LABEL_"); });
}

std::map<std::string, int> outputsByKey(const WorkspaceInfo& info) {
    const auto& listed = info.request.data.labels;
    std::map<std::string, int> outputs;
    if (!listed.empty() && listed.size() != info.labels.size())
        throw InputError("The model has ", info.labels.size(), " output labels, but ", listed.size(),
                         " are listed (--labels). List one for each.");
    for (int output = 0; output < std::ssize(info.labels); ++output) {
        if (listed.empty()) {
            // Numbers are output indices, so a model whose labels are "1" to "5" must not match some by name.
            outputs[keyOf(std::to_string(output))] = output;
            if (!parseNumber(info.labels[output]))
                outputs.emplace(keyOf(info.labels[output]), output);
        } else if (!outputs.emplace(keyOf(listed[output]), output).second) {
            throw InputError("The label '", excerpt(listed[output]), "' is listed twice (--labels). Give each output ",
                             "its own; one that the data lacks may have any name.");
        }
    }
    return outputs;
}

std::string complaintAbout(const Example& example, const WorkspaceInfo& info) {
    const auto& data = info.request.data;
    const auto& names = data.labels.empty() ? info.labels : data.labels;
    const auto wanted = data.labels.empty() && parseNumber(example.label)
                            ? concat("an output index from 0 to ", names.size() - 1, ", as which numbers are read")
                            : "one of " + excerpt(join(names, ", "));
    return concat(data.path.string(), ", line ", example.line, ": the label '", excerpt(example.label), "' is not ",
                  wanted, ". List the data's label for each model output, in order (--labels).");
}

/// Numbers the labels as they first appear.
LabelReading readArbitrarily(const WorkspaceInfo& info, const std::vector<std::string>& labelsOfWholeFile,
                             const std::string& complaint) {
    LabelReading reading{.mismatch = complaint};
    std::map<std::string, int> outputs;
    const auto outputOf = [&](const std::string& label) {
        const auto [entry, isNew] = outputs.try_emplace(keyOf(label), static_cast<int>(outputs.size()));
        if (isNew)
            reading.spellings.push_back(label);
        return entry->second;
    };
    for (const auto& example : info.examples)
        reading.outputs.push_back(outputOf(example.label));
    std::ranges::for_each(labelsOfWholeFile, outputOf);
    if (outputs.size() > info.labels.size())
        throw InputError(complaint, " The data has ", outputs.size(), " different labels, and the model ",
                         info.labels.size(), ".");
    if (!info.request.data.labels.empty() || info.labels.size() > mostLabelsToMap)
        throw InputError(complaint);
    while (reading.spellings.size() < info.labels.size())
        reading.spellings.push_back(concat("unused_", reading.spellings.size() - outputs.size()));
    return reading;
}

void warnOfMissingClasses(WorkspaceInfo& info, const LabelReading& reading, const std::map<std::string, int>& outputs,
                          const std::vector<std::string>& labelsOfWholeFile) {
    const std::set present(reading.outputs.begin(), reading.outputs.end());
    std::vector<std::string> dropped;
    for (const auto& label : labelsOfWholeFile)
        if (const auto found = outputs.find(keyOf(label)); found != outputs.end() && !present.contains(found->second))
            dropped.push_back(label);
    const auto limit = concat("The limit of ", info.request.data.limit,
                              " (--limit) leaves out every example of: ", excerpt(join(dropped, ", ")),
                              ". Raise it, or shuffle the file.");
    if (present.size() == 1) {
        info.oneClassWarning = concat("Every example has the label '", excerpt(info.examples.front().label),
                                      "', so a model that always answers that would score 100. ",
                                      dropped.empty() ? "Give data that has the other classes too." : limit);
        info.addCaveat(info.oneClassWarning);
    } else if (!dropped.empty()) {
        info.addCaveat(limit);
    }
}

/// For each output, the index of the label that it fits best.
std::vector<int> bestMapping(std::size_t labels, const std::vector<const Outcome*>& outcomes) {
    // A confusion counts for more than all outputs that stay in place, which only break ties.
    const auto weight = static_cast<std::int64_t>(labels) + 1;
    std::vector gains(labels, std::vector<std::int64_t>(labels));
    for (std::size_t output = 0; output < labels; ++output)
        gains[output][output] = 1;
    for (const auto* outcome : outcomes)
        gains[outcome->labels.predicted][outcome->labels.gold] += weight;
    return bestAssignment(gains);
}

LabelOffer offerOf(const std::vector<int>& mapping, const LabelReading& reading,
                   const std::vector<const Outcome*>& outcomes) {
    LabelOffer offer{.examples = static_cast<int>(outcomes.size())};
    for (const int label : mapping)
        offer.labels.push_back(reading.spellings[label]);
    for (const auto* outcome : outcomes)
        offer.accuracy += mapping[outcome->labels.predicted] == outcome->labels.gold ? 1 : 0;
    offer.accuracy *= 100.0 / offer.examples;
    return offer;
}

std::string percent(double value) {
    return concat(std::fixed, std::setprecision(1), value, '%');
}

} // namespace

LabelReading readLabels(WorkspaceInfo& info, const std::vector<std::string>& labelsOfWholeFile) {
    const auto& listed = info.request.data.labels;
    const auto outputs = outputsByKey(info);
    LabelReading reading{.spellings = listed.empty() ? info.labels : listed};
    const bool isNumbered = listed.empty() && parseNumber(info.examples.front().label);
    for (std::size_t output = 0; isNumbered && output < info.labels.size(); ++output)
        reading.spellings[output] = std::to_string(output);
    for (const auto& example : info.examples) {
        const auto found = outputs.find(keyOf(example.label));
        if (found == outputs.end())
            return readArbitrarily(info, labelsOfWholeFile, complaintAbout(example, info));
        reading.outputs.push_back(found->second);
    }
    const auto stray =
        std::ranges::find_if(labelsOfWholeFile, [&](const auto& label) { return !outputs.contains(keyOf(label)); });
    if (stray != labelsOfWholeFile.end()) {
        info.notes.push_back(concat("Past the limit, the file has the label '", excerpt(*stray),
                                    "', which is none of the model's. ",
                                    "The labels within the limit may be misread too; list them (--labels)."));
        reading.spellings.clear();
    }
    warnOfMissingClasses(info, reading, outputs, labelsOfWholeFile);
    if (isNumbered && areNameless(info.labels))
        info.notes.emplace_back("The model does not name its labels, so the data's numbers are taken as its outputs, "
                                "in order. If another order fits better, you will be told.");
    return reading;
}

LabelOffer bestLabels(const LabelReading& reading, const std::vector<const Outcome*>& outcomes) {
    return offerOf(bestMapping(reading.spellings.size(), outcomes), reading, outcomes);
}

std::string describe(const LabelOffer& offer) {
    const auto list = join(offer.labels, ",");
    const bool needsQuotes = list.find_first_of(" \t\"$&*;<>?|()#`\\'") != std::string::npos;
    return concat("--labels ", needsQuotes ? "'" + replaceAll(list, "'", "'\\''") + "'" : list,
                  " fits best: ", percent(offer.accuracy), " right on ", offer.examples, " examples.");
}

void reviewLabels(const LabelReading& reading, const std::vector<const Outcome*>& outcomes, bool areAll,
                  Evaluation& evaluation) {
    const auto labels = reading.spellings.size();
    if (labels == 0)
        return;
    LabelCounts counts;
    for (const auto* outcome : outcomes)
        counts += outcome->labels;
    const double accuracy = accuracyScore(counts);
    const double chance = std::max(100.0 / static_cast<double>(labels), chanceAccuracy(counts));
    // A few examples of a running estimate can be at chance by luck.
    const bool isAtChance =
        accuracy <= chance + 1e-9 && std::ssize(outcomes) >= fewestExamplesForInterval && accuracy < 100 && areAll;
    if (labels <= mostLabelsToMap) {
        const auto mapping = bestMapping(labels, outcomes);
        int gained = 0;
        int lost = 0;
        for (const auto* outcome : outcomes) {
            const bool wouldBeRight = mapping[outcome->labels.predicted] == outcome->labels.gold;
            gained += wouldBeRight && outcome->correct == 0 ? 1 : 0;
            lost += !wouldBeRight && outcome->correct > 0 ? 1 : 0;
        }
        // With many labels and few examples some mapping always gains, so the bar rises with the choice of mappings.
        const double mappings = std::lgamma(static_cast<double>(labels) + 1);
        if (gained > lost && (isAtChance || std::log(mcNemar(gained, lost)) + mappings < std::log(2 * significant)))
            evaluation.betterLabels = offerOf(mapping, reading, outcomes);
    }
    if (isAtChance)
        evaluation.labelWarning = concat("The original model is right on ", percent(accuracy),
                                         ", no better than chance (", percent(chance), "). ");
    else if (evaluation.betterLabels)
        evaluation.labelWarning = concat("The original model is right on only ", percent(accuracy), ". ");
    if (evaluation.betterLabels)
        evaluation.labelWarning += "The labels may be in another order; " + describe(*evaluation.betterLabels);
    else if (isAtChance)
        evaluation.labelWarning += "Check the columns, and that the model was trained for this data.";
}

} // namespace headscope
