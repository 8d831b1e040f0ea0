#include "app/gui/open/opendialog.h"

#include "app/gui/controls/pathfield.h"
#include "app/gui/open/datafields.h"
#include "app/gui/open/devicefields.h"
#include "app/gui/open/filedrop.h"
#include "app/gui/open/modelfields.h"
#include "app/gui/open/moreoptions.h"
#include "app/gui/open/taskfields.h"
#include "widgets/fieldrows.h"
#include "widgets/layouts.h"

#include <QLineEdit>
#include <QPushButton>
#include <QScreen>

namespace headscope {

OpenDialog::OpenDialog(const OpenRequest& previous, Previewer& previewer, QWidget* parent)
    : QDialog(parent), m_previous(previous), m_previewer(previewer) {
    setWindowTitle(tr("Open a model and a test set"));
    auto* layout = new QVBoxLayout(this);
    auto* rows = new FieldRows;
    layout->addLayout(rows);
    m_model = new ModelFields(previous, *rows, this);

    m_data = new DataFields(tr("&Test set"), previous.data, *rows, *layout, this);
    m_task = new TaskFields(previous);
    layout->addWidget(m_task);
    m_more = new MoreOptions(previous, *layout, this);
    auto* buttons = buttonsOf(this, QDialogButtonBox::Open | QDialogButtonBox::Cancel);
    layout->addWidget(buttons);

    auto* model = m_model->path();
    auto* open = buttons->button(QDialogButtonBox::Open);
    open->setDefault(true);
    open->setEnabled(!model->text().isEmpty());
    connect(model->edit(), &QLineEdit::textChanged, this, [this, model, open] {
        open->setEnabled(!model->text().isEmpty());
        m_data->forgetLabels();
        askForPreviews();
    });
    connect(model->edit(), &QLineEdit::editingFinished, &previewer, &Previewer::hurry);
    connect(m_data, &DataFields::changed, this, &OpenDialog::askForPreviews);
    connect(m_task, &TaskFields::changed, this, &OpenDialog::askForPreviews);
    connect(m_more, &MoreOptions::changed, this, &OpenDialog::askForPreviews);
    connect(&previewer, &Previewer::devicesFound, m_more->device(), &DeviceFields::offer);
    connect(&previewer, &Previewer::dataChanged, this, &OpenDialog::showPreviews);
    connect(&previewer, &Previewer::modelChanged, this, [this] {
        // The task decides how the data is read.
        showPreviews();
        askForPreviews();
    });
    connect(this, &QDialog::finished, this, [this] {
        // The next dialog may come before this one is deleted, and the two would undo each other's questions.
        m_previewer.disconnect(this);
        // A preview that is still downloading would hold up the opening.
        m_previewer.reset();
    });

    acceptFileDrops(this, [this](const QStringList& paths) { takeFiles(paths); });
    m_data->acceptDrops();
    m_more->acceptDrops();
    resize(QSize(940, 640).boundedTo(screen()->availableSize()));
    showPreviews();
    askForPreviews();
    previewer.askAboutDevices();
    previewer.hurry();
}

void OpenDialog::takeFiles(const QStringList& paths) {
    const auto files = sortDroppedFiles(paths);
    if (!files.model.isEmpty())
        m_model->path()->edit()->setText(files.model);
    if (!files.data.isEmpty())
        m_data->setFiles(files.data, files.references);
    m_previewer.hurry();
}

OpenRequest OpenDialog::request() const {
    auto request = m_previous;
    m_model->fill(request);
    m_data->fill(request.data);

    m_task->fill(request);
    m_more->fill(request);
    return request;
}

void OpenDialog::askForPreviews() {
    auto asked = request();
    // Neither preview depends on these, so choosing them must not start another.
    asked.modelOptions.sourceLanguage.clear();
    asked.modelOptions.targetLanguage.clear();
    asked.data.labels.clear();
    m_previewer.askAboutModel(asked.model, asked.modelOptions);

    // Without a task only the rows are shown, and any task that takes these files gives them.
    const auto& model = m_previewer.model().result;
    const auto anyTask = asked.data.references.empty() ? classification() : translation();
    m_previewer.askAboutData(asked.data, model ? model->task : anyTask);
}

void OpenDialog::showPreviews() {
    const bool hasData = !request().data.path.empty();
    m_model->showPreview(m_previewer.model(), hasData);
    m_task->showFor(m_previewer.model().result ? m_previewer.model().result->task : nullptr);
    if (!hasData)
        m_task->hide();
    m_data->showPreview(m_previewer.model().result, m_previewer.data());
    m_model->suggestPrefix(request().data);
}

} // namespace headscope
