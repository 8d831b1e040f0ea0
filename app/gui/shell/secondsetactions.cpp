#include "app/gui/shell/secondsetactions.h"

#include "app/gui/open/secondsetdialog.h"
#include "app/gui/state/secondset.h"
#include "widgets/messagebar.h"

#include <QMenu>

namespace headscope {

SecondSetActions::SecondSetActions(Workbench& workbench, MessageBar& messages, QMenu& menu, QWidget* window)
    : QObject(window), m_workbench(workbench), m_messages(messages), m_window(window) {
    auto* second = &workbench.secondSet();
    auto* open = menu.addAction(tr("Open second &data set…"), tr("Ctrl+D"), this, &SecondSetActions::showDialog);
    auto* swap = menu.addAction(tr("S&wap the two data sets"), &workbench, &Workbench::swapSets);
    auto* close = menu.addAction(tr("&Close second data set"), second, &SecondSet::close);
    const auto enable = [&workbench, open, swap, close] {
        open->setEnabled(workbench.hasData());
        for (auto* action : {swap, close})
            action->setEnabled(workbench.secondWorkspace() != nullptr);
    };
    enable();
    connect(&workbench, &Workbench::secondSetChanged, this, enable);

    connect(second, &SecondSet::fileWanted, open, &QAction::trigger);
    connect(second, &SecondSet::opened, this, &SecondSetActions::showNotes);
    connect(second, &SecondSet::labelsRefused, this, [this, second](const QString& message, const LabelOffer& offer) {
        offerLabels(message, offer, *second->lastRequest(), Tone::Bad);
    });
    connect(second, &SecondSet::labelsDoubted, this, [this, second](const Evaluation& evaluation) {
        const auto& request = infoOf(second->workspace()).request;
        offerLabels(second->nameOf(second->workspace()) + ": " + toQString(evaluation.labelWarning),
                    evaluation.betterLabels, {request.data, request.prefix}, Tone::Caution);
    });
}

void SecondSetActions::showDialog() {
    const auto& info = *m_workbench.info();
    // Two sets for one model mostly share these.
    const DataRequest likeTheFirst{{.labels = info.request.data.labels}, info.request.prefix};
    auto* dialog = new SecondSetDialog(info, m_workbench.secondSet().lastRequest().value_or(likeTheFirst),
                                       m_workbench.previewer(), m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog] {
        m_messages.hide();
        m_workbench.secondSet().open(dialog->request());
    });
    connect(&m_workbench, &Workbench::opened, dialog, &QDialog::reject);
    dialog->open();
}

void SecondSetActions::showNotes() {
    const auto& second = m_workbench.secondWorkspace();
    QStringList notes;
    for (const auto& note : infoOf(second).notes)
        if (std::ranges::count(m_workbench.info()->notes, note) == 0)
            notes << m_workbench.secondSet().nameOf(second) + ": " + toQString(note);
    if (notes.isEmpty())
        return;
    // A second set that is reopened along with the first must not hide what was said of that.
    if (!m_messages.text().isEmpty())
        notes.prepend(m_messages.text());
    m_messages.showMessage(notes.join('\n'), Tone::Caution);
}

void SecondSetActions::offerLabels(const QString& message, const std::optional<LabelOffer>& offer, DataRequest request,
                                   Tone tone) {
    m_messages.showMessage(message, tone);
    if (!offer)
        return;
    request.data.labels = offer->labels;
    m_messages.offerLabels(*offer, [this, request] {
        m_messages.hide();
        m_workbench.secondSet().open(request);
    });
}

} // namespace headscope
