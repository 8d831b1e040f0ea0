#include "app/gui/state/calibrationchoice.h"

#include "app/gui/state/opensets.h"

namespace headscope {

CalibrationChoice::CalibrationChoice(Workbench& workbench) : m_workbench(workbench) {
    for (const auto signal : {&Workbench::opened, &Workbench::secondSetChanged})
        connect(&workbench, signal, this, [this] { setSource(sources().front()); });
    for (const auto signal : {&Workbench::metricChanged, &Workbench::decodingChanged})
        connect(&workbench, signal, this, &CalibrationChoice::changed);
    connect(&workbench, &Workbench::saving, this, [this](Study& study) { study.pruningData = data(); });
    connect(&workbench, &Workbench::restored, this, [this](const Study& study) {
        m_examples = study.pruningData ? study.pruningData->examples : 0;
        for (const auto source : sources())
            m_source = dataOf(source) == study.pruningData ? source : m_source;
        emit changed();
    });
}

std::vector<CalibrationChoice::Source> CalibrationChoice::sources() const {
    const auto& second = m_workbench.secondWorkspace();
    if (!second || overlapOfSets(m_workbench, second).shared == std::ssize(infoOf(second).examples))
        return {Source::SplitFirstSet};
    return {Source::SecondSet, Source::FirstSet, Source::SplitFirstSet};
}

void CalibrationChoice::setSource(Source source) {
    m_source = source;
    emit changed();
}

void CalibrationChoice::setExamples(int examples) {
    m_examples = examples;
    emit changed();
}

PruningData CalibrationChoice::dataOf(Source source) const {
    const auto& first = m_workbench.workspace();
    const auto& second = m_workbench.secondWorkspace();
    if (!second || source == Source::SplitFirstSet)
        return {first, nullptr, m_examples};
    return source == Source::SecondSet ? PruningData{second, first, m_examples}
                                       : PruningData{first, second, m_examples};
}

Metric CalibrationChoice::metric() const {
    const auto chosen = data();
    const auto metrics = infoOf(chosen.reported()).availableMetrics();
    return std::ranges::count(metrics, m_workbench.metric()) > 0 ? m_workbench.metric() : metrics.front();
}

PruningPlan CalibrationChoice::plan() const {
    const auto chosen = data();
    return {chosen.calibration,
            {.calibrationExamples = chosen.examples,
             .metrics = infoOf(chosen.reported()).metricsAlongWith(metric()),
             .decoding = m_workbench.decoding(),
             .evaluation = chosen.evaluation}};
}

bool CalibrationChoice::isOpen(const PruningData& data) const {
    return m_workbench.isOpen(data.calibration) && m_workbench.isOpen(data.reported());
}

} // namespace headscope
