#include "app/gui/pages/roles/roleresults.h"

#include "app/gui/pages/roles/rolebars.h"
#include "app/gui/pages/roles/roleexamples.h"
#include "app/gui/pages/roles/rolesummary.h"
#include "app/gui/pages/roles/roletablemodel.h"
#include "app/gui/state/desk.h"
#include "app/gui/state/paths.h"
#include "engine/study/command.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QCheckBox>
#include <QHeaderView>
#include <QLabel>
#include <QScopedValueRollback>
#include <QSortFilterProxyModel>
#include <QTreeView>

namespace headscope {
namespace {

template <typename Wanted>
std::vector<RoleScore> testsWhere(const std::shared_ptr<const RoleReport>& report, Wanted isWanted) {
    std::vector<RoleScore> tests;
    if (report)
        std::ranges::copy_if(report->scores, std::back_inserter(tests), isWanted);
    return tests;
}

} // namespace

RoleResults::RoleResults(Desk& desk, QWidget* parent)
    : QSplitter(parent), m_desk(desk), m_model(new RoleTableModel(this)), m_sorted(new QSortFilterProxyModel(this)),
      m_table(new QTreeView), m_showsAll(new QCheckBox(tr("List tests that gave no role"))),
      m_heading(headingLabel({})), m_saver(new FigureSaver), m_bars(new RoleBars), m_examples(new RoleExamples) {
    m_examples->setObjectName("roleExamples");
    addWidget(createTable());
    auto* evidence = new QWidget;
    auto* column = columnIn(evidence);
    column->addWidget(createPlot(), 1);
    column->addWidget(m_examples, 1);
    addWidget(evidence);
    m_saver->setEnabled(false);
    setChildrenCollapsible(false);
    setHandleWidth(spacing::usual);
    setSizes({4800, 5200});
    connect(&desk.focus, &Focus::currentHeadChanged, this, [this] { showEvidence(); });
    connect(&desk.focus, &Focus::evidenceRequested, this, [this] { showEvidence(); });
}

QWidget* RoleResults::createTable() {
    m_sorted->setSourceModel(m_model);
    m_sorted->setSortRole(Qt::UserRole);
    m_table->setObjectName("roles");
    m_table->setAccessibleName(tr("Roles"));
    m_table->setModel(m_sorted);
    m_table->setRootIsDecorated(false);
    m_table->setUniformRowHeights(true);
    m_table->setAllColumnsShowFocus(true);
    m_table->setSortingEnabled(true);
    m_table->sortByColumn(RoleTableModel::Head, Qt::AscendingOrder);
    m_table->header()->setStretchLastSection(false);
    m_table->header()->setResizeContentsPrecision(100);
    m_table->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_table->header()->setSectionResizeMode(RoleTableModel::Test, QHeaderView::Stretch);
    connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this, [this](const QModelIndex& row) {
        if (!row.isValid() || m_isSyncing)
            return;
        const QScopedValueRollback isLeading(m_isSyncing, true);
        const auto& test = m_model->tests().at(m_sorted->mapToSource(row).row());
        m_desk.focus.setCurrentHead(test.head);
        showEvidence(testTitle(test));
    });
    m_showsAll->setObjectName("allTests");
    connect(m_showsAll, &QCheckBox::toggled, this, &RoleResults::fillTable);

    auto* pane = new QWidget;
    auto* layout = columnIn(pane, spacing::tight);
    layout->addWidget(m_table);
    layout->addWidget(m_showsAll, 0, Qt::AlignLeft);
    return pane;
}

QWidget* RoleResults::createPlot() {
    m_heading->setObjectName("roleHeading");
    asParagraph(m_heading);
    connect(m_bars, &RoleBars::testChosen, this,
            [this](int index) { showEvidence(testTitle(m_bars->tests().at(index))); });
    m_saver->setObjectName("saveRoles");
    m_saver->addFigure(tr("This head"), [this] {
        const auto head = toQString(m_desk.focus.currentHead().name());
        return figureOf("roles-" + head, tr("Role tests of %1").arg(head), m_bars->tests(), m_bars->tests());
    });
    m_saver->addFigure(tr("All heads"), [this] {
        return figureOf("roles", tr("Head roles"), testsWhere(m_report, &RoleScore::hasRole),
                        testsWhere(m_report, [](const auto&) { return true; }));
    });

    auto* pane = new QWidget;
    auto* layout = columnIn(pane, 0);
    layout->addWidget(m_heading);
    layout->addWidget(m_bars, 1);
    return pane;
}

void RoleResults::setReport(std::shared_ptr<const RoleReport> report) {
    if (report == m_report)
        return;
    m_report = std::move(report);
    m_saver->setEnabled(m_report != nullptr);
    fillTable();
}

void RoleResults::fillTable() {
    m_model->setTests(testsWhere(
        m_report, [showsAll = m_showsAll->isChecked()](const auto& test) { return showsAll || test.hasRole; }));
    showEvidence();
}

void RoleResults::showEvidence(const QString& title) {
    const auto head = m_desk.focus.currentHead();
    auto tests = testsWhere(m_report, [head](const auto& test) { return test.head == head; });
    const auto chosen = std::ranges::max_element(tests, {}, [&title](const RoleScore& test) {
        return std::tuple(testTitle(test) == title, test.hasRole, test.hasRole ? -static_cast<int>(test.role) : 0,
                          test.score - test.threshold);
    });
    const auto name = toQString(head.name());
    const auto roles = std::ranges::count(tests, true, &RoleScore::hasRole);
    m_heading->setText(!m_report ? QString()
                       : tests.empty()
                           ? tr("%1 is not tested: %2. Choose a row or another head.").arg(name, whyUntested(head))
                       : roles == 0 ? tr("%1 has no role").arg(name)
                                    : tr("%1 passes %2 of %3 tests").arg(name).arg(roles).arg(tests.size()));
    m_examples->setTest(tests.empty() ? std::nullopt : std::optional(*chosen));
    if (!m_isSyncing)
        markRow(tests.empty() ? nullptr : &*chosen);
    const auto index = static_cast<int>(chosen - tests.begin());
    m_bars->setTests(std::move(tests), index);
}

QString RoleResults::whyUntested(HeadId head) const {
    if (head.layer.kind == AttentionKind::Cross)
        return tr("roles are defined for self-attention");
    return m_desk.document.study().latest<RoleAnalysis>()->subject.mask.isOffEverywhere(head)
               ? tr("it was off")
               : tr("it had no sentences to read");
}

void RoleResults::markRow(const RoleScore* test) {
    const auto& rows = m_model->tests();
    const auto row = std::ranges::find_if(rows, [test](const RoleScore& other) {
        return test && other.head == test->head && other.detail == test->detail;
    });
    const auto index = m_sorted->mapFromSource(m_model->index(static_cast<int>(row - rows.begin()), 0));
    const QScopedValueRollback isFollowing(m_isSyncing, true);
    m_table->setCurrentIndex(index);
    if (!index.isValid())
        m_table->clearSelection();
}

Figure RoleResults::figureOf(const QString& name, const QString& title, const std::vector<RoleScore>& drawn,
                             const std::vector<RoleScore>& listed) const {
    // Another model may have been opened while the file was being chosen.
    const auto* roles = m_desk.document.study().latest<RoleAnalysis>();
    if (!roles)
        return {};
    Figure figure{.name = name,
                  .title = title,
                  .caption =
                      tr("%1. %2 A star marks a role.")
                          .arg(shortModelName(m_desk.document.info()->request.model), toQString(roles->sources())),
                  .caveat = describeStaleness(*roles, m_desk.document.mask()),
                  .size = RoleBars::sizeOnPaper(drawn)};
    if (!drawn.empty())
        figure.paint = [drawn](QPainter& painter, QSizeF size) {
            RoleBars::draw(painter, size, drawn, paperPalette());
        };
    figure.command = toQString(commandOf(*roles, m_desk.document.study()));
    figure.numbers = [listed] { return roleTable({.scores = listed}); };
    return figure;
}

} // namespace headscope
