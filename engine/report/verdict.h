#pragma once

#include "engine/report/htmlpage.h"
#include "engine/study/study.h"

namespace headscope {

/// The current mask's quality, speed and size, each with what it rests on.
std::vector<HtmlPage::Tile> verdictTilesOf(const Study& study);

} // namespace headscope
