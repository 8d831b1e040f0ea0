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

    // A model with few layers leaves more room to the attention map, and a deep one needs it for its rows.
    connect(&workbench, &Workbench::opened, this, [&workbench, splitter] {
        const auto rows = workbench.info()->layout.layers().size();
        const int share = rows > 20 ? 7200 : rows > 8 ? 6000 : 5200;
        splitter->setSizes({share, 10000 - share});
    });
}

QString describeWorkspace(const WorkspaceInfo& info) {
    QStringList parts{shortModelName(info.request.model), toQString(taskName(info.task))};
    if (const auto& options = info.request.modelOptions; !options.targetLanguage.empty())
        parts << toQString(options.sourceLanguage + " → " + options.targetLanguage);
    if (!info.examples.empty())
        parts << QObject::tr("%1 (%2)").arg(fromPath(info.request.data.path.filename()),
                                            formatCount(std::ssize(info.examples)));
    if (info.task == Task::Translation && info.request.bleuTokenizer != BleuTokenizer::Standard)
        parts << QObject::tr("BLEU tokeniser %1").arg(toQString(bleuTokenizerName(info.request.bleuTokenizer)));
    parts << toQString(info.device).toUpper();
    return parts.join(" · ");
}

} // namespace headscope
