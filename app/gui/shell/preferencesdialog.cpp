#include "app/gui/shell/preferencesdialog.h"

#include "app/gui/open/devicefields.h"
#include "app/gui/state/previewer.h"
#include "widgets/fieldrows.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QComboBox>
#include <QLabel>
#include <QSpinBox>

namespace headscope {

PreferencesDialog::PreferencesDialog(const Preferences& start, Previewer& previewer, QWidget* parent)
    : QDialog(parent), m_theme(new QComboBox),
      m_device(new DeviceFields({.device = start.device, .cacheBytes = start.cacheBytes})), m_threads(new QSpinBox) {
    setWindowTitle(tr("Preferences"));
    m_theme->setObjectName("theme");
    // In the order of Theme.
    m_theme->addItems({tr("As the system"), tr("Light"), tr("Dark")});
    m_theme->setCurrentIndex(static_cast<int>(start.theme));
    m_device->hidePrecision();
    m_threads->setObjectName("threads");
    m_threads->setRange(0, 1024);
    m_threads->setSpecialValueText(tr("One for each core"));
    m_threads->setValue(start.threads);

    auto* rows = new FieldRows;
    rows->addRow(tr("&Theme"), m_theme);
    rows->addRow(tr("&Device"), m_device);
    rows->addRow(tr("CPU th&reads"), m_threads);
    auto* buttons = buttonsOf(this, QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(rows);
    layout->addWidget(plainLabel(
        tr("The device and the cache apply to what is opened next, and the threads after a restart."), Tone::Muted));
    layout->addWidget(buttons);
    connect(&previewer, &Previewer::devicesFound, m_device, &DeviceFields::offer);
    previewer.askAboutDevices();
}

Preferences PreferencesDialog::preferences() const {
    OpenRequest chosen;
    m_device->fill(chosen);
    return {static_cast<Theme>(m_theme->currentIndex()), chosen.device, m_threads->value(), chosen.cacheBytes};
}

} // namespace headscope
