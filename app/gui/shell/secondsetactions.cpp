#include "app/gui/shell/secondsetactions.h"

#include "app/gui/open/secondsetdialog.h"
#include "widgets/messagebar.h"

#include <QMenu>

namespace headscope {

SecondSetActions::SecondSetActions(Desk& desk, MessageBar& messages, QMenu& menu, QWidget* window)
    : QObject(window), m_desk(desk), m_messages(messages), m_window(window) {
    auto* opener = &desk.opener;
    auto* open = menu.addAction(tr("Open second &data set…"), tr("Ctrl+D"), this, &SecondSetActions::showDialog);
    auto* swap = menu.addAction(tr("S&wap the two data sets"), &desk.document, &Document::swapSets);
    auto* close = menu.addAction(tr("&Close second data set"), opener, &Opener::closeSecond);
    const auto enable = [&desk, open, swap, close] {
        open->setEnabled(desk.document.hasData());
        for (auto* action : {swap, close})
            action->setEnabled(desk.document.secondSet() != nullptr);
    };
    enable();
    connect(&desk.document, &Document::secondSetChanged, this, enable);

    connect(&desk.document, &Document::secondSetChanged, this, [this] { m_hasDoubtedLabels = false; });
    connect(&desk.impact, &LiveImpact::changed, this, &SecondSetActions::reviewLabels);
    connect(opener, &Opener::secondFileWanted, open, &QAction::trigger);
    connect(opener, &Opener::secondOpened, this, &SecondSetActions::showNotes);
    connect(opener, &Opener::secondLabelsRefused, this,
            [this, opener](const QString& message, const LabelOffer& offer) {
                offerLabels(message, offer, *opener->lastSecondRequest(), Tone::Bad);
            });
}

void SecondSetActions::reviewLabels() {
    const auto second = m_desk.document.secondSet();
    const auto* review = second ? labelReviewOf(m_desk.document.study(), second) : nullptr;
    if (review && review->isComplete() && !review->labelWarning.empty() && !std::exchange(m_hasDoubtedLabels, true))
        offerLabels(m_desk.document.nameOf(second) + ": " + toQString(review->labelWarning), review->betterLabels,
                    dataRequestOf(second), Tone::Caution);
}

void SecondSetActions::showDialog() {
    const auto& info = *m_desk.document.info();
    // Two sets for one model mostly share these.
    const DataRequest likeTheFirst{{.labels = info.request.data.labels}, info.request.prefix};
    auto* dialog =
        new SecondSetDialog(info, m_desk.opener.lastSecondRequest().value_or(likeTheFirst), m_desk.previewer, m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog] {
        m_messages.hide();
        m_desk.opener.openSecond(dialog->request());
    });
    connect(&m_desk.document, &Document::opened, dialog, &QDialog::reject);
    dialog->open();
}

void SecondSetActions::showNotes() {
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

void SecondSetActions::offerLabels(const QString& message, const std::optional<LabelOffer>& offer, DataRequest request,
                                   Tone tone) {
    m_messages.showMessage(message, tone);
    if (!offer)
        return;
    request.data.labels = offer->labels;
    m_messages.offerLabels(*offer, [this, request] {
        m_messages.hide();
        m_desk.opener.openSecond(request);
    });
}

} // namespace headscope
