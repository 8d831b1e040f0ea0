#include "app/gui/state/secondset.h"

#include "app/gui/state/paths.h"

namespace headscope {

SecondSet::SecondSet(Workbench& workbench) : m_workbench(workbench), m_confirming(workbench.addChannel()) {
    connect(&m_opening, &RequestChannel::failed, this, [this](const Ending& ending) {
        if (ending.labelOffer)
            emit labelsRefused(QString::fromStdString(ending.message), *ending.labelOffer);
        else
            emit m_workbench.failed(QString::fromStdString(ending.message));
    });
    connect(&m_confirming, &RequestChannel::runningChanged, this, &SecondSet::confirmationChanged);
    for (const auto outdating : {&Workbench::maskChanged, &Workbench::metricChanged, &Workbench::decodingChanged})
        connect(&workbench, outdating, this, [this] {
            m_confirming.cancel();
            recallStored();
            emit confirmationChanged();
        });
    connect(&workbench, &Workbench::saving, this, [this](Study& study) {
        if (const auto* confirmed = confirmation())
            study.results.evaluations.push_back({m_workspace, study.decoding, *confirmed});
    });
}

void SecondSet::recallStored() {
    for (const auto& [set, decoding, evaluation] : m_workbench.stored().evaluations)
        if (set == m_workspace && decoding == m_workbench.decoding() && evaluation.isComplete() &&
            evaluation.mask.computesSameAs(m_workbench.mask()) && evaluation.estimates.front().metric == metric())
            m_confirmation = evaluation;
}

void SecondSet::open(const DataRequest& request) {
    m_lastRequest = request;
    m_opening.start<WorkspaceHandle>(
        "Opening " + request.data.path.filename().string(),
        [&](auto listener) {
            return m_workbench.session().openData(m_workbench.workspace(), request, std::move(listener));
        },
        [this](WorkspaceHandle workspace) {
            adopt(std::move(workspace));
            emit opened();
        });
}

void SecondSet::close() {
    m_opening.cancel();
    adopt(nullptr);
}

void SecondSet::adopt(WorkspaceHandle workspace) {
    m_confirming.cancel();
    const bool wasCalibration = m_isCalibration;
    // Views read the old workspace until they have been told of the new one.
    const auto previous = std::exchange(m_workspace, std::move(workspace));
    m_isCalibration = m_isCalibration && m_workspace;
    m_confirmation.reset();
    m_hasDoubtedLabels = false;
    if (wasCalibration)
        emit calibrationChanged();
    emit m_workbench.secondSetChanged();
    emit m_workbench.computed();
}

void SecondSet::replace(WorkspaceHandle workspace) {
    m_opening.cancel();
    m_workspace = std::move(workspace);
    m_lastRequest.reset();
    if (m_workspace)
        m_lastRequest = dataRequestOf(m_workspace);
    m_isCalibration = false;
    m_confirmation.reset();
    m_hasDoubtedLabels = false;
}

QString SecondSet::nameOf(const WorkspaceHandle& workspace) const {
    const auto& own = infoOf(workspace).request;
    auto name = fromPath(own.data.path.filename());
    const auto& sibling = workspace == m_workspace ? m_workbench.workspace() : m_workspace;
    if (!sibling || infoOf(sibling).request.data.path.filename() != own.data.path.filename())
        return name;
    const auto& other = infoOf(sibling).request;
    if (const auto folder = own.data.path.parent_path().filename(); folder != other.data.path.parent_path().filename())
        return fromPath(folder / own.data.path.filename());
    if (!own.data.references.empty() && !other.data.references.empty() &&
        own.data.references.front().filename() != other.data.references.front().filename())
        return name + " → " + fromPath(own.data.references.front().filename());
    if (own.prefix != other.prefix)
        return own.prefix.empty() ? tr("%1 without a prefix").arg(name)
                                  : tr("%1 after \"%2\"").arg(name, QString::fromStdString(own.prefix));
    return (workspace == m_workspace ? tr("%1 (second)") : tr("%1 (first)")).arg(name);
}

void SecondSet::setCalibration(bool isCalibration) {
    if (m_workspace && std::exchange(m_isCalibration, isCalibration) != isCalibration)
        emit calibrationChanged();
}

Metric SecondSet::metric() const {
    const auto metrics = infoOf(m_workspace).availableMetrics();
    return std::ranges::count(metrics, m_workbench.metric()) > 0 ? m_workbench.metric() : metrics.front();
}

void SecondSet::confirm() {
    if (!m_workspace)
        return;
    m_confirmation.reset();
    const EvaluationRequest request{m_workbench.mask(), {metric()}, m_workbench.decoding()};
    m_confirming.start<Evaluation>(
        "Evaluating",
        [&](auto listener) { return m_workbench.session().evaluate(m_workspace, request, std::move(listener)); },
        [this](Evaluation evaluation) { takeConfirmation(std::move(evaluation)); });
}

void SecondSet::takeConfirmation(Evaluation evaluation) {
    evaluation.outputs = std::vector<std::string>();
    m_confirmation = std::move(evaluation);
    emit confirmationChanged();
    if (m_confirmation->isComplete() && !m_confirmation->labelWarning.empty() &&
        !std::exchange(m_hasDoubtedLabels, true))
        emit labelsDoubted(*m_confirmation);
}

const Evaluation* SecondSet::confirmation() const {
    const bool isCurrent = m_confirmation && m_confirmation->mask.computesSameAs(m_workbench.mask()) &&
                           m_confirmation->estimates.front().metric == metric() &&
                           m_confirmation->beam == m_workbench.beam();
    return isCurrent ? &*m_confirmation : nullptr;
}

} // namespace headscope
