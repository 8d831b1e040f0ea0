#include "app/gui/shell/setactions.h"

#include "app/gui/open/setdialog.h"
#include "widgets/messagebar.h"

#include <QAction>

namespace headscope {

SetActions::SetActions(Desk& desk, MessageBar& messages, QWidget* window)
    : QObject(window), m_desk(desk), m_messages(messages), m_window(window) {
    auto* opener = &desk.opener;
    auto* open = new QAction(this);
    open->setShortcut(tr("Ctrl+D"));
    auto* swap = new QAction(tr("S&wap the two data sets"), this);
    auto* close = new QAction(tr("&Close second data set"), this);
    m_actions = {open, swap, close};
    connect(open, &QAction::triggered, this, &SetActions::showDialog);
    connect(swap, &QAction::triggered, &desk.document, &Document::swapSets);
    connect(close, &QAction::triggered, opener, &Opener::closeSecond);
    const auto enable = [&desk, open, swap, close] {
        open->setText(!desk.document.hasData()    ? tr("A&dd a test set…")
                      : desk.document.secondSet() ? tr("Replace the secon&d set…")
                                                  : tr("A&dd a second set…"));
        open->setEnabled(desk.document.info() != nullptr);
        for (auto* action : {swap, close})
            action->setEnabled(desk.document.secondSet() != nullptr);
    };
    enable();
    connect(&desk.document, &Document::secondSetChanged, this, enable);

    connect(&desk.document, &Document::secondSetChanged, this, [this] { m_hasDoubtedLabels = false; });
    connect(&desk.impact, &LiveImpact::changed, this, &SetActions::reviewLabels);
    connect(opener, &Opener::setWanted, open, &QAction::trigger);
    connect(opener, &Opener::secondOpened, this, &SetActions::showNotes);
    connect(opener, &Opener::secondLabelsRefused, this,
            [this, opener](const QString& message, const LabelOffer& offer) {
                offerLabels(message, offer, *opener->lastSecondRequest(), Tone::Bad);
            });
}

void SetActions::reviewLabels() {
    const auto second = m_desk.document.secondSet();
    const auto* review = second ? labelReviewOf(m_desk.document.study(), second) : nullptr;
    if (review && review->isComplete() && !review->labelWarning.empty() && !std::exchange(m_hasDoubtedLabels, true))
        offerLabels(m_desk.document.nameOf(second) + ": " + toQString(review->labelWarning), review->betterLabels,
                    dataRequestOf(second), Tone::Caution);
}

void SetActions::showDialog() {
    const auto& info = *m_desk.document.info();
    // Two sets for one model mostly share these.
    const DataRequest likeTheFirst{{.labels = info.request.data.labels}, info.request.prefix};
    auto* dialog =
        new SetDialog(info, m_desk.opener.lastSecondRequest().value_or(likeTheFirst), m_desk.previewer, m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog] {
        m_messages.hide();
        m_desk.opener.addSet(dialog->request());
    });
    connect(&m_desk.document, &Document::opened, dialog, &QDialog::reject);
    dialog->open();
}

void SetActions::showNotes() {
    const auto& second = m_desk.document.secondSet();
    QStringList notes;
    for (const auto& note : infoOf(second).notes)
        if (std::ranges::count(m_desk.document.info()->notes, note) == 0)
            notes << m_desk.document.nameOf(second) + ": " + toQString(note);
    if (notes.isEmpty())
        return;
    // A second set that is reopened along with the first must not hide what was said of that.
    if (!m_messages.text().isEmpty())
        notes.prepend(m_messages.text());
    m_messages.showMessage(notes.join('\n'), Tone::Caution);
}

void SetActions::offerLabels(const QString& message, const std::optional<LabelOffer>& offer, DataRequest request,
                             Tone tone) {
    m_messages.showMessage(message, tone);
    if (!offer)
        return;
    request.data.labels = offer->labels;
    m_messages.offerLabels(*offer, [this, request] {
        m_messages.hide();
        m_desk.opener.addSet(request);
    });
}

} // namespace headscope
