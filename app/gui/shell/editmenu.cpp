#include "app/gui/shell/editmenu.h"

#include "app/gui/shell/filemenu.h"
#include "app/gui/shell/namedmaskmenu.h"
#include "widgets/look.h"
#include "widgets/symbols.h"

#include <QApplication>
#include <QClipboard>
#include <QRegularExpression>

namespace headscope {

EditMenu::EditMenu(Desk& desk, QWidget* parent) : QMenu(tr("&Edit"), parent), m_desk(desk) {
    addHistoryActions();
    addSeparator();
    addClipboardActions();
    addSeparator();
    auto* named = new NamedMaskMenu(desk, parent);
    needingWorkspace(desk, addAction(tr("&Name this mask…"), tr("Ctrl+M"), named, &NamedMaskMenu::askForName),
                     "nameMask");
    needingWorkspace(desk, addMenu(named), "namedMasks");
    addSeparator();
    addAction(tr("Pre&ferences…"), tr("Ctrl+,"), this, &EditMenu::preferencesWanted);
}

void EditMenu::addHistoryActions() {
    auto* undo = m_desk.document.undoStack()->createUndoAction(this);
    undo->setObjectName("undo");
    undo->setIconText(tr("Undo"));
    undo->setShortcut(QKeySequence::Undo);
    auto* redo = m_desk.document.undoStack()->createRedoAction(this);
    redo->setObjectName("redo");
    redo->setIconText(tr("Redo"));
    redo->setShortcuts({tr("Ctrl+Shift+Z"), tr("Ctrl+Y")});
    undo->setIcon(symbol("undo"));
    redo->setIcon(symbol("redo"));
    for (auto* action : {undo, redo})
        action->setIconVisibleInMenu(false);
    addActions({undo, redo});
    auto* reset = addAction(tr("Re&set: all heads on"), tr("Ctrl+R"), this,
                            [this] { m_desk.document.changeMask({}, tr("Reset")); });
    reset->setIconText(tr("Reset"));
    m_mainActions = {undo, redo, needingWorkspace(m_desk, reset, "reset")};
}

void EditMenu::addClipboardActions() {
    needingWorkspace(m_desk, addAction(tr("&Copy mask"), QKeySequence::Copy, this, &EditMenu::copyMask), "copyMask");
    needingWorkspace(m_desk, addAction(tr("&Paste mask"), QKeySequence::Paste, this, &EditMenu::pasteMask),
                     "pasteMask");
    const auto copyCommand = [this] { QApplication::clipboard()->setText(m_desk.impact.command()); };
    auto* command = addAction(tr("Copy the impact as c&ommand"), tr("Ctrl+Shift+C"), this, copyCommand);
    command->setEnabled(false);
    connect(&m_desk.document, &Document::opened, command,
            [this, command] { command->setEnabled(m_desk.document.hasData()); });
}

void EditMenu::copyMask() {
    QApplication::clipboard()->setText(toQString(m_desk.document.mask().spelling(m_desk.document.info()->layout)));
    if (m_desk.document.mask().weights())
        emit m_desk.notices.noted(tr("The heads were copied, but not the changed weights. An export holds both."));
}

void EditMenu::pasteMask() {
    static const QRegularExpression flagAndQuotes(R"(^\s*(?:--off[\s=]\s*)?(["']?)(.*)\1\s*$)",
                                                  QRegularExpression::DotMatchesEverythingOption);
    const auto text = flagAndQuotes.match(QApplication::clipboard()->text()).captured(2);
    if (text.trimmed().isEmpty())
        emit m_desk.notices.failed(tr("The clipboard holds no mask. Copy one such as enc.0.3,enc.2.* first."));
    else
        m_desk.document.setMaskFromText(text, tr("Paste mask"));
}

} // namespace headscope
