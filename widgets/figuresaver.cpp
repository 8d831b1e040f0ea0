#include "widgets/figuresaver.h"

#include "engine/core/errors.h"
#include "widgets/inputguard.h"

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QMenu>
#include <QMessageBox>
#include <QRegularExpression>

namespace headscope {
namespace {

/// Where the last figure went.
QString& lastFolder() {
    static QString folder;
    return folder;
}

Figure withWindowCaveat(Figure figure, const QWidget* owner) {
    figure.caveat = (windowCaveat(owner) + ' ' + figure.caveat).trimmed();
    return figure;
}

void saveOrComplain(QWidget* owner, const Figure& figure, const QString& path) {
    try {
        requireNoInput(owner, path);
        saveFigure(withWindowCaveat(figure, owner), path);
        lastFolder() = QFileInfo(path).absolutePath();
    } catch (const InputError& error) {
        auto* box = new QMessageBox(QMessageBox::Warning, FigureSaver::tr("Not saved"), {}, QMessageBox::Ok, owner);
        box->setAttribute(Qt::WA_DeleteOnClose);
        box->setTextFormat(Qt::PlainText);
        box->setText(error.what());
        box->open();
    }
}

void askForFile(QWidget* owner, const FigureSource& source, const QString& format) {
    const auto suffix = format.toLower();
    auto name = source().name.replace(QRegularExpression(R"([^\p{L}\p{N}._-]+)"), "-");
    auto* dialog = new QFileDialog(owner, FigureSaver::tr("Save as %1").arg(format), lastFolder(),
                                   QString("%1 (*.%2)").arg(format, suffix));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(suffix);
    dialog->selectFile((name.isEmpty() ? "figure" : name) + "." + suffix);
    QObject::connect(dialog, &QFileDialog::fileSelected, owner,
                     [owner, source](const QString& path) { saveOrComplain(owner, source(), path); });
    dialog->open();
}

void addSaveActions(QMenu* menu, QWidget* owner, const FigureSource& source) {
    QList<QAction*> actions;
    for (const auto* format : {"PNG", "SVG", "PDF", "CSV"})
        actions << menu->addAction(QString(format) + "…", owner,
                                   [owner, source, format] { askForFile(owner, source, format); });
    menu->addSeparator();
    auto* copy = menu->addAction(FigureSaver::tr("Copy as command"), owner,
                                 [source] { QApplication::clipboard()->setText(source().command); });
    QObject::connect(menu, &QMenu::aboutToShow, owner, [actions, copy, source] {
        const auto figure = source();
        copy->setEnabled(!figure.command.isEmpty());
        for (auto* action : actions)
            action->setEnabled(action == actions.back() ? static_cast<bool>(figure.numbers)
                                                        : figure.plot || figure.paint);
    });
}

} // namespace

void setWindowCaveat(QWidget* widget, const QString& caveat) {
    widget->window()->setProperty("caveat", caveat);
}

QString windowCaveat(const QWidget* widget) {
    return widget->window()->property("caveat").toString();
}

FigureSaver::FigureSaver(QWidget* parent) : QToolButton(parent) {
    setObjectName("save");
    setText(tr("Save"));
    setToolTip(tr("Save as PNG, SVG or PDF, or the numbers as CSV, or copy the command"));
    setAutoRaise(true);
    setPopupMode(InstantPopup);
    setMenu(new QMenu(this));
}

FigureSaver::FigureSaver(FigureSource source, QWidget* parent) : FigureSaver(parent) {
    addSaveActions(menu(), this, source);
    m_sources.push_back(std::move(source));
}

void FigureSaver::addFigure(const QString& label, FigureSource source) {
    addSaveActions(menu()->addMenu(label), this, source);
    m_sources.push_back(std::move(source));
}

Figure FigureSaver::figure(int index) const {
    return withWindowCaveat(m_sources.at(index)(), this);
}

void FigureSaver::clear() {
    qDeleteAll(menu()->findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
    m_sources.clear();
}

} // namespace headscope
