#include "app/cli/arguments.h"

#include "engine/api/textfiles.h"

namespace headscope::cli {

void Arguments::checkAgreement() const {
    for (const auto& [option, values] : given)
        if (option.starts_with("--eval-") && second.data.path.empty())
            throw InputError(option, " describes a second test set. Name it (--eval-data).");
    if (reference.path.empty() && !reference.references.empty())
        throw InputError("--reference-ref belongs to a reference set. Name it (--reference-data).");
    if (!reference.path.empty() && !needsReference(ablation.kind))
        throw InputError("Only --ablation mean and resample draw on --reference-data.");
}

void Arguments::checkOutputs(std::vector<std::filesystem::path> otherInputs) const {
    otherInputs.insert(otherInputs.end(), inputFiles.begin(), inputFiles.end());
    for (const auto& [option, file] : outputFiles)
        for (const auto& [other, otherFile] : outputFiles)
            if (option < other && isSameFile(file, otherFile))
                throw InputError(option, " and ", other, " name the same file. Give each its own.");
    for (const auto& [option, file] : outputFiles) {
        requireOutputPath(file, otherInputs);
        // These two are added to.
        if (file != study && file != resume)
            requireReplaceable(file);
    }
}

void Arguments::allowOnly(const std::set<std::string>& options, std::string_view reason) const {
    for (const auto& [option, values] : given)
        if (!options.contains(option) && option != "--json" && option != "--threads")
            throw InputError(reason, ", so ", option, " would have no effect. Leave it out.");
}

bool isSameFile(const std::filesystem::path& first, const std::filesystem::path& second) {
    const auto resolved = [](const auto& path) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    };
    return !first.empty() && !second.empty() && resolved(first) == resolved(second);
}

} // namespace headscope::cli
