#include "app/gui/shell/weightsquestion.h"

#include "engine/core/wording.h"
#include "widgets/look.h"

#include <QMessageBox>
#include <QPushButton>

namespace headscope {
namespace {

void askAboutWeights(Desk& desk, QWidget* window, const std::function<void()>& edit) {
    const auto& mask = desk.document.mask();
    const auto loss = mask.isShrunken() ? QObject::tr("This head was cut out of the shrunken model. Switching it on "
                                                      "returns to the original, with all its units and layers.")
                                        : QObject::tr("These weights fit only the heads that are off now.");
    auto* box = new QMessageBox(QMessageBox::Question, "Headscope", {}, QMessageBox::NoButton, window);
    box->setObjectName("dropsWeights");
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setText(
        QObject::tr("%1\n\nThe weights were %2. Undo brings them back.").arg(loss, toQString(weightsName(mask))));
    auto* original = box->addButton(QObject::tr("Use the &original weights"), QMessageBox::DestructiveRole);
    QObject::connect(original, &QPushButton::clicked, box, edit);
    if (desk.document.hasData()) {
        box->setDefaultButton(box->addButton(QObject::tr("Switch and &refit"), QMessageBox::AcceptRole));
        QObject::connect(box->defaultButton(), &QPushButton::clicked, box, [&desk, edit] {
            edit();
            desk.refitter.refit();
        });
    }
    box->addButton(QMessageBox::Cancel);
    // The edit is one of the mask as it is now.
    QObject::connect(&desk.document, &Document::maskChanged, box, &QDialog::reject, Qt::QueuedConnection);
    box->open();
}

} // namespace

void askBeforeDroppingWeights(Desk& desk, QWidget* window) {
    desk.document.guardWeights(
        [&desk, window](const std::function<void()>& edit) { askAboutWeights(desk, window, edit); });
}

} // namespace headscope
