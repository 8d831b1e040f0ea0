#include "app/gui/pages/roles/rolestab.h"

#include "app/gui/controls/pathfield.h"
#include "app/gui/pages/roles/roleresults.h"
#include "app/gui/pages/roles/rolesummary.h"
#include "app/gui/state/paths.h"
#include "app/gui/state/workbench.h"
#include "widgets/inputguard.h"
#include "widgets/look.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>
#include <QSpinBox>

namespace headscope {
namespace {

constexpr int defaultSentences = 1000;

QSpinBox* spinBox(const QString& name, int highest, int value, const QString& toolTip) {
    auto* box = new QSpinBox;
    box->setObjectName(name);
    box->setRange(0, highest);
    box->setValue(value);
    box->setToolTip(toolTip);
    return box;
}

std::shared_ptr<const RoleReport> foundOnEarlierSet(RoleReport report, const WorkspaceInfo& set) {
    const std::string opening = "These roles were found with the test set ";
    if (std::ranges::none_of(report.notes, [&opening](const std::string& note) { return note.starts_with(opening); }) &&
        !set.examples.empty())
        report.notes.push_back(opening + set.request.data.path.filename().string() + '.');
    return std::make_shared<const RoleReport>(std::move(report));
}

} // namespace

RolesTab::RolesTab(Workbench& workbench, QWidget* parent)
    : QWidget(parent), m_workbench(workbench), m_channel(workbench.addChannel()),
      m_parse(new PathField("parse", QFileDialog::ExistingFile, tr("A CoNLL-U file, for syntax"))),
      m_corpus(new PathField("corpus", QFileDialog::ExistingFile, tr("For rare words; else the test set"))),
      m_margin(spinBox("margin", 100, static_cast<int>(Margin().percent),
                       tr("By how much a syntactic head must beat the commonest offset"))),
      m_marginKind(new QComboBox),
      m_sentences(spinBox("roleSentences", 999'999, defaultSentences,
                          tr("A seeded sample of the test set, and the first so many parsed sentences"))),
      m_start(new QPushButton), m_progress(thinProgressBar()), m_status(asParagraph(plainLabel())),
      m_results(new RoleResults(workbench)) {
    m_status->setObjectName("roleStatus");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 6, 8, 4);
    layout->setSpacing(3);
    layout->addLayout(createControls());
    layout->addWidget(m_progress);
    layout->addWidget(m_status);
    layout->addWidget(m_results, 1);
    for (auto* widget : std::initializer_list<QWidget*>{m_progress, m_results}) {
        auto policy = widget->sizePolicy();
        policy.setRetainSizeWhenHidden(true);
        widget->setSizePolicy(policy);
    }

    connect(&m_channel, &RequestChannel::progressed, this, &RolesTab::showProgress);
    connect(&m_channel, &RequestChannel::runningChanged, this, &RolesTab::showProgress);
    connect(&workbench, &Workbench::opened, this, [this] {
        std::shared_ptr<const RoleReport> latest;
        for (const auto& [set, report] : m_workbench.stored().roles)
            latest = set == m_workbench.workspace() ? report : latest;
        const auto previous = std::exchange(m_set, m_workbench.workspace()).lock();
        // Roles are the model's, so they outlast the set that showed them.
        if (!latest && m_report && previous && haveSameWeights(previous, m_workbench.workspace()))
            latest = foundOnEarlierSet(*m_report, infoOf(previous));
        if (latest)
            showSettings(latest->request);
        adopt(latest);
    });
    connect(&workbench, &Workbench::saving, this, [this](Study& study) {
        if (m_report)
            study.results.roles.push_back({m_workbench.workspace(), m_report});
    });
    connect(&workbench, &Workbench::maskChanged, this, &RolesTab::showStatus);
    connect(&workbench, &Workbench::evidenceRequested, this, [this] { m_workbench.raiseTab(this); });
    adopt(nullptr);
    showProgress();
}

QLayout* RolesTab::createControls() {
    m_marginKind->setObjectName("marginKind");
    m_marginKind->setAccessibleName(tr("Kind of margin"));
    m_marginKind->addItems({tr("points"), tr("% of baseline")});
    m_sentences->setSpecialValueText(tr("all"));
    m_sentences->setSingleStep(100);
    m_start->setObjectName("findRoles");
    connect(m_start, &QPushButton::clicked, this, &RolesTab::startOrCancel);

    auto* row = new QHBoxLayout;
    const auto add = [row](const QString& title, QWidget* field, int stretch) {
        auto* label = plainLabel(title);
        label->setBuddy(field);
        row->addWidget(label);
        row->addWidget(field, stretch);
    };
    add(tr("Parse"), m_parse, 1);
    add(tr("Corpus"), m_corpus, 1);
    add(tr("Margin"), m_margin, 0);
    row->addWidget(m_marginKind);
    add(tr("Sentences"), m_sentences, 0);
    row->addWidget(m_start);
    return row;
}

void RolesTab::showSettings(const RoleRequest& request) {
    m_parse->edit()->setText(fromPath(request.conllu));
    m_corpus->edit()->setText(fromPath(request.corpus));
    m_margin->setValue(static_cast<int>(request.margin.percent));
    m_marginKind->setCurrentIndex(request.margin.isRelative ? 1 : 0);
    m_sentences->setValue(request.sentences);
}

void RolesTab::startOrCancel() {
    if (m_channel.isRunning())
        return m_channel.cancel();
    const RoleRequest request{.mask = m_workbench.mask(),
                              .conllu = toPath(m_parse->text()),
                              .corpus = toPath(m_corpus->text()),
                              .margin = {static_cast<double>(m_margin->value()), m_marginKind->currentIndex() == 1},
                              .sentences = m_sentences->value(),
                              .maxNewTokens = m_workbench.decoding().maxNewTokens};
    setInputFiles(this, {fromPath(request.conllu), fromPath(request.corpus)});
    m_channel.start<RoleReport>(
        "Finding roles",
        [&](Listener<RoleReport> listener) {
            return m_workbench.session().findRoles(m_workbench.workspace(), request, std::move(listener));
        },
        [this](RoleReport report) { adopt(std::make_shared<const RoleReport>(std::move(report))); });
}

void RolesTab::adopt(std::shared_ptr<const RoleReport> report) {
    m_report = std::move(report);
    m_start->setEnabled(m_workbench.info() != nullptr);
    m_results->setReport(m_report);
    m_results->setVisible(m_report != nullptr);
    showStatus();
}

void RolesTab::showStatus() {
    if (!m_report) {
        m_status->setText(tr(
            "Press Find roles to test each self-attention head under the current mask: does it follow a fixed offset, "
            "a syntactic relation or rare words, or continue a repeated sequence? Without a parse, "
            "syntax is not tested."));
        m_status->setToolTip({});
        setTone(m_status, Tone::Muted);
        return;
    }
    const auto staleness = describeStaleness(*m_report, m_workbench.mask());
    const auto gaps = describeGaps(*m_report);
    QStringList parts{staleness, describeRoles(*m_report) + '.', describeSources(*m_report)};
    m_status->setText((parts + toQStrings(m_report->notes)).join(' ').trimmed());
    m_status->setToolTip(gaps.isEmpty() ? QString() : plainToolTip(gaps));
    setTone(m_status, staleness.isEmpty() ? Tone::Plain : Tone::Caution);
    m_workbench.setBadges(roleBadges(*m_report, m_workbench.mask()));
}

void RolesTab::showProgress() {
    const auto& progress = m_channel.progress();
    m_start->setText(progress ? tr("Cancel") : tr("Find roles"));
    m_progress->setVisible(progress.has_value());
    if (progress)
        setFraction(m_progress, progress->done, progress->total);
}

} // namespace headscope
