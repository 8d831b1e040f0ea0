#include "app/gui/workspacepage.h"

#include "app/gui/heatmapsection.h"
#include "app/gui/impactsection.h"
#include "app/gui/paths.h"
#include "app/gui/sentencesection.h"
#include "widgets/look.h"

#include <QBoxLayout>
#include <QSplitter>

namespace headscope {

WorkspacePage::WorkspacePage(Workbench& workbench, QWidget* parent)
    : QWidget(parent), m_heatmaps(new HeatmapSection(workbench)) {
    auto* divider = new QFrame;
    divider->setFrameStyle(QFrame::VLine | QFrame::Plain);
    divider->setForegroundRole(QPalette::Midlight);
    auto* top = new QWidget;
    auto* row = new QHBoxLayout(top);
    row->setContentsMargins({});
    row->setSpacing(12);
    row->addWidget(m_heatmaps, 1);
    row->addWidget(divider);
    row->addWidget(new ImpactSection(workbench));

    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setChildrenCollapsible(false);
    splitter->setHandleWidth(12);
    splitter->addWidget(top);
    splitter->addWidget(new SentenceSection(workbench));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(12, 8, 12, 2);
    layout->addWidget(splitter);

    // A model with few layers leaves more room to the attention map.
    connect(&workbench, &Workbench::opened, this, [&workbench, splitter] {
        const int share = workbench.info()->layout.layers().size() > 8 ? 6000 : 4600;
        splitter->setSizes({share, 10000 - share});
    });
}

QString describeWorkspace(const WorkspaceInfo& info) {
    QStringList parts{shortModelName(info.request.model)};
    if (!info.examples.empty())
        parts << QObject::tr("%1 (%2)").arg(fromPath(info.request.data.path.filename()),
                                            formatCount(std::ssize(info.examples)));
    parts << toQString(info.device).toUpper();
    return parts.join(" · ");
}

} // namespace headscope
