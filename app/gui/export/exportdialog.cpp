#include "app/gui/export/exportdialog.h"

#include "app/gui/controls/pathfield.h"
#include "app/gui/controls/pruningtext.h"
#include "app/gui/export/exportformatchoice.h"
#include "app/gui/state/desk.h"
#include "app/gui/state/paths.h"
#include "engine/api/exportchecks.h"
#include "engine/core/wording.h"
#include "engine/export/exporttext.h"
#include "widgets/fieldrows.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QCheckBox>
#include <QFileInfo>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace headscope {
namespace {

bool canHold(const HeadMask& mask) {
    const auto kind = mask.ablation().kind;
    return mask.isEmpty() || (mask.places().empty() && (kind == AblationKind::Zero || kind == AblationKind::Mean));
}

QString listFirstHeads(const HeadMask& mask, const HeadLayout& layout) {
    constexpr int mostNames = 16;
    const auto names = toQString(mask.spelling(layout)).split(',');
    return names.mid(0, mostNames).join(", ") + (names.size() > mostNames ? ", …" : "");
}

QString describeAblation(const HeadMask& mask) {
    const auto& ablation = mask.ablation();
    if (!mask.places().empty())
        return ExportDialog::tr("A checkpoint cannot hold heads that are off only at some positions. Switch them on, "
                                "or off everywhere, then export.");
    if (!canHold(mask))
        return ExportDialog::tr(
                   "A checkpoint cannot hold %1 ablation, whose values differ for every input. Choose zero "
                   "or mean ablation in the inspector's Mask tab, then export.")
            .arg(toQString(ablationName(ablation.kind)));
    if (ablation.kind == AblationKind::Zero)
        return ExportDialog::tr("Zero: these heads add nothing.");
    return ExportDialog::tr("The heads' %1 is added to the attention's output bias.")
        .arg(toQString(ablation.description()));
}

QString describeWeights(const WorkspaceInfo& info, const HeadMask& mask) {
    auto text = mask.weights() ? ExportDialog::tr("Changed: %1.").arg(toQString(mask.weights()->description))
                               : ExportDialog::tr("The open model's own.");
    const auto isAdapterConfig = [](const auto& file) { return file.filename() == "adapter_config.json"; };
    if (std::ranges::any_of(info.files, isAdapterConfig))
        text += ExportDialog::tr(" The adapter is merged into its base, and the export is the whole model.");
    return text;
}

QLabel* paragraph(const QString& name, const QString& text, Tone tone = Tone::Plain) {
    auto* label = asParagraph(plainLabel(text, tone));
    label->setObjectName(name);
    return label;
}

void addRow(QGridLayout& form, const QString& title, QWidget* field) {
    const int row = form.rowCount();
    form.addWidget(field, row, 1);
    if (title.isEmpty())
        return;
    auto* label = new QLabel(title);
    if (title.contains('&'))
        attachLabel(label, field);
    form.addWidget(label, row, 0, field->hasHeightForWidth() ? Qt::AlignTop : Qt::AlignVCenter);
}

} // namespace

ExportDialog::ExportDialog(const WorkspaceHandle& workspace, ExportRequest request, const QString& startFolder,
                           QWidget* parent)
    : QDialog(parent), m_request(std::move(request)), m_format(new ExportFormatChoice(workspace, m_request.mask)),
      m_measures(new QCheckBox(tr("&Measure the export on the open data"))),
      m_parent(new PathField("parent", QFileDialog::Directory, {})),
      m_name(new QLineEdit(shortModelName(infoOf(workspace).request.model) + "-pruned")) {
    setWindowTitle(tr("Export the model"));
    m_parent->edit()->setText(startFolder);
    m_parent->edit()->setAccessibleName(tr("Folder to export into"));
    setMinimumWidth(640);
    if (m_request.origin.empty() && m_request.mask.count() > 0)
        m_request.origin = "The heads were chosen by hand.";
    // QFormLayout misjudges the height of wrapped text.
    auto* form = new QGridLayout(this);
    form->setColumnStretch(1, 1);
    addMaskRows(*form, infoOf(workspace));
    addRow(*form, tr("Format"), m_format);
    addMeasuringRows(*form, infoOf(workspace));
    addTargetRows(*form);
    m_name->setFocus();
    resize(minimumWidth(), 0);
    fitHeight();
}

void ExportDialog::fitHeight() {
    layout()->activate();
    resize(width(), heightForWidth(width()));
}

void ExportDialog::addMaskRows(QGridLayout& form, const WorkspaceInfo& info) const {
    const auto& mask = m_request.mask;
    const auto heads = mask.count() == 0
                           ? tr("None.")
                           : tr("%1 of %2: %3")
                                 .arg(formatCount(mask.count()), formatCount(std::ssize(info.layout.heads())),
                                      listFirstHeads(mask, info.layout));
    if (const auto& headline = m_request.headline; !headline.sentence.empty())
        addRow(form, tr("Result"), paragraph("exportedResult", toQString(headline.sentence), toneOf(headline)));
    addRow(form, tr("Heads off"), paragraph("exportedHeads", heads));
    if (mask.isShrunken())
        addRow(form, tr("Cut out"), paragraph("exportedCut", toQString(spellCut(mask.cut(), info))));
    if (mask.count() > 0)
        addRow(form, tr("Ablation"),
               paragraph("exportedAblation", describeAblation(mask), canHold(mask) ? Tone::Plain : Tone::Bad));
    addRow(form, tr("Weights"), paragraph("exportedWeights", describeWeights(info, mask)));
}

void ExportDialog::addMeasuringRows(QGridLayout& form, const WorkspaceInfo& info) {
    const bool hasData = !info.examples.empty();
    m_measures->setObjectName("measures");
    m_measures->setEnabled(hasData);
    m_measures->setChecked(hasData);
    addRow(form, tr("Model card"), m_measures);
    const auto measured =
        tr("Runs the reloaded file on %1 examples of %2. ")
            .arg(formatCount(std::ssize(info.examples) - overlapOf(info, m_request.leftOut).leftOut()),
                 fromPath(info.request.data.path.filename())) +
        (m_request.dataChoseMask ? tr("They may have had a part in making this mask, and the card says so.")
                                 : tr("They had no part in making it."));
    auto* note = paragraph("measuring", {}, Tone::Muted);
    addRow(form, {}, note);
    const auto describe = [note, measured](bool measures) {
        note->setText(measures ? measured : tr("The card will say that quality was not measured."));
    };
    connect(m_measures, &QCheckBox::toggled, this, describe);
    describe(hasData);
}

void ExportDialog::addTargetRows(QGridLayout& form) {
    m_name->setObjectName("name");
    auto* buttons = buttonsOf(this, QDialogButtonBox::Cancel);
    auto* accept = buttons->addButton(tr("Export"), QDialogButtonBox::AcceptRole);
    accept->setObjectName("export");
    auto* problem = paragraph("exportProblem", {}, Tone::Bad);
    problem->setMinimumHeight(3 * fontMetrics().lineSpacing());
    const auto validate = [this, accept, problem, isHeld = canHold(m_request.mask)] {
        const auto target = fromPath(folder());
        const bool isNamed = !m_name->text().trimmed().isEmpty();
        const bool isTaken =
            isNamed && QFileInfo::exists(target) && !(QFileInfo(target).isDir() && QDir(target).isEmpty());
        const auto refusal = isHeld ? m_format->refusal() : QString();
        problem->setText(isTaken && refusal.isEmpty() ? tr("That name is taken, and nothing is overwritten.")
                                                      : refusal);
        accept->setEnabled(isHeld && isNamed && problem->text().isEmpty());
    };
    connect(m_parent->edit(), &QLineEdit::textChanged, this, validate);
    connect(m_name, &QLineEdit::textChanged, this, validate);
    connect(m_format, &ExportFormatChoice::changed, this, validate);
    connect(m_format, &ExportFormatChoice::changed, this, &ExportDialog::fitHeight, Qt::QueuedConnection);
    validate();

    addRow(form, tr("Save &in"), m_parent);
    addRow(form, tr("New &folder"), m_name);
    addRow(form, {}, problem);
    form.setRowStretch(form.rowCount() - 1, 1);
    addRow(form, {}, buttons);
    accept->setDefault(true);
}

std::filesystem::path ExportDialog::folder() const {
    return toPath(m_parent->text()) / toPath(m_name->text().trimmed());
}

ExportRequest ExportDialog::request() const {
    auto request = m_request;
    request.folder = folder();
    m_format->fill(request);
    request.measures = m_measures->isChecked();
    return request;
}

void showExportDialog(Desk& desk, QWidget* window) {
    const auto [set, request] = exportOf(desk.document.study(), desk.document.currentEdit());
    auto* dialog = new ExportDialog(set, request, QFileInfo(desk.keeper.suggestedPath({})).path(), window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QDialog::accepted, &desk.exports,
                     [&desk, dialog, set = set] { desk.exports.start(set, dialog->request()); });
    // It describes the model that was open when it appeared.
    QObject::connect(&desk.document, &Document::opened, dialog, &QDialog::reject);
    dialog->open();
}

QString describeExport(const ExportReport& report) {
    auto text = ExportDialog::tr("Exported to %1 (%2, %3, %4 parameters). It was reloaded, and its logits differ from "
                                 "the masked model's by at most %5. ")
                    .arg(fromPath(report.folder), toQString(exportFormatName(report.format)),
                         toQString(spellBytes(report.bytes)), formatCount(report.parameters),
                         QString::number(report.maxLogitDifference, 'g', 2));
    if (!report.headline.sentence.empty())
        return text + ExportDialog::tr("Its README.md says how to load it.") + '\n' +
               toQString(report.headline.sentence);
    if (!report.evaluation || report.evaluation->estimates.empty())
        return text + ExportDialog::tr("Its README.md says how to load it.");
    const auto& estimate = report.evaluation->estimates.front();
    return text + ExportDialog::tr("On the open data: %1 %2 (%3). Its README.md has the figures, and how to load it.")
                      .arg(toQString(metricTitle(estimate.metric)), formatMetric(estimate.value, estimate.metric),
                           formatMetricChange(estimate.change(), estimate.metric));
}

} // namespace headscope
