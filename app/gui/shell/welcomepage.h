#pragma once

#include "app/gui/open/samples.h"
#include "app/gui/state/settings.h"

#include <QWidget>

namespace headscope {

class ActivityBar;

/// What the window shows until something is open. It asks for the user's goal.
class WelcomePage : public QWidget {
    Q_OBJECT

public:
    explicit WelcomePage(QWidget* parent = nullptr);

    ActivityBar* activityBar() const { return m_activity; }

signals:
    /// `model` may be empty.
    void openClicked(headscope::Goal goal, const QString& model);
    void openStudyClicked();
    void recentFileClicked(const headscope::RecentFile& file);
    void sampleClicked(const headscope::Sample& sample);

private:
    QLayout* createHeading();
    QWidget* createGoal(const Sample& sample);
    QLayout* createLists();

    ActivityBar* m_activity;
};

} // namespace headscope
