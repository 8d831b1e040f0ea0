#pragma once

#include "app/gui/state/document.h"
#include "app/gui/state/requestchannel.h"

#include <list>

namespace headscope {

/// The work that the engine does for the window, and which of it the status bar shows and cancels.
class Activities : public QObject {
    Q_OBJECT

public:
    /// Of the first three the latest shows. Those after them go before, in rising order.
    enum class Work {
        /// No study holds its results.
        Passing,
        /// It runs unasked. To the user all of it is one piece of work, which is cancelled together.
        Automatic,
        /// The user has asked for it, and would miss it.
        Requested,
        Saving,
        Exporting,
        Opening
    };

    Activities(const Document& document, Notices& notices);

    /// Its failures are reported, and unless it exports, it is cancelled when something else is opened.
    RequestChannel& addChannel(Work work);
    /// Only shows its progress. It must outlive the session.
    void watch(RequestChannel& channel, Work work);

    /// The running work that matters most to the user, which cancelShown() stops.
    std::optional<Progress> shown() const;
    void cancelShown();
    /// An export, or else the latest running work that the user has asked for.
    std::optional<Progress> requested() const;

    /// Whoever cancels wants a quiet machine, so extras wait until other work starts or resume() is called.
    bool isHeldBack() const { return m_isHeldBack; }
    void resume();
    /// Whether work that only adds a detail, such as a time estimate, may start.
    bool hasRoomForExtras() const { return m_running.empty() && !m_isHeldBack; }

signals:
    void changed();

private:
    using Running = std::pair<RequestChannel*, Work>;

    const Document& m_document;
    Notices& m_notices;
    std::list<RequestChannel> m_channels;
    /// What shows is last.
    std::vector<Running> m_running;
    bool m_isHeldBack = false;
};

} // namespace headscope
