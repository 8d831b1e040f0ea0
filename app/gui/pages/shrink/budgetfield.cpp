#include "app/gui/pages/shrink/budgetfield.h"

#include "app/gui/state/calibration.h"
#include "engine/analyses/prune/curves.h"
#include "widgets/look.h"

#include <QScopedValueRollback>

namespace headscope {
namespace {

/// One point where the metric runs to 100, and about as much to notice in the others.
double usualDrop(Metric metric) {
    if (metricSpan(metric) == 1)
        return 0.01;
    return metric == Metric::Loss || metric == Metric::Kl || metric == Metric::Shift ||
                   metric == Metric::LogitDifference
               ? 0.05
               : 1;
}

} // namespace

BudgetField::BudgetField(Desk& desk, QWidget* parent) : QDoubleSpinBox(parent), m_desk(desk) {
    setObjectName("pruneDrop");
    setAccessibleName(tr("Largest drop"));
    setToolTip(tr("Parts go while examples that are set aside show, with 95% confidence, that no more is lost"));
    setLocale(QLocale::c());
    setDecimals(2);
    setRange(0, 999);
    connect(this, &QDoubleSpinBox::valueChanged, this, [this] { m_isChosen = !m_isSuggesting; });
    connect(&desk.document, &Document::opened, this, [this] { m_isChosen = m_knowsBaseline = false; });
    connect(&desk.document, &Document::pruningDataChanged, this, &BudgetField::followData);
    connect(&desk.impact, &LiveImpact::changed, this, [this] {
        if (!m_knowsBaseline && baseline())
            followData();
    });
}

void BudgetField::choose(double drop) {
    setValue(drop);
    m_isChosen = true;
}

void BudgetField::followData() {
    const auto metric = pruningMetricOf(m_desk.document.study());
    // A number that was meant for one metric means nothing in another.
    if (std::exchange(m_metric, metric) != metric) {
        m_isChosen = false;
        setSuffix((metricSpan(metric) == 100 ? tr(" %1 points") : tr(" in %1")).arg(toQString(metricTitle(metric))));
        setSingleStep(usualDrop(metric) < 1 ? 0.01 : 0.5);
    }
    m_knowsBaseline = baseline().has_value();
    if (m_isChosen || !m_desk.document.hasData())
        return;
    const QScopedValueRollback suggesting(m_isSuggesting, true);
    setValue(suggestion());
}

PruningPlan BudgetField::plan() const {
    auto plan = pruningPlanOf(m_desk.document.study());
    plan.request.maxDrop = value();
    return plan;
}

std::optional<double> BudgetField::baseline() const {
    const auto original = m_desk.impact.evaluation(0);
    const bool isKnown = original && original->isComplete() &&
                         original->estimates.front().metric == pruningMetricOf(m_desk.document.study());
    return isKnown ? std::optional(original->estimates.front().baseline) : std::nullopt;
}

QString BudgetField::forecast() const {
    return toQString(forecastOf(plan(), baseline()));
}

bool BudgetField::isResolvable() const {
    return value() >= finestDropOf(plan(), baseline());
}

/// The usual loss, and room for the noise of its bound, which falls with the root of the number of examples.
double BudgetField::suggestion() const {
    const double usual = usualDrop(pruningMetricOf(m_desk.document.study()));
    const double finest = finestDropOf(plan(), baseline());
    return std::isfinite(finest) ? usual * std::round(std::pow(1 + std::sqrt(finest / usual), 2)) : usual;
}

} // namespace headscope
