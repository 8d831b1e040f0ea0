#include "app/gui/pages/roles/rolestab.h"

#include "app/gui/controls/fieldform.h"
#include "app/gui/pages/roles/roleresults.h"
#include "app/gui/pages/roles/rolesummary.h"
#include "engine/core/errors.h"
#include "widgets/look.h"

#include <QBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>

namespace headscope {

RolesTab::RolesTab(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_form(new FieldForm(RoleAnalysis())), m_start(new QPushButton),
      m_progress(thinProgressBar()), m_status(asParagraph(plainLabel())), m_results(new RoleResults(desk)) {
    m_start->setObjectName("findRoles");
    m_status->setObjectName("roleStatus");
    auto* controls = new QHBoxLayout;
    controls->addWidget(m_form, 1);
    controls->addWidget(m_start);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 6, 8, 4);
    layout->setSpacing(3);
    layout->addLayout(controls);
    layout->addWidget(m_progress);
    layout->addWidget(m_status);
    layout->addWidget(m_results, 1);
    auto policy = m_results->sizePolicy();
    policy.setRetainSizeWhenHidden(true);
    m_results->setSizePolicy(policy);

    connect(m_start, &QPushButton::clicked, this, &RolesTab::startOrCancel);
    connect(&desk.activities, &Activities::changed, this, &RolesTab::showProgress);
    connect(&desk.runner, &Runner::changed, this, &RolesTab::showProgress);
    connect(&desk.document, &Document::opened, this, [this] {
        if (const auto* roles = m_desk.document.study().latest<RoleAnalysis>())
            m_form->showOptionsOf(*roles);
        showRoles();
    });
    connect(&desk.document, &Document::maskChanged, this, &RolesTab::showRoles);
    connect(&desk.document, &Document::resultChanged, this, [this](const AnalysisKind* kind) {
        if (kind == &RoleAnalysis::description)
            showRoles();
    });
    connect(&desk.focus, &Focus::evidenceRequested, this, [this] { m_desk.focus.raiseTab(this); });
    showProgress();
}

void RolesTab::startOrCancel() {
    if (m_desk.runner.progressOf(RoleAnalysis::description))
        return m_desk.runner.stopAll(RoleAnalysis::description);
    RoleAnalysis roles;
    roles.subject = {m_desk.document.workspace(), m_desk.document.mask()};
    roles.request.maxNewTokens = m_desk.document.decoding().maxNewTokens;
    try {
        m_form->fill(roles);
        m_desk.runner.ask(roles);
    } catch (const InputError& error) {
        emit m_desk.notices.failed(error.what());
    }
}

void RolesTab::showRoles() {
    const auto& document = m_desk.document;
    const auto* roles = document.study().latest<RoleAnalysis>();
    m_results->setReport(roles ? roles->report : nullptr);
    m_results->setVisible(roles != nullptr);
    if (roles || !m_desk.focus.badges().empty())
        m_desk.focus.setBadges(roles ? roleBadges(*roles, document.mask()) : std::map<HeadId, QString>());
    if (!roles) {
        m_status->setText(tr(
            "Press Find roles to test each self-attention head under the current mask: does it follow a fixed offset, "
            "a syntactic relation or rare words, or continue a repeated sequence? Without a parse, syntax is not "
            "tested."));
        m_status->setToolTip({});
        return setTone(m_status, Tone::Muted);
    }
    const auto staleness = describeStaleness(*roles, document.mask());
    QStringList parts{staleness, toQString(roles->counts()) + '.', toQString(roles->sources())}, caveats;
    if (roles->subject.set != document.workspace())
        parts << tr("These roles were found with the test set %1.").arg(document.nameOf(roles->subject.set));
    for (const auto& caveat : roles->caveats())
        caveats << toQString(caveat.text);
    m_status->setText((parts + toQStrings(roles->report->notes)).join(' ').trimmed());
    m_status->setToolTip(caveats.isEmpty() ? QString() : plainToolTip(caveats.join('\n')));
    setTone(m_status, staleness.isEmpty() ? Tone::Plain : Tone::Caution);
}

void RolesTab::showProgress() {
    const auto progress = m_desk.runner.progressOf(RoleAnalysis::description);
    m_start->setText(progress ? tr("Cancel") : tr("Find roles"));
    m_progress->setVisible(progress.has_value());
    if (progress)
        setFraction(m_progress, progress->done, progress->total);
}

} // namespace headscope
