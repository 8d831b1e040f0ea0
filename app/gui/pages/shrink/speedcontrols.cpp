#include "app/gui/pages/shrink/speedcontrols.h"

#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>

namespace headscope {

SpeedControls::SpeedControls(QWidget* parent)
    : QWidget(parent),
      m_shapes(compactBox("pruneShapes",
                          tr("Which layer sizes may result: any, or only those that a runtime loads as they are"))),
      m_minutes(new QDoubleSpinBox) {
    m_shapes->addItems(
        {tr("Layers of any shape"), tr("Shapes for plain Transformers"), tr("Shapes for llama.cpp (GGUF)")});
    m_shapes->setMaximumWidth(QWIDGETSIZE_MAX);
    m_minutes->setObjectName("pruneMinutes");
    m_minutes->setAccessibleName(tr("Minutes of distillation"));
    m_minutes->setToolTip(tr("Distillation: trains the result towards the original model, after the last step"));
    m_minutes->setLocale(QLocale::c());
    m_minutes->setRange(0, 9999);
    m_minutes->setSingleStep(5);
    m_minutes->setPrefix(tr("Then train for "));
    m_minutes->setSuffix(tr(" min"));
    m_minutes->setSpecialValueText(tr("No training afterwards"));
    auto* parts = new QHBoxLayout;
    parts->setSpacing(spacing::tight);
    parts->addWidget(plainLabel(tr("Cut"), Tone::Muted));
    for (const auto part : prunedParts) {
        auto* check = m_parts[part] = new QCheckBox(toQString(prunedPartName(part)));
        check->setObjectName(check->text() + "MayGo");
        check->setChecked(true);
        parts->addWidget(check);
        connect(check, &QCheckBox::toggled, this, &SpeedControls::changed);
    }
    m_parts[PrunedPart::Units]->setToolTip(tr("The units of the feed-forward layers"));
    auto* layout = columnIn(this);
    layout->addLayout(parts);
    layout->addWidget(m_shapes);
    layout->addWidget(m_minutes);
    connect(m_shapes, &QComboBox::activated, this, &SpeedControls::changed);
    connect(m_minutes, &QDoubleSpinBox::valueChanged, this, &SpeedControls::changed);
}

bool SpeedControls::hasParts() const {
    return std::ranges::any_of(m_parts, [](const auto& entry) { return entry.second->isChecked(); });
}

void SpeedControls::fill(PruneRequest& request) const {
    for (const auto& [part, check] : m_parts)
        if (check->isChecked())
            request.parts.insert(part);
    // As a command has it without --parts.
    if (request.parts.size() == prunedParts.size())
        request.parts.clear();
    request.shapes = allShapes.at(m_shapes->currentIndex());
    if (m_minutes->value() > 0)
        request.distil.minutes = m_minutes->value();
}

void SpeedControls::showOptionsOf(const PruneRequest& request) {
    for (const auto& [part, check] : m_parts)
        check->setChecked(request.mayRemove(part));
    m_shapes->setCurrentIndex(static_cast<int>(std::ranges::find(allShapes, request.shapes) - allShapes.begin()));
    m_minutes->setValue(request.distil.minutes.value_or(0));
}

} // namespace headscope
