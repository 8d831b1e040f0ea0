#include "app/gui/controls/pathfield.h"

#include "widgets/layouts.h"

#include <QLineEdit>
#include <QPushButton>

namespace headscope {

PathField::PathField(const QString& name, QFileDialog::FileMode mode, const QString& placeholder, QWidget* parent)
    : QWidget(parent), m_edit(new QLineEdit) {
    m_edit->setObjectName(name);
    m_edit->setPlaceholderText(placeholder);
    m_edit->setAccessibleName(placeholder);
    setFocusProxy(m_edit);
    auto* button = new QPushButton(tr("Browse…"));
    button->setAutoDefault(false);
    connect(button, &QPushButton::clicked, this, [this, mode] { browse(mode); });
    auto* layout = rowIn(this);
    layout->addWidget(m_edit, 1);
    layout->addWidget(button);
}

QString PathField::text() const {
    return m_edit->text().trimmed();
}

void PathField::browse(QFileDialog::FileMode mode) {
    const QFileInfo current(text());
    auto* dialog = new QFileDialog(this, {}, current.isDir() ? current.filePath() : current.path());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    connect(dialog, &QFileDialog::fileSelected, m_edit, &QLineEdit::setText);
    dialog->open();
}

} // namespace headscope
