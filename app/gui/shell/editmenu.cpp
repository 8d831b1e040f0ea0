#include "app/gui/shell/editmenu.h"

#include "app/gui/shell/filemenu.h"
#include "app/gui/shell/namedmaskmenu.h"
#include "app/gui/state/resultcommands.h"
#include "widgets/look.h"

#include <QApplication>
#include <QClipboard>
#include <QRegularExpression>

namespace headscope {

EditMenu::EditMenu(Workbench& workbench, QWidget* parent) : QMenu(tr("&Edit"), parent), m_workbench(workbench) {
    addHistoryActions();
    addSeparator();
    addClipboardActions();
    addSeparator();
    auto* named = new NamedMaskMenu(workbench, parent);
    needingWorkspace(workbench, addAction(tr("&Name this mask…"), tr("Ctrl+M"), named, &NamedMaskMenu::askForName),
                     "nameMask");
    needingWorkspace(workbench, addMenu(named), "namedMasks");
    addSeparator();
    addAction(tr("Pre&ferences…"), tr("Ctrl+,"), this, &EditMenu::preferencesWanted);
}

void EditMenu::addHistoryActions() {
    auto* undo = m_workbench.undoStack()->createUndoAction(this);
    undo->setObjectName("undo");
    undo->setIconText(tr("Undo"));
    undo->setShortcut(QKeySequence::Undo);
    auto* redo = m_workbench.undoStack()->createRedoAction(this);
    redo->setObjectName("redo");
    redo->setIconText(tr("Redo"));
    redo->setShortcuts({tr("Ctrl+Shift+Z"), tr("Ctrl+Y")});
    addActions({undo, redo});
    auto* reset =
        addAction(tr("Re&set: all heads on"), tr("Ctrl+R"), this, [this] { m_workbench.changeMask({}, tr("Reset")); });
    reset->setIconText(tr("Reset"));
    m_mainActions = {undo, redo, needingWorkspace(m_workbench, reset, "reset")};
}

void EditMenu::addClipboardActions() {
    needingWorkspace(m_workbench, addAction(tr("&Copy mask"), QKeySequence::Copy, this, &EditMenu::copyMask),
                     "copyMask");
    needingWorkspace(m_workbench, addAction(tr("&Paste mask"), QKeySequence::Paste, this, &EditMenu::pasteMask),
                     "pasteMask");
    const auto copyCommand = [this] { QApplication::clipboard()->setText(impactCommand(m_workbench)); };
    auto* command = addAction(tr("Copy the impact as c&ommand"), tr("Ctrl+Shift+C"), this, copyCommand);
    command->setEnabled(false);
    connect(&m_workbench, &Workbench::opened, command, [this, command] { command->setEnabled(m_workbench.hasData()); });
}

void EditMenu::copyMask() {
    QApplication::clipboard()->setText(toQString(m_workbench.mask().spelling(m_workbench.info()->layout)));
    if (m_workbench.mask().weights())
        emit m_workbench.noted(tr("The heads were copied, but not the changed weights. An export holds both."));
}

void EditMenu::pasteMask() {
    static const QRegularExpression flagAndQuotes(R"(^\s*--off[\s=]|["'])");
    const auto text = QApplication::clipboard()->text().remove(flagAndQuotes);
    if (text.trimmed().isEmpty())
        emit m_workbench.failed(tr("The clipboard holds no mask. Copy one such as enc.0.3,enc.2.* first."));
    else
        m_workbench.setMaskFromText(text, tr("Paste mask"));
}

} // namespace headscope
