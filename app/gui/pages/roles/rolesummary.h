#pragma once

#include "engine/analyses/roles/rolereport.h"

#include <QString>

/// A report on roles in few words.
namespace headscope {

QChar initialOf(Role role);
/// The initials of a head's first two roles. Where `mask` changes what a head reads, its first and a question mark.
std::map<HeadId, QString> roleBadges(const RoleReport& report, const HeadMask& mask);

/// How many heads have each role, or that it was not tested.
QString describeRoles(const RoleReport& report);
/// Why roles were not tested, a line each.
QString describeGaps(const RoleReport& report);
/// The sentences, the counts, the margin and the mask.
QString describeSources(const RoleReport& report);
/// Empty if the report is of this mask.
QString describeStaleness(const RoleReport& report, const HeadMask& mask);

} // namespace headscope
