#include "app/gui/pages/roles/rolespage.h"

#include "app/gui/controls/fieldform.h"
#include "app/gui/pages/roles/roleresults.h"
#include "app/gui/pages/roles/rolesummary.h"
#include "engine/core/errors.h"
#include "widgets/controlnames.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/pageheader.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace headscope {

RolesPage::RolesPage(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_form(new FieldForm(RoleAnalysis())), m_header(new PageHeader),
      m_status(asParagraph(plainLabel({}, Tone::Muted))), m_results(new RoleResults(desk)) {
    setObjectName("rolesPage");
    m_header->addControl(m_results->saver());
    m_status->setObjectName("roleStatus");
    auto* layout = pageIn(this);
    layout->addWidget(m_header);
    layout->addWidget(m_form);
    layout->addWidget(m_status);
    layout->addWidget(m_results, 1);
    auto policy = m_results->sizePolicy();
    policy.setRetainSizeWhenHidden(true);
    m_results->setSizePolicy(policy);

    connect(m_header->primary(), &QPushButton::clicked, this, &RolesPage::startOrCancel);
    connect(&desk.activities, &Activities::changed, this, &RolesPage::showProgress);
    connect(&desk.runner, &Runner::changed, this, &RolesPage::showProgress);
    connect(&desk.document, &Document::opened, this, [this] {
        if (const auto* roles = m_desk.document.study().latest<RoleAnalysis>())
            m_form->showOptionsOf(*roles);
        showRoles();
    });
    connect(&desk.document, &Document::maskChanged, this, &RolesPage::showRoles);
    connect(&desk.document, &Document::resultChanged, this, [this](const AnalysisKind* kind) {
        if (kind == &RoleAnalysis::description)
            showRoles();
    });
    connect(&desk.focus, &Focus::evidenceRequested, this, [this] { m_desk.focus.showPage(this); });
    showProgress();
}

void RolesPage::startOrCancel() {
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

void RolesPage::showRoles() {
    const auto& document = m_desk.document;
    const auto* roles = document.study().latest<RoleAnalysis>();
    m_results->setReport(roles ? roles->report : nullptr);
    m_results->setVisible(roles != nullptr);
    if (roles || !m_desk.focus.badges().empty())
        m_desk.focus.setBadges(roles ? roleBadges(*roles, document.mask()) : std::map<HeadId, QString>());
    if (!roles) {
        m_header->setFinding(tr("Tests each self-attention head under the current mask: does it follow a fixed offset, "
                                "a syntactic relation or rare words, or continue a repeated sequence?"));
        m_status->setText(tr("Press Find roles. Without a parse, syntax is not tested."));
        m_status->setToolTip({});
        return;
    }
    const auto staleness = describeStaleness(*roles, document.mask());
    m_header->setFinding(
        tr("%1 Heads with each role: %2.").arg(withControlNames(staleness), toQString(roles->counts())).trimmed(),
        staleness.isEmpty() ? Tone::Plain : Tone::Caution);
    QStringList parts{toQString(roles->sources())}, caveats;
    if (roles->subject.set != document.workspace())
        parts << tr("These roles were found with the test set %1.").arg(document.nameOf(roles->subject.set));
    for (const auto& caveat : roles->caveats())
        caveats << toQString(caveat.text);
    m_status->setText(withControlNames((parts + toQStrings(roles->report->notes)).join(' ')));
    m_status->setToolTip(caveats.isEmpty() ? QString() : plainToolTip(withControlNames(caveats.join('\n'))));
}

void RolesPage::showProgress() {
    const auto progress = m_desk.runner.progressOf(RoleAnalysis::description);
    m_header->primary()->setText(progress ? tr("Stop") : tr("Find roles"));
    m_header->setProgress(progress.has_value(), progress ? progress->done : 0, progress ? progress->total : 0);
}

} // namespace headscope
