#include "app/gui/shell/studyactions.h"

#include "app/gui/state/paths.h"
#include "app/gui/state/studykeeper.h"
#include "engine/core/errors.h"
#include "widgets/inputguard.h"
#include "widgets/look.h"

#include <QFileDialog>
#include <QLocale>
#include <QMessageBox>
#include <QPushButton>

namespace headscope {

namespace {

QFileDialog* studyDialog(QWidget* window, const QString& title) {
    auto* dialog = new QFileDialog(window, title, {}, StudyActions::tr("Headscope studies (*.headscope)"));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setDefaultSuffix("headscope");
    return dialog;
}

} // namespace

StudyActions::StudyActions(Desk& desk, QWidget* window) : QObject(window), m_desk(desk), m_window(window) {
    connect(&keeper(), &StudyKeeper::inputMissing, this, &StudyActions::askForPlace);
    connect(desk.document.undoStack(), &QUndoStack::indexChanged, this, [this] { m_hasActedSince = true; });
    connect(&desk.activities, &Activities::changed, this, [this] {
        const bool isWorking = m_desk.activities.requested().has_value();
        if (!std::exchange(m_wasWorking, isWorking) && isWorking)
            m_hasActedSince = true;
    });
    connect(&desk.opener.channel(), &RequestChannel::runningChanged, this, [this] {
        if (m_desk.opener.channel().isRunning())
            m_hasActedSince = false;
    });
    desk.opener.guardLeaving([this](const std::function<void()>& replace) { confirmAgain(replace); });
}

void StudyActions::confirmAgain(const std::function<void()>& proceed) {
    m_hasActedSince ? confirmLeaving(proceed) : proceed();
}

void StudyActions::useDevice(const OpenRequest& choice) {
    m_device = {.device = choice.device, .cacheBytes = choice.cacheBytes};
}

QMessageBox* StudyActions::question(const QString& name, const QString& text, const QString& detail) const {
    auto* box = new QMessageBox(QMessageBox::Question, "Headscope", {}, QMessageBox::NoButton, m_window);
    box->setObjectName(name);
    box->setAttribute(Qt::WA_DeleteOnClose);
    // The informative text would guess at markup.
    box->setTextFormat(Qt::PlainText);
    box->setText(text + "\n\n" + detail);
    return box;
}

void StudyActions::open(const QString& path) {
    auto request = m_device;
    request.path = toPath(path);
    keeper().open(request);
}

void StudyActions::confirmAndOpen(const QString& path) {
    confirmLeaving([this, path] { open(path); });
}

void StudyActions::askToOpen() {
    auto* dialog = studyDialog(m_window, tr("Open a study"));
    dialog->setFileMode(QFileDialog::ExistingFile);
    connect(dialog, &QFileDialog::fileSelected, this, &StudyActions::confirmAndOpen);
    dialog->open();
}

void StudyActions::askForPlace(const StudyRequest& request, const MissingInput& input) {
    const auto name = fromPath(input.path.filename());
    auto* box = question("missingInput", tr("This study needs %1, which is not where it was.").arg(name),
                         tr("It was at %1.").arg(fromPath(input.path)));
    auto* locate = box->addButton(tr("&Find it…"), QMessageBox::AcceptRole);
    box->addButton(QMessageBox::Cancel);
    box->setDefaultButton(locate);
    connect(locate, &QPushButton::clicked, this, [this, request, input, name] {
        auto* dialog = new QFileDialog(m_window, tr("Where is %1?").arg(name), fromPath(request.path.parent_path()));
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        dialog->setFileMode(input.isFolder ? QFileDialog::Directory : QFileDialog::ExistingFile);
        connect(dialog, &QFileDialog::fileSelected, this, [this, request, input](const QString& place) {
            auto again = request;
            again.moved[input.path] = toPath(place);
            keeper().open(again);
        });
        dialog->open();
    });
    box->open();
}

void StudyActions::save(const std::function<void()>& then) {
    if (keeper().path().isEmpty())
        return saveAs(then);
    if (keeper().saving().isRunning() || !keeper().hasChangedOnDisk())
        return saveTo(keeper().path(), then);
    auto* box = question("changedOnDisk", tr("Something else has written %1 since.").arg(keeper().path()),
                         tr("Replacing it loses what was added, as by the command line."));
    auto* other = box->addButton(tr("Save &as…"), QMessageBox::AcceptRole);
    connect(other, &QPushButton::clicked, this, [this, then] { saveAs(then); });
    connect(box->addButton(tr("&Replace"), QMessageBox::DestructiveRole), &QPushButton::clicked, this,
            [this, then] { saveTo(keeper().path(), then); });
    box->addButton(QMessageBox::Cancel);
    box->setDefaultButton(other);
    box->open();
}

void StudyActions::saveAs(const std::function<void()>& then) {
    auto* dialog = studyDialog(m_window, tr("Save the study"));
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->selectFile(keeper().suggestedPath("headscope"));
    connect(dialog, &QFileDialog::fileSelected, this, [this, then](const QString& path) { saveTo(path, then); });
    connect(&m_desk.document, &Document::opened, dialog, &QDialog::reject);
    dialog->open();
}

void StudyActions::saveTo(const QString& path, const std::function<void()>& then) {
    try {
        requireNoInput(m_window, path);
        keeper().save(path, then);
    } catch (const InputError& error) {
        emit m_desk.notices.failed(error.what());
    }
}

void StudyActions::offerRecovery() {
    // Shared, since a connection copies what it captures. The file stays locked until the box is gone.
    const auto file = std::make_shared<std::unique_ptr<RecoveryFile>>(RecoveryFile::findAbandoned());
    if (!*file)
        return;
    const auto origin = (*file)->origin();
    auto* box = question("recovery", tr("Headscope ended with unsaved work."),
                         tr("An autosave of %1 is from %2.")
                             .arg(origin.isEmpty() ? tr("an unnamed study") : origin,
                                  QLocale::system().toString((*file)->savedAt(), QLocale::ShortFormat)));
    auto* recover = box->addButton(tr("&Recover"), QMessageBox::AcceptRole);
    connect(recover, &QPushButton::clicked, this, [this, file] { keeper().recover(std::move(*file), m_device); });
    connect(box->addButton(tr("&Delete it"), QMessageBox::DestructiveRole), &QPushButton::clicked, this,
            [file] { (*file)->remove(); });
    box->setEscapeButton(box->addButton(tr("&Not now"), QMessageBox::RejectRole));
    box->setDefaultButton(recover);
    box->open();
}

bool StudyActions::isWorkAtStake() const {
    return keeper().isModified() || m_desk.activities.requested();
}

void StudyActions::confirmLeaving(const std::function<void()>& proceed) {
    if (!isWorkAtStake())
        return proceed();
    const auto running = m_desk.activities.requested();
    const auto stops = running ? tr("This stops what is running: %1.").arg(toQString(running->activity)) : QString();
    QMessageBox* box = nullptr;
    if (keeper().isModified()) {
        box = question("unsavedWork", tr("Save this study first?"),
                       (tr("Its masks and results are lost otherwise.") + ' ' + stops).trimmed());
        box->setDefaultButton(box->addButton(QMessageBox::Save));
        connect(box->defaultButton(), &QPushButton::clicked, this, [this, proceed] {
            m_hasActedSince = false;
            save([this, proceed] { confirmAgain(proceed); });
        });
    } else {
        box = question("unsavedWork", tr("Work is still running."), stops);
    }
    auto* discard = box->addButton(QMessageBox::Discard);
    discard->setText(keeper().isModified() ? tr("&Don't save") : tr("S&top it"));
    connect(discard, &QPushButton::clicked, this, proceed, Qt::QueuedConnection);
    box->addButton(QMessageBox::Cancel);
    box->open();
}

} // namespace headscope
