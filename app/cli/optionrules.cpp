#include "app/cli/optionrules.h"

#include "app/cli/messages.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"

#include <algorithm>

namespace headscope::cli {

void checkOptionsAgree(const Arguments& arguments) {
    secondSetRequest(arguments);
    if (arguments.reference.path.empty() && !arguments.reference.references.empty())
        throw InputError("--reference-ref belongs to a reference set. Name it (--reference-data).");
    if (!arguments.reference.path.empty() && !needsReference(arguments.ablation.kind))
        throw InputError("Only --ablation mean and resample draw on --reference-data.");
    if (needsReference(arguments.ablation.kind) && arguments.reference.path.empty() && arguments.open.data.path.empty())
        throw InputError("--ablation ", ablationName(arguments.ablation.kind),
                         " needs a reference set (--reference-data).");
    if (isSameFile(arguments.resume, arguments.csv))
        throw InputError("--resume and --csv name the same file. Give each its own.");
    if (isSameFile(arguments.study, arguments.csv) || isSameFile(arguments.study, arguments.resume))
        throw InputError("--study names the same file as another option. Give each its own.");
    if (!arguments.study.empty() && arguments.open.data.path.empty())
        throw InputError("--study keeps results by their test set. Name one (--data).");
}

void checkSuits(const Arguments& arguments, const WorkspaceInfo& info) {
    const auto name = info.request.data.path.string();
    if (arguments.ablation.kind == AblationKind::Patch && !name.empty() && !info.hasCorruptedPrompts())
        throw InputError(name, " has no corrupted prompts to patch from. Use prompt contrasts with a 'corrupted' ",
                         "column, or another kind of ablation.");
    try {
        slicesFor(arguments, info);
    } catch (const InputError& error) {
        throw InputError(name, ": ", error.what());
    }
}

DataOptions readLike(const DataOptions& first, const DataOptions& own) {
    DataOptions options{.labels = first.labels, .encoding = first.encoding, .ignoresAnswers = first.ignoresAnswers};
    if (own.path.extension() == first.path.extension())
        options = first;
    options.path = own.path;
    options.references = own.references;
    options.limit = own.limit;
    for (const auto column : {&DataOptions::textColumn, &DataOptions::labelColumn})
        if (!(own.*column).empty())
            options.*column = own.*column;
    return options;
}

DataRequest secondSetRequest(const Arguments& arguments) {
    for (const auto& [option, values] : arguments.given)
        if (option.starts_with("--eval-") && arguments.evalData.path.empty())
            throw InputError(option, " describes a second test set. Name it (--eval-data).");
    return {readLike(arguments.open.data, arguments.evalData), arguments.evalPrefix.value_or(arguments.open.prefix),
            arguments.evalSourceLanguage, arguments.evalTargetLanguage};
}

bool isSameFile(const std::filesystem::path& first, const std::filesystem::path& second) {
    const auto resolved = [](const auto& path) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    };
    return !first.empty() && !second.empty() && resolved(first) == resolved(second);
}

void checkOutputFile(const std::filesystem::path& output, const Arguments& arguments, const WorkspaceInfo& info) {
    if (output.empty())
        return;
    requireOutputPath(output, arguments.inputsBeside(info.files));
    requireReplaceable(output);
}

void saveCsv(const Arguments& arguments, const CsvTable& table) {
    if (!arguments.csv.empty() && arguments.ranks->isFirst())
        saveOutput(arguments.csv, toCsv(table));
}

bool isHeldOut(const WorkspaceInfo& second, const WorkspaceInfo& first, const TextSet& reference) {
    const auto overlap = overlapOf(second, textsOf(first) + reference);
    if (!overlap.isHeldOut())
        printWarning(concat(second.request.data.path.filename().string(), " is not held out: ", overlap.shared,
                            " of its ", second.examples.size(), " texts are in --data",
                            reference.isEmpty() ? "." : " or the reference set."));
    return overlap.isHeldOut();
}

int sampleSize(const Arguments& arguments, const WorkspaceInfo& info) {
    const auto all = static_cast<int>(info.examples.size());
    return arguments.sample > 0 ? std::min(arguments.sample, all) : all;
}

std::vector<Slice> slicesFor(const Arguments& arguments, const WorkspaceInfo& info) {
    return arguments.sliceKey.empty() ? std::vector<Slice>() : slicesOf(info, arguments.sliceKey);
}

std::vector<HeadId> chosenHeads(const Arguments& arguments, const HeadLayout& layout, const HeadMask& mask) {
    const auto named = HeadMask::parse(arguments.heads, layout);
    std::vector<HeadId> heads;
    std::ranges::set_difference(named.offHeads(), mask.offHeads(), std::back_inserter(heads));
    if (heads.empty())
        throw InputError("--heads names no head that is on.");
    return heads;
}

} // namespace headscope::cli
