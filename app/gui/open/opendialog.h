#pragma once

#include "app/gui/state/previewer.h"

#include <QDialog>

namespace headscope {

class DataFields;

class ModelFields;
class MoreOptions;
class TaskFields;

/// Asks for a model and a test set, and shows how the engine would read them. It never waits for those previews.
class OpenDialog : public QDialog {
    Q_OBJECT

public:
    OpenDialog(const OpenRequest& previous, Previewer& previewer, QWidget* parent = nullptr);

    /// Puts a model's folder, a test set and its references, in any order, where they belong.
    void takeFiles(const QStringList& paths);
    OpenRequest request() const;

private:
    void askForPreviews();
    void showPreviews();

    OpenRequest m_previous;
    Previewer& m_previewer;
    ModelFields* m_model = nullptr;
    DataFields* m_data = nullptr;

    TaskFields* m_task = nullptr;
    MoreOptions* m_more = nullptr;
};

} // namespace headscope
