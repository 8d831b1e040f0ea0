#include "app/gui/opendialog.h"

#include "app/gui/pathfield.h"
#include "app/gui/paths.h"
#include "engine/core/strings.h"
#include "widgets/look.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>

namespace headscope {
namespace {

QLineEdit* optionalField(const char* name, const std::string& text, const QString& placeholder) {
    auto* edit = new QLineEdit(toQString(text));
    edit->setObjectName(name);
    edit->setPlaceholderText(placeholder);
    return edit;
}

} // namespace

OpenDialog::OpenDialog(const OpenRequest& previous, QWidget* parent)
    : QDialog(parent), m_previous(previous),
      m_model(new PathField("model", QFileDialog::Directory,
                            tr("A checkpoint folder, or a Hub id such as google-t5/t5-small"))),
      m_data(new PathField("data", QFileDialog::ExistingFile, tr("TSV with a header, or one source sentence a line"))),
      m_reference(
          new PathField("reference", QFileDialog::ExistingFile, tr("For plain text: its translations, line by line"))),
      m_prefix(optionalField("prefix", previous.prefix, tr("For T5, such as \"translate English to German: \""))),
      m_textColumn(
          optionalField("textColumn", previous.data.textColumn, tr("Found by name; or give a name or number"))),
      m_pairColumn(optionalField("pairColumn", previous.data.pairColumn, tr("For classifiers of two texts"))),
      m_labelColumn(optionalField("labelColumn", previous.data.labelColumn, tr("Labels, or reference translations"))),
      m_labels(optionalField("labels", join(previous.data.labels, ","),
                             tr("The data's label for each model output: a,b,c"))),
      m_limit(new QSpinBox) {
    setWindowTitle(tr("Open a model and a test set"));
    setMinimumWidth(660);
    m_model->edit()->setText(toQString(previous.model));
    m_data->edit()->setText(fromPath(previous.data.path));
    if (!previous.data.references.empty())
        m_reference->edit()->setText(fromPath(previous.data.references.front()));
    m_limit->setRange(0, std::numeric_limits<int>::max());
    m_limit->setSpecialValueText(tr("All"));
    m_limit->setValue(previous.data.limit);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Open | QDialogButtonBox::Cancel);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    const auto requireModel = [this, buttons] {
        buttons->button(QDialogButtonBox::Open)->setEnabled(!m_model->text().isEmpty());
    };
    connect(m_model->edit(), &QLineEdit::textChanged, this, requireModel);
    requireModel();

    auto* form = new QFormLayout(this);
    form->addRow(tr("&Model"), m_model);
    form->addRow(tr("&Test set"), m_data);
    form->addRow(tr("&References"), m_reference);
    form->addRow(tr("&Prefix"), m_prefix);
    form->addRow(tr("&First examples"), m_limit);
    auto* heading = headingLabel(tr("Only for tables with unusual names"));
    heading->setContentsMargins(0, 10, 0, 0);
    form->addRow(heading);
    form->addRow(tr("Te&xt column"), m_textColumn);
    form->addRow(tr("P&air column"), m_pairColumn);
    form->addRow(tr("&Label column"), m_labelColumn);
    form->addRow(tr("Label or&der"), m_labels);
    form->addRow(buttons);
}

OpenRequest OpenDialog::request() const {
    const auto trimmedText = [](const QLineEdit* edit) { return edit->text().trimmed().toStdString(); };
    auto request = m_previous;
    request.model = toPath(m_model->text());
    request.prefix = m_prefix->text().toStdString();
    auto& data = request.data;
    data.path = toPath(m_data->text());
    // Further references, which only the command line can name, stay as long as the first does.
    if (m_reference->text().isEmpty())
        data.references.clear();
    else if (data.references.empty() || data.references.front() != toPath(m_reference->text()))
        data.references = {toPath(m_reference->text())};
    data.textColumn = trimmedText(m_textColumn);
    data.pairColumn = trimmedText(m_pairColumn);
    data.labelColumn = trimmedText(m_labelColumn);
    data.labels.clear();
    for (const auto& label : m_labels->text().trimmed().split(',', Qt::SkipEmptyParts))
        data.labels.push_back(label.trimmed().toStdString());
    data.limit = m_limit->value();
    return request;
}

} // namespace headscope
