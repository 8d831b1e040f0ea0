#include "engine/prune/datasplit.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/prune/forecast.h"
#include "engine/task/workspace.h"

#include <numeric>
#include <ranges>
#include <utility>

namespace headscope {
namespace {

/// About ten for each input of a base-sized feed-forward projection, and minutes of work on two cores.
constexpr std::int64_t defaultCalibrationTokens = 32'000;
/// Selection takes up to so many examples, or so many times what the budget needs.
constexpr double ampleSelection = 1000;
constexpr double ampleMultiple = 10;
constexpr std::size_t mostHeldOutExamples = 1000;
/// Where they only choose among the checkpoints of a distillation.
constexpr std::size_t mostCheckpointExamples = 300;

/// The positions of a set's shuffle that have not been given out.
class Pool {
public:
    explicit Pool(const Workspace& data) : m_info(data.info()), m_corpus(data.corpus()), m_left(m_corpus.size()) {
        std::iota(m_left.begin(), m_left.end(), 0);
    }

    const std::vector<int>& left() const { return m_left; }
    int repeats() const { return m_repeats; }

    std::vector<int> take(std::size_t count) {
        const auto end = m_left.begin() + static_cast<std::ptrdiff_t>(count);
        std::vector<int> taken(m_left.begin(), end);
        m_left.erase(m_left.begin(), end);
        return taken;
    }

    /// Near repeats go only if there are at least `fewestNear`.
    void dropRepeatsOf(const Workspace& other, std::size_t fewestNear = 1) {
        // Different questions may share their stem, and different conversations their last turn.
        if (m_info.picks() || m_info.task->hasMessages)
            return dropNearRepeatsOf(other, 1);
        dropExactRepeatsOf(other);
        dropNearRepeatsOf(other, fewestNear);
    }

    void dropThoseWithoutTargets() {
        std::erase_if(m_left, [this](int position) { return m_corpus[position].target.empty(); });
    }

    std::size_t countWithin(std::int64_t tokens) const {
        std::size_t count = 0;
        for (; count < m_left.size() && tokens > 0; ++count)
            for (const auto& item : separateItemsOf(m_corpus[m_left[count]]))
                tokens -= std::ssize(item.source->ids);
        return count;
    }

private:
    void dropExactRepeatsOf(const Workspace& other) {
        std::set<TokenIds> sources;
        for (const auto& example : other.corpus())
            sources.insert(example.source.ids);
        // Another prefix or language gives the same text other tokens.
        std::set<std::pair<std::string, std::optional<std::string>>> texts;
        for (const auto& example : other.info().examples)
            texts.emplace(example.text, example.pair);
        m_repeats += static_cast<int>(std::erase_if(m_left, [&](int position) {
            const auto& example = m_info.examples[m_corpus[position].index];
            return sources.contains(m_corpus[position].source.ids) || texts.contains({example.text, example.pair});
        }));
    }

    /// Texts that differ from the other set's only in case or space, if there are at least `fewest`.
    void dropNearRepeatsOf(const Workspace& other, std::size_t fewest) {
        const auto overlap = overlapOf(m_info, textsOf(other.info()));
        const auto isNear = [&](int position) -> bool { return overlap.isShared[m_corpus[position].index]; };
        if (std::cmp_greater_equal(std::ranges::count_if(m_left, isNear), fewest))
            m_repeats += static_cast<int>(std::erase_if(m_left, isNear));
    }

    const WorkspaceInfo& m_info;
    const std::vector<EncodedExample>& m_corpus;
    std::vector<int> m_left;
    int m_repeats = 0;
};

std::string nameOf(const Workspace& data) {
    return data.info().request.data.path.filename().string();
}

int sizeOf(const std::shared_ptr<Workspace>& data) {
    return data ? static_cast<int>(data->corpus().size()) : 0;
}

std::string describe(const DataSplit& split, const Workspace& data, int repeats, const char* use) {
    const auto source = split.isOneFile ? "" : " of " + nameOf(data);
    std::vector<std::string> parts;
    if (split.calibration > 0)
        parts.push_back(concat(split.calibration, " examples", source, ' ', use));
    if (split.selection > 0)
        parts.push_back(concat(split.selection, " examples", source, " decide where to stop"));
    parts.push_back(concat(split.reporting, " examples", split.isOneFile ? "" : " of " + nameOf(*split.reportingSet),
                           " give the figures"));
    auto text = concat(split.isOneFile ? nameOf(data) + " is split at random: " : "", join(parts, "; "), ".");
    if (repeats > 0)
        text += concat(" Repeated texts (", repeats, ") are left out of ", nameOf(data), ".");
    return text;
}

void requireSameModel(const Workspace& measured, const Workspace& data) {
    measured.requireData();
    if (!measured.model()->output.weight.isSameAs(data.model()->output.weight))
        throw InputError("The set to measure on belongs to another model than the calibration set.");
}

/// A bound narrows only with the root of its examples, while a refit gains little from more text. So two thirds of
/// scarce examples select, and what would not calibrate anyway.
std::size_t selectionSize(const Workspace& data, const PruneRequest& request, std::size_t left,
                          std::size_t calibrating) {
    if (request.selectionExamples)
        return std::min<std::size_t>(*request.selectionExamples, left);
    if (!request.maxDrop)
        return std::min((left + 9) / 10, mostCheckpointExamples);
    const std::size_t third = (left + 2) / 3;
    const auto calibration = request.calibrationExamples > 0
                                 ? std::min<std::size_t>(request.calibrationExamples, left - left / 3)
                                 : std::min(third, calibrating);
    const double ample = std::max(ampleSelection, ampleMultiple * examplesNeeded(data, budgetOf(data, request)));
    return static_cast<std::size_t>(std::min(ample, static_cast<double>(left - calibration)));
}

} // namespace

int expectedSelection(const Workspace& data, const PruneRequest& request) {
    Pool pool(data);
    if (!request.evaluation || request.evaluation.get() == &data)
        pool.take(pool.left().size() / 2);
    return static_cast<int>(
        selectionSize(data, request, pool.left().size(), pool.countWithin(defaultCalibrationTokens)));
}

TextSet textsUsed(const Workspace& data, const Workspace* measured, int reporting) {
    if (measured && measured != &data)
        return textsOutside(data.info(), measured->info());
    std::vector<int> spared;
    for (const auto& example : data.corpus() | std::views::take(reporting))
        spared.push_back(example.index);
    return textsOutside(data.info(), spared);
}

SplitSets splitData(const std::shared_ptr<Workspace>& data, const PruneRequest& request) {
    data->requireData();
    Pool pool(*data);
    const auto part = [&](std::size_t count, const char* purpose) {
        if (count == 0)
            throw InputError(data->info().request.data.path.string(), " leaves no example ", purpose,
                             pool.repeats() > 0
                                 ? concat(", as ", pool.repeats(), " of its examples repeat those that are measured")
                                 : "",
                             ". Calibration, selection and reporting never share one. Give more data, or a separate "
                             "set to measure on.");
        return std::make_shared<Workspace>(*data, data->model(), pool.take(count), data->budget().pace());
    };

    SplitSets sets;
    auto& summary = sets.summary;
    summary.isOneFile = !request.evaluation || request.evaluation == data;
    summary.reportingSet = summary.isOneFile ? part(pool.left().size() / 2, "to measure on") : request.evaluation;
    requireSameModel(*summary.reportingSet, *data);
    pool.dropRepeatsOf(*summary.reportingSet);
    if (data->info().task->predictsOwnText())
        pool.dropThoseWithoutTargets();
    if (request.maxDrop || request.distil.isWanted() || request.selectionExamples.value_or(0) > 0) {
        sets.selection =
            part(selectionSize(*data, request, pool.left().size(), pool.countWithin(defaultCalibrationTokens)),
                 "to decide where to stop");
        pool.dropRepeatsOf(*sets.selection);
    }
    sets.training = pool.left();
    // The random control reads none.
    if (request.method != PruneMethod::Random)
        sets.calibration = part(request.calibrationExamples > 0
                                    ? std::min<std::size_t>(request.calibrationExamples, pool.left().size())
                                    : pool.countWithin(defaultCalibrationTokens),
                                "to calibrate on");

    summary.calibration = sizeOf(sets.calibration);
    summary.selection = sizeOf(sets.selection);
    summary.reporting = sizeOf(summary.reportingSet);
    summary.description = describe(summary, *data, pool.repeats(), "calibrate");
    if (request.distil.isWanted())
        summary.description +=
            concat(" Distillation reads ", sets.training.size(), ", those that calibrate among them.");
    return sets;
}

std::shared_ptr<Workspace> calibrationFrom(const Workspace& data, const std::vector<int>& positions) {
    auto end = positions.begin();
    for (auto tokens = defaultCalibrationTokens; end != positions.end() && tokens > 0; ++end)
        tokens -= data.corpus()[*end].source.size();
    return std::make_shared<Workspace>(data, data.model(), std::vector(positions.begin(), end), data.budget().pace());
}

TrainingSplit splitForTraining(const Workspace& data, const std::shared_ptr<Workspace>& heldOut, int examples) {
    data.requireData();
    const auto name = data.info().request.data.path.string();
    if (const auto* task = data.info().task; task->makesNumbers())
        throw InputError("Training needs a model that predicts labels or tokens, and this is ", task->modelName,
                         ". Prune it with refit, which needs no training.");
    if (!data.info().hasAnswers)
        throw InputError(name, " has no labels or references to train on. Give data that has them.");
    Pool pool(data);
    DataSplit summary{.isOneFile = !heldOut || heldOut.get() == &data, .reportingSet = heldOut};
    const auto size = pool.left().size();
    const auto count = examples > 0 ? std::min<std::size_t>(examples, size)
                                    : std::clamp<std::size_t>(size / 10, 1, mostHeldOutExamples);
    if (summary.isOneFile)
        summary.reportingSet = std::make_shared<Workspace>(data, data.model(), pool.take(count), data.budget().pace());
    requireSameModel(*summary.reportingSet, data);
    // Of near repeats, only a copy in another form: a run's folder resumes on exactly the examples that it began with.
    pool.dropRepeatsOf(*summary.reportingSet, (summary.reportingSet->corpus().size() + 1) / 2);
    pool.dropThoseWithoutTargets();
    if (pool.left().empty())
        throw InputError(name, " leaves no example to train on besides those that are measured. Give more data, or ",
                         "another set to measure on.");
    summary.calibration = static_cast<int>(pool.left().size());
    summary.reporting = sizeOf(summary.reportingSet);
    summary.description = describe(summary, data, pool.repeats(), "train");
    return {pool.left(), summary};
}

} // namespace headscope
