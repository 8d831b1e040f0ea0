#pragma once

#include <QStringList>

namespace headscope {

/// The files beside `source` that differ from it only in a language's code, as test.de does from test.en.
QStringList translationsBeside(const QString& source);
/// The prefix that names the languages of the two files' codes, in that order. Empty if there is none.
QString prefixFor(const QString& source, const QString& reference, const QStringList& prefixes);

} // namespace headscope
