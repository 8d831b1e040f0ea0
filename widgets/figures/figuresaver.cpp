#include "widgets/figures/figuresaver.h"

#include "widgets/figures/figuredialog.h"
#include "widgets/symbols.h"

#include <QVariant>

namespace headscope {

void setWindowCaveat(QWidget* widget, const QString& caveat) {
    widget->window()->setProperty("caveat", caveat);
}

QString windowCaveat(const QWidget* widget) {
    return widget->window()->property("caveat").toString();
}

FigureSaver::FigureSaver(QWidget* parent) : QToolButton(parent) {
    setObjectName("save");
    setText(tr("Figure…"));
    setToolTip(tr("Save or copy this as a figure, or its numbers, or the command behind it"));
    setIcon(symbol("figure"));
    setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    setAutoRaise(true);
    connect(this, &QToolButton::clicked, this, &FigureSaver::showDialog);
}

FigureSaver::FigureSaver(FigureSource source, QWidget* parent) : FigureSaver(parent) {
    addFigure(tr("This view"), std::move(source));
}

void FigureSaver::addFigure(const QString& title, FigureSource source) {
    m_titles << title;
    m_sources.push_back(std::move(source));
}

Figure FigureSaver::figure(int index) const {
    // A page can lose figures while the dialog lists them.
    auto figure = index < count() ? m_sources[index]() : Figure();
    figure.caveat = (windowCaveat(this) + ' ' + figure.caveat).trimmed();
    return figure;
}

void FigureSaver::clear() {
    m_titles.clear();
    m_sources.clear();
}

void FigureSaver::showDialog() {
    // A child of this button would be disabled with it.
    auto* dialog = new FigureDialog(
        m_titles, m_first, [this](int index) { return figure(index); }, window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->open();
}

} // namespace headscope
