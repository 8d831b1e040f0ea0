#include "app/gui/export/exportformatchoice.h"

#include "engine/api/exportchecks.h"
#include "engine/export/exporttext.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QCheckBox>
#include <QFutureWatcher>
#include <QLabel>
#include <QPromise>
#include <QRadioButton>
#include <QStyle>
#include <QThreadPool>

namespace headscope {
namespace {

QString describeCompatible(const WorkspaceInfo& info) {
    const auto loading =
        ExportFormatChoice::tr("Loads in stock Transformers with %1. ").arg(toQString(info.task->autoClass));
    if (info.layout.removedHeads().empty())
        return loading + ExportFormatChoice::tr("The heads are set to zero, so it is no smaller and no faster.");
    return loading + ExportFormatChoice::tr("The removed heads come back as zeros, so it is larger and slower than the "
                                            "open model.");
}

QString describeCompact(const WorkspaceInfo& info) {
    if (!info.hasSeparableHeads)
        return ExportFormatChoice::tr("Not for this model: its norms span all heads, so none can be cut out.");
    auto text = ExportFormatChoice::tr("The heads are cut out. Loads in Headscope, and in Transformers 5 with the "
                                       "load_pruned.py that comes with it, but not with from_pretrained() alone.");
    if (info.task->classifies)
        text += ExportFormatChoice::tr(" Its to_onnx.py converts it for ONNX Runtime.");
    return text;
}

} // namespace

ExportFormatChoice::ExportFormatChoice(const WorkspaceHandle& workspace, const HeadMask& mask, QWidget* parent)
    : QWidget(parent), m_sourceBytes(infoOf(workspace).bytes), m_compatible(new QRadioButton(tr("C&ompatible"))),
      m_compact(new QRadioButton(tr("Com&pact"))),
      m_keepsType(new QCheckBox(tr("&Round the changed weights to the source's half precision"))),
      m_size(asParagraph(plainLabel(tr("Working out the size…")))) {
    auto* layout = columnIn(this);
    const int indent = style()->pixelMetric(QStyle::PM_ExclusiveIndicatorWidth) +
                       style()->pixelMetric(QStyle::PM_RadioButtonLabelSpacing);
    const auto addChoice = [&](QRadioButton* button, ExportFormat format, const QString& description) {
        button->setObjectName(toQString(exportFormatName(format)));
        auto* label = asParagraph(plainLabel(description, Tone::Muted));
        label->setObjectName(button->objectName() + "Description");
        label->setContentsMargins(indent, 0, 0, 0);
        layout->addWidget(button);
        layout->addWidget(label);
    };
    const auto& info = infoOf(workspace);
    addChoice(m_compatible, ExportFormat::Compatible, describeCompatible(info));
    addChoice(m_compact, ExportFormat::Compact, describeCompact(info));
    m_compact->setEnabled(info.hasSeparableHeads);
    // Someone who prunes a compact model further does not want its heads back.
    (info.layout.removedHeads().empty() ? m_compatible : m_compact)->setChecked(true);

    m_keepsType->setObjectName("keepsType");
    m_keepsType->setToolTip(plainToolTip(tr("Otherwise they are stored in fp32, and Transformers loads the whole model "
                                            "in fp32. Rounding changes the figures a little.")));
    m_size->setObjectName("exportSize");
    layout->addWidget(m_keepsType);
    layout->addWidget(m_size);
    m_keepsType->hide();
    connect(m_compact, &QRadioButton::toggled, this, &ExportFormatChoice::showSizes);
    connect(m_keepsType, &QCheckBox::toggled, this, &ExportFormatChoice::showSizes);
    requestSizes(workspace, mask);
}

ExportFormat ExportFormatChoice::format() const {
    return m_compact->isChecked() ? ExportFormat::Compact : ExportFormat::Compatible;
}

bool ExportFormatChoice::keepsSourceType() const {
    return m_keepsType->isChecked();
}

ExportFormatChoice::Sizes ExportFormatChoice::sizesOf(const WorkspaceHandle& workspace, const HeadMask& mask) {
    Sizes sizes;
    try {
        for (const auto format : exportFormats)
            for (const bool keepsType : {false, true})
                sizes.bytes[{format, keepsType}] = exportBytes(workspace, {mask, {}, format, keepsType});
    } catch (const std::exception& error) {
        return {{}, QString::fromUtf8(error.what()).section('\n', 0, 0)};
    }
    return sizes;
}

void ExportFormatChoice::requestSizes(const WorkspaceHandle& workspace, const HeadMask& mask) {
    auto* watcher = new QFutureWatcher<Sizes>(this);
    connect(watcher, &QFutureWatcherBase::finished, this, [this, watcher] {
        m_sizes = watcher->result();
        showSizes();
        emit sizesArrived();
    });
    // The source's files may lie on a slow disk.
    const auto promise = std::make_shared<QPromise<Sizes>>();
    promise->start();
    watcher->setFuture(promise->future());
    QThreadPool::globalInstance()->start([promise, workspace, mask] {
        promise->addResult(sizesOf(workspace, mask));
        promise->finish();
    });
}

void ExportFormatChoice::showSizes() {
    m_size->setVisible(m_sizes.refusal.isEmpty());
    const auto& bytes = m_sizes.bytes;
    if (bytes.empty())
        return;
    const bool typeMatters = bytes.at({ExportFormat::Compatible, false}) != bytes.at({ExportFormat::Compatible, true});
    m_keepsType->setVisible(typeMatters);
    const auto size = bytes.at({format(), keepsSourceType()});
    m_size->setText(
        tr("Size: about %1 (open model: %2).").arg(toQString(spellBytes(size)), toQString(spellBytes(m_sourceBytes))) +
        (typeMatters && !keepsSourceType() ? tr(" Changed weights are in fp32.") : QString()));
}

} // namespace headscope
