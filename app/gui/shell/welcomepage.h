#pragma once

#include "app/gui/open/samples.h"
#include "app/gui/state/settings.h"

#include <QWidget>

namespace headscope {

class ActivityBar;

/// What the window shows until something is open.
class WelcomePage : public QWidget {
    Q_OBJECT

public:
    explicit WelcomePage(QWidget* parent = nullptr);
    ActivityBar* activityBar() const { return m_activity; }

signals:
    void openClicked();
    void openStudyClicked();
    void recentFileClicked(const headscope::RecentFile& file);
    void sampleClicked(const headscope::Sample& sample);

private:
    ActivityBar* m_activity;
};

} // namespace headscope
