#include "app/gui/controls/headtext.h"

#include "widgets/look.h"

#include <QRegularExpression>

namespace headscope {

QString roleTitle(Role role) {
    switch (role) {
    case Role::Positional: return QObject::tr("Positional");
    case Role::Syntactic: return QObject::tr("Syntactic");
    case Role::RareWord: return QObject::tr("Rare-word");
    case Role::Induction: break;
    }
    return QObject::tr("Induction");
}

QString describeRoles(const std::set<Role>& roles) {
    QStringList titles;
    for (const auto role : roles)
        titles << roleTitle(role);
    return titles.join(", ");
}

QString formatScore(double score) {
    return QString::asprintf("%#.3g", score).remove(QRegularExpression(R"(\.$)"));
}

QString formatEffect(double change) {
    return (change > 0 ? "+" : change < 0 ? "−" : "") + formatScore(std::abs(change));
}

QString nameInSentence(Metric metric) {
    const auto title = toQString(metricTitle(metric));
    return title.at(1).isLower() ? title.front().toLower() + title.mid(1) : title;
}

} // namespace headscope
