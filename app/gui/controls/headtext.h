#pragma once

#include "app/gui/state/headeffects.h"
#include "engine/core/workspaceinfo.h"

#include <QString>

namespace headscope {

/// As in "Induction" or "Rare-word".
QString roleTitle(Role role);
QString describeRoles(const std::set<Role>& roles);
/// Always with three digits, so that a column lines up. An effect has its sign too.
QString formatScore(double score);
QString formatEffect(double change);
/// As in "loss" or "logit difference", for within a sentence.
QString nameInSentence(Metric metric);
/// As in "logit", for a narrow column.
QString briefNameOf(Metric metric);

/// For a caption, as in "t5-small on news.en".
QString describeSubject(const WorkspaceInfo& info);

/// What heads of that role do.
QString explanationOf(Role role);

} // namespace headscope
