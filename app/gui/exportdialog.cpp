#include "app/gui/exportdialog.h"

#include "app/gui/pathfield.h"
#include "app/gui/paths.h"
#include "engine/core/strings.h"
#include "widgets/look.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace headscope {
namespace {

bool canHold(const HeadMask& mask) {
    const auto kind = mask.ablation().kind;
    return mask.isEmpty() || kind == AblationKind::Zero || kind == AblationKind::Mean;
}

QString describeAblation(const HeadMask& mask) {
    const auto& ablation = mask.ablation();
    if (!canHold(mask))
        return ExportDialog::tr(
                   "A checkpoint cannot hold %1 ablation, whose values differ for every input. Choose zero "
                   "or mean ablation beside the impact figure, then export.")
            .arg(toQString(ablationName(ablation.kind)));
    if (ablation.kind == AblationKind::Zero)
        return ExportDialog::tr("Zero: these heads add nothing.");
    return ExportDialog::tr("The heads' %1 is added to the attention's output bias. A model without that bias, such as "
                            "T5 or Llama, cannot hold it, and its export is refused.")
        .arg(toQString(ablation.description()));
}

QString describeFormat(const WorkspaceInfo& info) {
    const std::map<Task, QString> loaders{{Task::Classification, "AutoModelForSequenceClassification"},
                                          {Task::Translation, "AutoModelForSeq2SeqLM"},
                                          {Task::CausalLanguageModelling, "AutoModelForCausalLM"},
                                          {Task::MaskedLanguageModelling, "AutoModelForMaskedLM"}};
    auto text = ExportDialog::tr("Compatible: the heads' output weights are set to zero, and it loads in stock "
                                 "Transformers with %1. ")
                    .arg(loaders.at(info.task));
    const auto size = formatNumber(static_cast<double>(info.bytes) / 1e6, 1);
    if (info.layout.removedHeads().empty())
        text += ExportDialog::tr("It is no smaller and no faster than the original (%1 MB).").arg(size);
    else
        text += ExportDialog::tr(
                    "The removed heads come back as zeros, so it is larger and slower than the original (%1 MB).")
                    .arg(size);
    if (QFileInfo::exists(fromPath(info.folder / "adapter_config.json")))
        text += ExportDialog::tr(" The adapter is merged into its base, and the export is the whole model.");
    return text;
}

} // namespace

ExportDialog::ExportDialog(const WorkspaceInfo& info, const HeadMask& mask, QWidget* parent)
    : QDialog(parent), m_parent(new PathField("parent", QFileDialog::Directory, {})),
      m_name(new QLineEdit(shortModelName(info.request.model) + "-pruned")) {
    setWindowTitle(tr("Export pruned checkpoint"));
    setMinimumWidth(600);
    m_parent->edit()->setText(QDir::homePath());
    m_name->setObjectName("name");

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    auto* accept = buttons->addButton(tr("Export"), QDialogButtonBox::AcceptRole);
    accept->setObjectName("export");
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    auto* problem = plainLabel({}, Tone::Bad);
    const auto validate = [this, accept, problem, isHeld = canHold(mask)] {
        const auto target = fromPath(folder());
        const bool isNamed = !m_name->text().trimmed().isEmpty();
        const bool isTaken =
            isNamed && QFileInfo::exists(target) && !(QFileInfo(target).isDir() && QDir(target).isEmpty());
        problem->setText(isTaken ? tr("That name is taken, and nothing is overwritten.") : QString());
        accept->setEnabled(isHeld && isNamed && !isTaken);
    };
    connect(m_parent->edit(), &QLineEdit::textChanged, this, validate);
    connect(m_name, &QLineEdit::textChanged, this, validate);
    validate();

    const auto heads = mask.isEmpty()
                           ? tr("None: the export will behave as the original does.")
                           : tr("%1 of %2: %3")
                                 .arg(formatCount(mask.count()), formatCount(std::ssize(info.layout.heads())),
                                      toQString(replaceAll(excerpt(mask.spelling(info.layout)), ",", ", ")));
    auto* form = new QFormLayout(this);
    form->addRow(tr("Heads off"), asParagraph(plainLabel(heads)));
    if (!mask.isEmpty()) {
        auto* ablation = asParagraph(plainLabel(describeAblation(mask), canHold(mask) ? Tone::Plain : Tone::Bad));
        ablation->setObjectName("exportedAblation");
        form->addRow(tr("Ablation"), ablation);
    }
    auto* format = asParagraph(plainLabel(describeFormat(info)));
    format->setObjectName("format");
    form->addRow(tr("Format"), format);
    form->addRow(tr("Save &in"), m_parent);
    form->addRow(tr("New &folder"), m_name);
    form->addRow(QString(), problem);
    form->addRow(buttons);
    accept->setDefault(true);
    m_name->setFocus();
    resize(minimumWidth(), heightForWidth(minimumWidth()));
}

std::filesystem::path ExportDialog::folder() const {
    return toPath(m_parent->text()) / toPath(m_name->text().trimmed());
}

} // namespace headscope
