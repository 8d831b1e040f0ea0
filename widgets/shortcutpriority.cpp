#include "widgets/shortcutpriority.h"

#include <QApplication>
#include <QKeyEvent>
#include <QWidget>

namespace headscope {
namespace {

class OverrideFilter : public QObject {
public:
    OverrideFilter(QWidget* window, QList<QKeySequence> keys) : QObject(window), m_keys(std::move(keys)) {}

    bool eventFilter(QObject* watched, QEvent* event) override {
        return event->type() == QEvent::ShortcutOverride && watched->isWidgetType() &&
               static_cast<QWidget*>(watched)->window() == parent() &&
               m_keys.contains(QKeySequence(static_cast<QKeyEvent*>(event)->keyCombination()));
    }

private:
    QList<QKeySequence> m_keys;
};

} // namespace

void preferShortcuts(QWidget* window, const QList<QKeySequence>& keys) {
    QApplication::instance()->installEventFilter(new OverrideFilter(window, keys));
}

} // namespace headscope
