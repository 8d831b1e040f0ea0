#include "app/gui/pages/prune/speedcontrols.h"

#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>

namespace headscope {
namespace {

QDoubleSpinBox* decimalBox(const char* name, const QString& description, double lowest, double highest, double step) {
    auto* box = new QDoubleSpinBox;
    box->setObjectName(name);
    box->setAccessibleName(description);
    box->setToolTip(description);
    box->setLocale(QLocale::c());
    box->setRange(lowest, highest);
    box->setSingleStep(step);
    return box;
}

} // namespace

SpeedControls::SpeedControls(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk),
      m_speedUp(
          decimalBox("pruneSpeedUp", tr("The speed-up, as timed on the batch beside Measure latency"), 1.05, 99, 0.25)),
      m_hasDrop(new QCheckBox(tr("Within a budget"))), m_shapes(compactBox("pruneShapes", tr("The shapes to keep to"))),
      m_minutes(decimalBox("pruneMinutes", tr("Minutes of training towards the original model, after the last step"), 0,
                           9999, 5)) {
    m_speedUp->setValue(2);
    m_speedUp->setSuffix(tr(" times as fast"));
    m_hasDrop->setObjectName("pruneHasDrop");
    m_hasDrop->setToolTip(tr("Stops short of the speed where more would be lost, and gives a verdict"));
    m_shapes->addItems({tr("Any shape"), tr("Stock shapes"), tr("Shapes for GGUF")});
    m_minutes->setPrefix(tr("Distil for "));
    m_minutes->setSuffix(tr(" min"));
    m_minutes->setSpecialValueText(tr("No distillation"));

    auto* row = rowIn(this);
    row->addWidget(m_speedUp);
    row->addWidget(m_hasDrop);
    row->addWidget(plainLabel(tr("May go:"), Tone::Muted));
    for (const auto part : prunedParts) {
        auto* check = m_parts[part] = new QCheckBox(toQString(prunedPartName(part)));
        check->setObjectName(check->text() + "MayGo");
        check->setChecked(true);
        row->addWidget(check);
        connect(check, &QCheckBox::toggled, this, &SpeedControls::changed);
    }
    row->addWidget(m_shapes);
    row->addWidget(m_minutes);
    row->addStretch();
    connect(m_hasDrop, &QCheckBox::toggled, this, &SpeedControls::changed);
    hide();
}

bool SpeedControls::hasDrop() const {
    return m_hasDrop->isChecked();
}

bool SpeedControls::hasParts() const {
    return std::ranges::any_of(m_parts, [](const auto& entry) { return entry.second->isChecked(); });
}

void SpeedControls::fill(PruneRequest& request) const {
    request.speedUp = m_speedUp->value();
    for (const auto& [part, check] : m_parts)
        if (check->isChecked())
            request.parts.insert(part);
    // As a command has it without --parts.
    if (request.parts.size() == prunedParts.size())
        request.parts.clear();
    request.shapes = allShapes.at(m_shapes->currentIndex());
    request.timed = {m_desk.latencies.workload().batchSize, m_desk.latencies.workload().length};
    if (m_minutes->value() > 0)
        request.distil.minutes = m_minutes->value();
}

} // namespace headscope
