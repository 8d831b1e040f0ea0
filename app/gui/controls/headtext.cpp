#include "app/gui/controls/headtext.h"

#include "engine/core/wording.h"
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

QString briefNameOf(Metric metric) {
    return nameInSentence(metric).section(' ', 0, 0);
}

QString describeSubject(const WorkspaceInfo& info) {
    auto subject = concat(bareModelName(info.request.model), " on ", dataName(info));
    if (const auto& options = info.request.modelOptions; !options.targetLanguage.empty())
        subject += concat(", ", options.sourceLanguage, " → ", options.targetLanguage);
    return toQString(info.precision == Precision::Fp32 ? subject
                                                       : concat(subject, ", in ", precisionName(info.precision)));
}

QString explanationOf(Role role) {
    switch (role) {
    case Role::Positional: return QObject::tr("These attend to a fixed offset.");
    case Role::Syntactic: return QObject::tr("These follow a relation of the parse.");
    case Role::RareWord: return QObject::tr("These attend to the rarest tokens.");
    case Role::Induction: break;
    }
    return QObject::tr("Where a token recurs, these look at what followed it.");
}

} // namespace headscope
