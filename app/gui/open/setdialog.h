#pragma once

#include "app/gui/state/previewer.h"

#include <QDialog>

class QComboBox;
class QSpinBox;

namespace headscope {

class DataFields;

/// Asks for a first or a second set for the open model, and shows how the engine would read it.
class SetDialog : public QDialog {
    Q_OBJECT

public:
    SetDialog(const WorkspaceInfo& info, const DataRequest& previous, Previewer& previewer, QWidget* parent = nullptr);
    DataRequest request() const;

private:
    void askForPreview();
    void showPreview();

    ModelPreview m_model;
    DataOptions m_first;
    Previewer& m_previewer;
    QComboBox* m_prefix;
    QComboBox* m_sourceLanguage;
    QComboBox* m_targetLanguage;
    QSpinBox* m_limit;
    DataFields* m_data = nullptr;
};

} // namespace headscope
