#include "app/gui/open/moreoptions.h"

#include "app/gui/controls/pathfield.h"
#include "app/gui/open/devicefields.h"
#include "app/gui/open/filedrop.h"
#include "app/gui/state/paths.h"
#include "widgets/fieldrows.h"
#include "widgets/fold.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>

namespace headscope {
namespace {

QSpinBox* countBox(const char* name, int value, const QString& zero) {
    auto* box = new QSpinBox;
    box->setObjectName(name);
    box->setRange(0, std::numeric_limits<int>::max());
    box->setSpecialValueText(zero);
    box->setValue(value);
    return box;
}

} // namespace

MoreOptions::MoreOptions(const OpenRequest& previous, QBoxLayout& layout, QObject* parent)
    : QObject(parent), m_device(new DeviceFields(previous)),
      m_maxLength(countBox("maxLength", previous.maxLength, tr("The model's limit"))),
      m_limit(countBox("limit", previous.data.limit, tr("All"))),
      m_revision(new QLineEdit(toQString(previous.modelOptions.revision))),
      m_tokenizer(new PathField("tokenizer", QFileDialog::Directory, tr("The model's own; or a folder or a Hub id"))),
      m_base(new PathField("base", QFileDialog::Directory, tr("For an adapter, in place of the one that it names"))) {
    m_revision->setObjectName("revision");
    m_revision->setPlaceholderText(tr("main; or a Hub branch, tag or commit"));
    m_tokenizer->edit()->setText(fromPath(previous.modelOptions.tokenizer));
    m_base->edit()->setText(fromPath(previous.modelOptions.base));
    for (auto* edit : {m_revision, m_tokenizer->edit(), m_base->edit()})
        connect(edit, &QLineEdit::textChanged, this, &MoreOptions::changed);
    connect(m_limit, &QSpinBox::valueChanged, this, &MoreOptions::changed);

    auto* numbers = new QWidget;
    numbers->setFocusProxy(m_maxLength);
    auto* row = rowIn(numbers);
    row->addWidget(m_maxLength);
    for (const auto& [title, field] :
         {std::pair<QString, QWidget*>{tr("First examples"), m_limit}, {tr("Revision"), m_revision}}) {
        field->setAccessibleName(title);
        row->addSpacing(spacing::usual);
        row->addWidget(plainLabel(title));
        row->addWidget(field);
    }

    auto* rows = new FieldRows;
    rows->setContentsMargins({});
    rows->addRow(tr("De&vice"), m_device);
    rows->addRow(tr("Max. &length"), numbers);
    rows->addRow(tr("Tokeni&zer"), m_tokenizer);
    rows->addRow(tr("B&ase model"), m_base);
    auto* folded = new QWidget;
    folded->setLayout(rows);
    auto* fold = new Fold("moreOptions", tr("More &options"), folded);
    layout.addWidget(fold);
    const auto& options = previous.modelOptions;
    fold->setOpen(previous.precision || previous.maxLength > 0 || previous.data.limit > 0 ||
                  !options.revision.empty() || !options.tokenizer.empty() || !options.base.empty());
}

void MoreOptions::acceptDrops() {
    for (auto* field : {m_tokenizer, m_base})
        acceptFileDrops(field, [field](const QStringList& paths) {
            const QFileInfo file(paths.front());
            field->edit()->setText(file.isDir() ? file.filePath() : file.path());
        });
}

void MoreOptions::fill(OpenRequest& request) const {
    m_device->fill(request);
    request.maxLength = m_maxLength->value();
    request.data.limit = m_limit->value();
    request.modelOptions.revision = m_revision->text().trimmed().toStdString();
    request.modelOptions.tokenizer = toPath(m_tokenizer->text());
    request.modelOptions.base = toPath(m_base->text());
}

} // namespace headscope
