#include "app/gui/open/referencelist.h"

#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QFileDialog>
#include <QListWidget>
#include <QPushButton>

namespace headscope {

ReferenceList::ReferenceList(QWidget* parent)
    : QWidget(parent), m_list(new QListWidget), m_remove(new QPushButton(tr("Remove"))),
      m_swap(new QPushButton(tr("Swap"))), m_offers(new QWidget) {
    m_list->setObjectName("references");
    m_list->setToolTip(tr("Translations of a plain-text test set, line by line. Add or drop one file or several."));
    m_list->setTextElideMode(Qt::ElideLeft);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_list->setFixedHeight(3 * fontMetrics().lineSpacing() + 2);
    setFocusProxy(m_list);
    m_remove->setObjectName("removeReference");
    m_swap->setObjectName("swapReference");
    m_swap->setToolTip(tr("Use this file as the test set, and the test set as a reference"));
    auto* add = new QPushButton(tr("Add…"));
    add->setObjectName("addReference");
    const auto chosen = [this] { return std::max(m_list->currentRow(), 0); };
    connect(add, &QPushButton::clicked, this, &ReferenceList::browse);
    connect(m_swap, &QPushButton::clicked, this, [this, chosen] { emit swapClicked(chosen()); });
    connect(m_remove, &QPushButton::clicked, this, [this, chosen] {
        auto others = paths();
        others.removeAt(chosen());
        setPaths(others);
    });

    auto* layout = rowIn(this);
    layout->addWidget(m_list, 1);
    rowIn(m_offers);
    layout->addWidget(m_offers, 0, Qt::AlignTop);
    for (auto* button : {m_swap, m_remove, add}) {
        button->setAutoDefault(false);
        layout->addWidget(button, 0, Qt::AlignTop);
    }
    setPaths({});
}

QStringList ReferenceList::paths() const {
    QStringList paths;
    for (int row = 0; row < m_list->count(); ++row)
        paths << m_list->item(row)->text();
    return paths;
}

void ReferenceList::setPaths(QStringList paths) {
    paths.removeDuplicates();
    m_list->clear();
    m_list->addItems(paths);
    for (auto* button : {m_swap, m_remove})
        button->setEnabled(!paths.isEmpty());
    showOffers();
    emit changed();
}

void ReferenceList::offer(const QStringList& candidates) {
    constexpr int mostOffers = 2;
    if (std::exchange(m_candidates, candidates) == candidates)
        return;
    qDeleteAll(m_offers->findChildren<QPushButton*>());
    for (const auto& path : candidates.mid(0, mostOffers)) {
        auto* button = pushButton("offeredReference", tr("Use %1").arg(menuText(QFileInfo(path).fileName())),
                                  tr("This file lies beside the test set"));
        connect(button, &QPushButton::clicked, this, [this, path] { addPaths({path}); });
        m_offers->layout()->addWidget(button);
    }
    showOffers();
}

void ReferenceList::showOffers() {
    m_offers->setVisible(m_list->count() == 0 && !m_candidates.isEmpty());
}

void ReferenceList::browse() {
    auto* dialog = new QFileDialog(this, tr("Reference translations"), QFileInfo(paths().value(0)).path());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFiles);
    connect(dialog, &QFileDialog::filesSelected, this, &ReferenceList::addPaths);
    dialog->open();
}

} // namespace headscope
