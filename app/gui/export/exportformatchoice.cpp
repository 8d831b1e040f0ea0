#include "app/gui/export/exportformatchoice.h"

#include "engine/api/exportchecks.h"
#include "engine/export/exporttext.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QButtonGroup>
#include <QCheckBox>
#include <QFutureWatcher>
#include <QLabel>
#include <QPromise>
#include <QRadioButton>
#include <QThreadPool>

namespace headscope {
namespace {

QString describeFormat(ExportFormat format, ExportFormat fastest, const WorkspaceInfo& info) {
    if (format == ExportFormat::Stock && fastest == ExportFormat::Compact)
        return toQString(whatLoads(format)) +
               ExportFormatChoice::tr(" Its layers are padded to one shape, so it is slower than Compact. Shrink's "
                                      "More options can keep to such shapes.");
    if (format != ExportFormat::Compatible)
        return toQString(whatLoads(format)) +
               (format == fastest || (format == ExportFormat::Compact && fastest == ExportFormat::Stock)
                    ? ExportFormatChoice::tr(" It keeps all the speed that was gained.")
                    : QString());
    const auto loading =
        ExportFormatChoice::tr("Loads in stock Transformers with %1. ").arg(toQString(info.task->autoClass));
    if (info.layout.removedHeads().empty())
        return loading + ExportFormatChoice::tr("What went is set to zero, so it is no smaller and no faster.");
    return loading + ExportFormatChoice::tr("The removed heads come back as zeros, so it is larger and slower than the "
                                            "open model.");
}

ExportRequest requestIn(ExportFormat format, bool rounds, ExportRequest request) {
    request.format = format;
    request.isInt8 = rounds && format == ExportFormat::Onnx;
    request.keepsSourceType = rounds && format != ExportFormat::Onnx;
    return request;
}

} // namespace

ExportFormatChoice::ExportFormatChoice(const WorkspaceHandle& workspace, const HeadMask& mask, QWidget* parent)
    : QWidget(parent), m_workspace(workspace), m_fastest(fastFormatFor(workspace, mask)),
      m_formats(new QButtonGroup(this)), m_description(asParagraph(plainLabel({}, Tone::Muted))),
      m_keepsType(new QCheckBox(tr("&Round the changed weights to the source's half precision"))),
      m_int8(new QCheckBox(tr("Quantise to int&8"))), m_size(asParagraph(plainLabel(tr("Working out the size…")))) {
    auto* row = new QHBoxLayout;
    const std::array<std::pair<ExportFormat, QString>, exportFormats.size()> titles{
        {{ExportFormat::Stock, tr("&Stock")},
         {ExportFormat::Compact, tr("Com&pact")},
         {ExportFormat::Onnx, tr("O&NNX")},
         {ExportFormat::Gguf, tr("&GGUF")},
         {ExportFormat::Compatible, tr("C&ompatible")}}};
    for (const auto& [format, title] : titles) {
        auto* button = new QRadioButton(title);
        button->setObjectName(toQString(exportFormatName(format)));
        m_formats->addButton(button, static_cast<int>(format));
        row->addWidget(button);
    }
    row->addStretch();
    m_formats->button(static_cast<int>(m_fastest))->setChecked(true);

    m_description->setObjectName("formatDescription");
    m_keepsType->setObjectName("keepsType");
    m_keepsType->setToolTip(plainToolTip(tr("Otherwise they are stored in fp32, and Transformers loads the whole model "
                                            "in fp32. Rounding changes the figures a little.")));
    m_int8->setObjectName("int8");
    m_int8->setToolTip(tr("Faster on a CPU, at a small cost that the model card measures"));
    m_size->setObjectName("exportSize");
    auto* layout = columnIn(this);
    layout->addLayout(row);
    // Each format takes the same room, so that choosing one moves nothing.
    m_description->setMinimumHeight(3 * fontMetrics().lineSpacing());
    m_description->setAlignment(Qt::AlignTop);
    auto* options = new QHBoxLayout;
    options->addWidget(m_keepsType);
    options->addWidget(m_int8);
    options->addStretch();
    options->addSpacerItem(new QSpacerItem(0, m_int8->sizeHint().height(), QSizePolicy::Fixed, QSizePolicy::Fixed));
    auto policy = m_size->sizePolicy();
    policy.setRetainSizeWhenHidden(true);
    m_size->setSizePolicy(policy);
    layout->addWidget(m_description);
    layout->addWidget(m_size);
    layout->addLayout(options);
    connect(m_formats, &QButtonGroup::idToggled, this, &ExportFormatChoice::showChoice);
    for (const auto* check : {m_keepsType, m_int8})
        connect(check, &QCheckBox::toggled, this, &ExportFormatChoice::showChoice);
    showChoice();
    requestSizes(workspace, mask);
}

ExportFormat ExportFormatChoice::format() const {
    return static_cast<ExportFormat>(m_formats->checkedId());
}

bool ExportFormatChoice::rounds() const {
    return (format() == ExportFormat::Onnx ? m_int8 : m_keepsType)->isChecked();
}

void ExportFormatChoice::fill(ExportRequest& request) const {
    request = requestIn(format(), rounds(), std::move(request));
}

QString ExportFormatChoice::refusal() const {
    return m_sizes.empty() ? QString() : m_sizes.at({format(), rounds()}).refusal;
}

ExportFormatChoice::Sizes ExportFormatChoice::sizesOf(const WorkspaceHandle& workspace, const HeadMask& mask) {
    Sizes sizes;
    for (const auto format : exportFormats) {
        for (const bool rounds : {false, true}) {
            auto& size = sizes[{format, rounds}];
            // Some formats round unasked, and working out a size reads the source's files.
            if (rounds && requestIn(format, false, {}).roundsToSourceType()) {
                size = sizes.at({format, false});
                continue;
            }
            try {
                size.bytes = exportBytes(workspace, requestIn(format, rounds, {mask}));
            } catch (const std::exception& error) {
                size.refusal = QString::fromUtf8(error.what()).section('\n', 0, 0);
            }
        }
    }
    return sizes;
}

void ExportFormatChoice::requestSizes(const WorkspaceHandle& workspace, const HeadMask& mask) {
    auto* watcher = new QFutureWatcher<Sizes>(this);
    connect(watcher, &QFutureWatcherBase::finished, this, [this, watcher] {
        m_sizes = watcher->result();
        showChoice();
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

void ExportFormatChoice::showChoice() {
    const auto& info = infoOf(m_workspace);
    const bool isOnnx = format() == ExportFormat::Onnx;
    const bool typeMatters =
        !isOnnx && !m_sizes.empty() && m_sizes.at({format(), false}).bytes != m_sizes.at({format(), true}).bytes;
    m_description->setText(describeFormat(format(), m_fastest, info));
    m_int8->setVisible(isOnnx);
    m_keepsType->setVisible(typeMatters);
    m_size->setVisible(refusal().isEmpty());
    if (!m_sizes.empty())
        m_size->setText(
            tr("Size: about %1 (open model: %2).")
                .arg(toQString(spellBytes(m_sizes.at({format(), rounds()}).bytes)), toQString(spellBytes(info.bytes))) +
            (typeMatters && !rounds() ? tr(" Changed weights are in fp32.") : QString()));
    emit changed();
}

} // namespace headscope
