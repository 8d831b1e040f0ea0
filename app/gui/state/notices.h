#pragma once

#include "engine/core/listener.h"

#include <QObject>

namespace headscope {

/// What the user is to be told, from whichever part of the window.
class Notices : public QObject {
    Q_OBJECT

public:
    void report(const Ending& failure);

signals:
    void failed(const QString& message);
    /// It may succeed with the offer's labels.
    void labelsRefused(const QString& message, const headscope::LabelOffer& offer);
    /// The user has begun something else, so an earlier failure is past.
    void movedOn();
    /// Something that the user should know, and that is no failure.
    void noted(const QString& message);
    void succeeded(const QString& message);
};

} // namespace headscope
