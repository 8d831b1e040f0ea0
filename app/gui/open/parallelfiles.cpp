#include "app/gui/open/parallelfiles.h"

#include <QDir>
#include <QFileInfo>
#include <QLocale>

namespace headscope {
namespace {

/// Empty unless the file's suffix is a language's code of two letters.
QString languageOf(const QString& path) {
    const auto language = QLocale::codeToLanguage(QFileInfo(path).suffix(), QLocale::ISO639Part1);
    return language == QLocale::AnyLanguage || language == QLocale::C ? QString() : QLocale::languageToString(language);
}

} // namespace

QStringList translationsBeside(const QString& source) {
    if (languageOf(source).isEmpty())
        return {};
    const QFileInfo file(source);
    QStringList translations;
    for (const auto& other : file.dir().entryInfoList({"*.??"}, QDir::Files, QDir::Name))
        if (other.completeBaseName() == file.completeBaseName() && other.suffix() != file.suffix() &&
            !languageOf(other.fileName()).isEmpty())
            translations << other.filePath();
    return translations;
}

QString prefixFor(const QString& source, const QString& reference, const QStringList& prefixes) {
    if (languageOf(source).isEmpty() || languageOf(reference).isEmpty())
        return {};
    return prefixes.filter(languageOf(source) + " to " + languageOf(reference)).value(0);
}

} // namespace headscope
