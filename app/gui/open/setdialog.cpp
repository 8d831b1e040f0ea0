#include "app/gui/open/setdialog.h"

#include "app/gui/open/datafields.h"
#include "app/gui/open/filedrop.h"
#include "app/gui/open/parallelfiles.h"
#include "app/gui/state/paths.h"
#include "engine/core/wording.h"
#include "widgets/fieldrows.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QScreen>
#include <QSpinBox>

namespace headscope {

SetDialog::SetDialog(const WorkspaceInfo& info, const DataRequest& previous, Previewer& previewer, QWidget* parent)
    : QDialog(parent), m_model{info.family, modelTaskOf(info.task), info.labels}, m_first(info.request.data),
      m_previewer(previewer),
      m_prefix(editableBox("prefix", toQString(previous.prefix), tr("Put before each text, exactly as given"))),
      m_sourceLanguage(editableBox("sourceLanguage", toQString(previous.sourceLanguage), tr("As the first set's"))),
      m_targetLanguage(editableBox("targetLanguage", toQString(previous.targetLanguage), tr("As the first set's"))),
      m_limit(new QSpinBox) {
    setWindowTitle(info.examples.empty() ? tr("Add a test set") : tr("Add training data, or another second set"));
    m_limit->setObjectName("limit");
    m_limit->setRange(0, std::numeric_limits<int>::max());
    m_limit->setSpecialValueText(tr("All"));
    m_limit->setValue(previous.data.limit);
    auto* layout = new QVBoxLayout(this);
    auto* rows = new FieldRows;
    layout->addLayout(rows);
    m_data = new DataFields(info.examples.empty() ? tr("&Test set") : tr("Da&ta"), previous.data, *rows, *layout, this);
    if (!info.examples.empty())
        layout->insertWidget(
            0, asParagraph(plainLabel(
                   tr("Training data, say, to guide the cuts or to check a mask. Quality is still measured on %1.")
                       .arg(toQString(dataName(info))))));
    rows->addRow(tr("&Prefix"), m_prefix);
    rows->setRowVisible(m_prefix, info.task->hasReferences || !previous.prefix.empty());
    rows->addRow(tr("&Source language"), m_sourceLanguage);
    rows->addRow(tr("Tar&get language"), m_targetLanguage);
    for (auto* box : {m_sourceLanguage, m_targetLanguage})
        rows->setRowVisible(box, false);
    connect(&previewer, &Previewer::modelChanged, this, [this, rows] {
        const auto& model = m_previewer.model().result;
        if (!model)
            return;
        setChoices(m_prefix, toQStrings(model->prefixes));
        for (auto* box : {m_sourceLanguage, m_targetLanguage}) {
            setChoices(box, toQStrings(model->languages));
            rows->setRowVisible(box, !model->languages.empty());
        }
    });
    rows->addRow(tr("&First examples"), m_limit);

    auto* buttons = buttonsOf(this, QDialogButtonBox::Open | QDialogButtonBox::Cancel);
    layout->addWidget(buttons);
    auto* open = buttons->button(QDialogButtonBox::Open);
    open->setDefault(true);
    open->setEnabled(!previous.data.path.empty());
    connect(m_data, &DataFields::changed, this, [this, open] {
        open->setEnabled(!request().data.path.empty());
        askForPreview();
    });
    connect(m_limit, &QSpinBox::valueChanged, this, &SetDialog::askForPreview);
    connect(&previewer, &Previewer::dataChanged, this, &SetDialog::showPreview);
    connect(this, &QDialog::finished, this, [this] {
        m_previewer.disconnect(this);
        m_previewer.reset();
    });
    acceptFileDrops(this, [this](const QStringList& paths) {
        if (const auto files = sortDroppedFiles(paths); !files.data.isEmpty())
            m_data->setFiles(files.data, files.references);
    });
    m_data->acceptDrops();

    resize(QSize(900, 540).boundedTo(screen()->availableSize()));
    // By its folder, which needs no word with the Hub.
    if (const auto& options = info.request.modelOptions; info.task->hasReferences)
        previewer.askAboutModel(info.folder.string(), {.tokenizer = options.tokenizer, .base = options.base});
    showPreview();
    askForPreview();
    previewer.hurry();
}

DataRequest SetDialog::request() const {
    DataRequest request{.prefix = m_prefix->currentText().toStdString(),
                        .sourceLanguage = m_sourceLanguage->currentText().trimmed().toStdString(),
                        .targetLanguage = m_targetLanguage->currentText().trimmed().toStdString()};
    m_data->fill(request.data);
    request.data.inheritTaskOf(m_first);
    request.data.limit = m_limit->value();
    return request;
}

void SetDialog::askForPreview() {
    auto data = request().data;
    // The preview does not depend on them, so choosing them must not start another.
    data.labels.clear();
    m_previewer.askAboutData(data, m_model.task);
}

void SetDialog::showPreview() {
    const auto& preview = m_previewer.data();
    m_data->showPreview(m_model, preview);
    if (const auto& model = m_previewer.model().result;
        model && m_prefix->currentText().isEmpty() && !m_prefix->hasFocus())
        if (const auto data = request().data; !data.references.empty())
            m_prefix->setEditText(
                prefixFor(fromPath(data.path), fromPath(data.references.front()), toQStrings(model->prefixes)));
    // What the fields say without a file is meant for the first test set.
    findChild<QLabel*>("dataStatus")->setVisible(!request().data.path.empty());
}

} // namespace headscope
