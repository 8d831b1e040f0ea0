#include "app/gui/state/notices.h"

namespace headscope {

void Notices::report(const Ending& failure) {
    if (failure.labelOffer)
        emit labelsRefused(QString::fromStdString(failure.message), *failure.labelOffer);
    else
        emit failed(QString::fromStdString(failure.message));
}

} // namespace headscope
