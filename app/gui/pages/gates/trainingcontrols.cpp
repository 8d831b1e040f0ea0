#include "app/gui/pages/gates/trainingcontrols.h"

#include "app/gui/controls/kindbox.h"
#include "app/gui/controls/setboxes.h"
#include "app/gui/pages/gates/trainingsettings.h"
#include "app/gui/state/calibration.h"
#include "app/gui/state/paths.h"
#include "engine/core/errors.h"
#include "engine/core/hashing.h"
#include "engine/core/strings.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QStandardPaths>

namespace headscope {
namespace {

enum TargetKind : std::uint8_t { HeadCount, Lambda };

std::uint64_t hashOfFiles(const WorkspaceInfo& info, std::uint64_t hash) {
    const auto& request = info.request;
    const auto& data = request.data;
    auto files = data.references;
    files.insert(files.end(), {data.path, info.files.front(), info.files.back()});
    for (const auto& file : files) {
        std::error_code missing;
        hash = hashOfText(concat(std::filesystem::absolute(file).string(), std::filesystem::file_size(file, missing),
                                 std::filesystem::last_write_time(file, missing).time_since_epoch().count()),
                          hash);
    }
    return hashOfText(concat(info.examples.size(), request.prefix, data.textColumn, '|', data.pairColumn, '|',
                             data.labelColumn, join(data.labels, ","), request.maxLength, '|', request.seed,
                             request.modelOptions.tokenizer, request.modelOptions.sourceLanguage,
                             request.modelOptions.targetLanguage, static_cast<int>(request.startToken)),
                      hash);
}

/// The same settings lead to the same folder, so that a run is found again after a restart.
std::filesystem::path defaultFolderOf(const GatePlan& plan) {
    const auto& request = plan.request;
    const auto& info = infoOf(plan.curve.calibration);
    auto settings =
        concat(gateModeName(request.mode), ' ', request.training.steps, ' ', request.training.batchTokens, ' ',
               request.relativeRate, ' ', request.heldOutExamples, ' ', static_cast<int>(request.training.precision));
    for (const auto kind : request.kinds)
        settings += kindName(kind);
    for (const auto head : request.locked)
        settings += head.name();
    const auto hash = hashOfFiles(infoOf(plan.curve.data().reported()), hashOfFiles(info, hashOfText(settings)));
    return toPath(QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation)) / "training" /
           toPath(shortModelName(info.request.model) + '-' + QString::number(hash >> 24, 16));
}

} // namespace

TrainingControls::TrainingControls(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_mode(compactBox("gateMode", tr("Which weights train with the gates"))),
      m_kinds(kindBox(desk, "gateKinds", tr("The kinds of attention that get gates"))),
      m_targetKind(compactBox("gateTargetKind", tr("A controller can set lambda, the weight of the penalty, for you"))),
      m_targets(new QLineEdit), m_control(new QCheckBox(tr("Control"))), m_steps(new QSpinBox),
      m_settings(new TrainingSettings(this)) {
    m_targetKind->addItems({tr("Heads to keep"), tr("Lambda")});
    m_targets->setObjectName("gateTargets");
    m_targets->setAccessibleName(tr("Levels of pruning"));
    m_targets->setToolTip(tr("One number, or several with commas between them. Each is a run of its own."));
    m_targets->setMaximumWidth(fontMetrics().averageCharWidth() * 18);
    m_control->setObjectName("gateControl");
    m_control->setToolTip(tr("Also trains the original model for as long, since adapting to the data can hide what "
                             "pruning costs"));
    m_control->setChecked(true);
    m_steps->setObjectName("gateSteps");
    m_steps->setAccessibleName(tr("Steps"));
    m_steps->setRange(10, 10'000'000);
    m_steps->setSingleStep(100);
    m_steps->setValue(GatesRequest::defaultSteps);
    m_steps->setSuffix(tr(" steps"));
    auto* open = new QPushButton(tr("Open training file…"));
    open->setObjectName("openTraining");
    open->setToolTip(tr("Opens a second data set, and trains on it"));
    auto* more = new QPushButton(tr("More…"));
    more->setObjectName("trainingSettings");

    auto* row = flowIn(this);
    for (auto* part : std::initializer_list<QWidget*>{
             m_mode, m_kinds, m_targetKind, m_targets, m_control, m_steps,
             calibrationBox(desk.document, "gateData", tr("Training data. The figures are of other examples."),
                            tr("Train on %1")),
             open, more})
        row->addWidget(part);

    for (const auto* box : {m_mode, m_kinds, m_targetKind})
        connect(box, &QComboBox::activated, this, &TrainingControls::showChoices);
    connect(m_targetKind, &QComboBox::activated, this, &TrainingControls::suggestTargets);
    connect(m_targets, &QLineEdit::textChanged, this, &TrainingControls::changed);
    connect(m_control, &QCheckBox::toggled, this, &TrainingControls::changed);
    connect(m_steps, &QSpinBox::valueChanged, this, &TrainingControls::changed);
    connect(m_settings, &TrainingSettings::changed, this, &TrainingControls::changed);
    connect(open, &QPushButton::clicked, &desk.opener, &Opener::setWanted);
    connect(more, &QPushButton::clicked, m_settings, &QDialog::open);
    connect(&desk.document, &Document::opened, this, &TrainingControls::followModel);
    connect(&desk.document, &Document::pruningDataChanged, this, &TrainingControls::changed);
    connect(&desk.document, &Document::locksChanged, this, &TrainingControls::changed);
}

void TrainingControls::followModel() {
    const QSignalBlocker notReady(this);
    m_mode->clear();
    if (defaultGateMode(m_desk.document.info()->layout) == GateMode::Encoder)
        m_mode->addItem(tr("Train the encoder"), static_cast<int>(GateMode::Encoder));
    m_mode->addItem(tr("Train all weights"), static_cast<int>(GateMode::All));
    m_mode->addItem(tr("Train only the gates"), static_cast<int>(GateMode::Frozen));
    setEnabled(m_desk.document.hasData());
    showChoices();
    suggestTargets();
    QMetaObject::invokeMethod(this, &TrainingControls::changed, Qt::QueuedConnection);
}

void TrainingControls::showChoices() {
    m_kinds->setVisible(m_kinds->count() > 2 && mode() != GateMode::Encoder);
    m_control->setEnabled(mode() != GateMode::Frozen);
    emit changed();
}

void TrainingControls::suggestTargets() {
    const auto& layout = m_desk.document.info()->layout;
    const int heads =
        headsOfKinds({.kinds = gatedKinds({.mode = mode(), .kinds = chosenKinds(m_kinds)}, layout)}, layout);
    m_targets->setText(m_targetKind->currentIndex() == Lambda ? "0.05" : QString::number(heads / 4));
}

GateMode TrainingControls::mode() const {
    return static_cast<GateMode>(m_mode->currentData().toInt());
}

std::vector<GateTarget> TrainingControls::targets() const {
    std::vector<GateTarget> targets;
    if (m_control->isChecked() && mode() != GateMode::Frozen)
        targets.emplace_back();
    for (const auto& item : split(m_targets->text().toStdString(), ',')) {
        const auto text = trimmed(item);
        const auto target = m_targetKind->currentIndex() == Lambda ? GateTarget{.lambda = parseNumber(text)}
                                                                   : GateTarget{.heads = parseInteger(text)};
        if (target.isControl())
            throw InputError(m_targetKind->currentIndex() == Lambda ? "Give lambdas, as in 0.02, 0.1."
                                                                    : "Give numbers of heads to keep, as in 20, 10.");
        if (std::ranges::count(targets, target) == 0)
            targets.push_back(target);
    }
    return targets;
}

GateAnalysis TrainingControls::question() const {
    if (!m_desk.document.hasData())
        throw InputError(noTestSet().toStdString());
    const auto& study = m_desk.document.study();
    GatePlan plan{pruningPlanOf(study), {.mode = mode(), .kinds = chosenKinds(m_kinds)}, targets()};
    const auto& info = infoOf(plan.curve.calibration);
    if (!info.hasAnswers)
        throw InputError(info.request.data.path.filename().string(), " has no labels or references to train on.");
    auto& request = plan.request;
    m_settings->fill(request);
    request.training.resumes = true;
    request.training.steps = m_steps->value();
    request.training.metrics = plan.curve.request.metrics;

    // The half that the other methods report on, so that the curves can be compared.
    request.heldOutExamples = static_cast<int>(info.examples.size() / 2);
    const auto kinds = gatedKinds(request, info.layout);
    for (const auto head : study.locked)
        if (kinds.contains(head.layer.kind))
            request.locked.insert(head);

    if (request.training.folder.empty())
        request.training.folder = defaultFolderOf(plan);
    GateAnalysis gates(plan);
    gates.prepare();
    return gates;
}

} // namespace headscope
