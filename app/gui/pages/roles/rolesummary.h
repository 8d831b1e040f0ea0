#pragma once

#include "engine/analyses/roles/roles.h"

#include <QString>

namespace headscope {

/// The initials of a head's first two roles. Where `mask` changes what a head reads, its first and a question mark.
std::map<HeadId, QString> roleBadges(const RoleAnalysis& roles, const HeadMask& mask);
/// Empty if they are of this mask.
QString describeStaleness(const RoleAnalysis& roles, const HeadMask& mask);

} // namespace headscope
