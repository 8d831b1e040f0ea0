#pragma once

#include "app/gui/state/desk.h"

class QMessageBox;

namespace headscope {

class StudyKeeper;

/// The dialogs around a study: which file, where a moved input is, and what to do with unsaved work.
class StudyActions : public QObject {
    Q_OBJECT

public:
    StudyActions(Desk& desk, QWidget* window);

    /// For the studies that are opened from now on.
    void useDevice(const OpenRequest& choice);
    /// Asks nothing about what is open.
    void open(const QString& path);
    void confirmAndOpen(const QString& path);
    void askToOpen();
    /// `then` runs once the file is written.
    void save(const std::function<void()>& then = {});
    void saveAs(const std::function<void()>& then = {});
    /// If a crash has left an autosave.
    void offerRecovery();

    /// Whether closing, or opening something else, would lose anything.
    bool isWorkAtStake() const;
    /// Runs `proceed` at once if not, and otherwise when the user has agreed.
    void confirmLeaving(const std::function<void()>& proceed);

private:
    StudyKeeper& keeper() const { return m_desk.keeper; }
    QMessageBox* question(const QString& name, const QString& text, const QString& detail) const;
    /// Saving and opening take time, in which the user may have edited the mask or started something.
    void confirmAgain(const std::function<void()>& proceed);
    void saveTo(const QString& path, const std::function<void()>& then);
    void askForPlace(const StudyRequest& request, const MissingInput& input);

    Desk& m_desk;
    QWidget* m_window;
    StudyRequest m_device;
    bool m_hasActedSince = false;
    bool m_wasWorking = false;
};

} // namespace headscope
