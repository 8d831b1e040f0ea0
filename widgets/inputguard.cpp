#include "widgets/inputguard.h"

#include "engine/core/errors.h"

#include <QFileInfo>
#include <QWidget>

namespace headscope {
namespace {

constexpr const char* inputsProperty = "inputFiles";

} // namespace

void setInputFiles(QWidget* widget, const QStringList& paths) {
    widget->setProperty(inputsProperty, paths);
}

void requireNoInput(const QWidget* widget, const QString& path) {
    const auto target = QFileInfo(path).canonicalFilePath();
    if (target.isEmpty())
        return;
    auto readers = widget->window()->findChildren<QWidget*>();
    readers << widget->window();
    for (const auto* reader : readers)
        for (const auto& input : reader->property(inputsProperty).toStringList())
            if (QFileInfo(input).canonicalFilePath() == target)
                throw InputError(path.toStdString(), " is one of the inputs. Choose another file for the results.");
}

} // namespace headscope
