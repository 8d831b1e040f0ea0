#pragma once

#include "app/gui/state/settings.h"

#include <QDialog>

class QComboBox;
class QSpinBox;

namespace headscope {

class DeviceFields;
class Previewer;

class PreferencesDialog : public QDialog {
    Q_OBJECT

public:
    PreferencesDialog(const Preferences& start, Previewer& previewer, QWidget* parent);

    Preferences preferences() const;

private:
    QComboBox* m_theme;
    DeviceFields* m_device;
    QSpinBox* m_threads;
};

} // namespace headscope
