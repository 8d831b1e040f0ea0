#include "app/gui/export/reportdialog.h"

#include "app/gui/controls/pathfield.h"
#include "app/gui/state/desk.h"
#include "app/gui/state/paths.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"
#include "widgets/fieldrows.h"
#include "widgets/inputguard.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace headscope {

ReportDialog::ReportDialog(Desk& desk, QWidget* window)
    : QDialog(window), m_desk(desk), m_format(new QComboBox),
      m_folder(new PathField("reportFolder", QFileDialog::Directory, {})), m_name(new QLineEdit),
      m_problem(asParagraph(plainLabel())) {
    setWindowTitle(tr("Save a report"));
    setAttribute(Qt::WA_DeleteOnClose);
    auto* sections = new QGridLayout;
    for (const auto& heading : toQStrings(desk.reports.sections())) {
        auto* box = m_sections.emplace_back(new QCheckBox(heading));
        box->setObjectName("section " + heading);
        box->setChecked(true);
        sections->addWidget(box, sections->count() / 3, sections->count() % 3);
    }
    m_format->setObjectName("reportFormat");
    m_format->addItem(tr("Web page, with all numbers (HTML)"), "html");
    m_format->addItem(tr("PDF"), "pdf");
    const QFileInfo suggested(desk.keeper.suggestedPath("html"));
    m_folder->edit()->setText(suggested.path());
    m_name->setObjectName("reportName");
    m_name->setText(suggested.completeBaseName());
    m_problem->setObjectName("reportProblem");
    m_problem->setMinimumHeight(2 * fontMetrics().lineSpacing());
    auto* rows = new FieldRows;
    rows->addRow(tr("&Format"), m_format);
    rows->addRow(tr("Save &in"), m_folder);
    rows->addRow(tr("&Name"), m_name);
    auto* buttons = buttonsOf(this, QDialogButtonBox::Save | QDialogButtonBox::Cancel);
    m_save = buttons->button(QDialogButtonBox::Save);
    m_save->setObjectName("saveReport");
    m_save->setDefault(true);

    auto* layout = new QVBoxLayout(this);
    layout->addWidget(plainLabel(tr("It opens with the verdict: quality, speed and size. Then come:")));
    layout->addLayout(sections);
    layout->addSpacing(spacing::usual);
    layout->addLayout(rows);
    layout->addWidget(m_problem);
    layout->addWidget(buttons);
    setMinimumWidth(fontMetrics().averageCharWidth() * 90);
    connect(m_format, &QComboBox::currentIndexChanged, this, &ReportDialog::showTarget);
    for (const auto* edit : {m_folder->edit(), m_name})
        connect(edit, &QLineEdit::textChanged, this, &ReportDialog::showTarget);
    connect(&desk.document, &Document::opened, this, &QDialog::reject);
    m_name->setFocus();
    showTarget();
}

QString ReportDialog::path() const {
    const auto name = m_name->text().trimmed();
    const auto suffix = '.' + m_format->currentData().toString();
    return fromPath(toPath(m_folder->text()) /
                    toPath(name.endsWith(suffix, Qt::CaseInsensitive) ? name : name + suffix));
}

void ReportDialog::showTarget() {
    const bool exists = QFileInfo::exists(path());
    m_problem->setText(exists ? tr("%1 exists already.").arg(QFileInfo(path()).fileName()) : QString());
    setTone(m_problem, Tone::Caution);
    m_save->setText(exists ? tr("Replace") : tr("Save"));
    m_save->setEnabled(!m_name->text().trimmed().isEmpty());
}

void ReportDialog::accept() {
    try {
        requireNoInput(parentWidget(), path());
        requireReplaceable(toPath(path()));
    } catch (const InputError& error) {
        m_problem->setText(error.what());
        return setTone(m_problem, Tone::Bad);
    }
    std::set<std::string> leftOut;
    for (const auto* box : m_sections)
        if (!box->isChecked())
            leftOut.insert(box->text().toStdString());
    m_desk.reports.write(path(), leftOut);
    QDialog::accept();
}

} // namespace headscope
