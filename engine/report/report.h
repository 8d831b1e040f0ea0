#pragma once

#include "engine/study/study.h"

namespace headscope {

struct ReportOptions {
    /// Of the study's sections.
    std::set<std::string> leftOut;
    bool isForPaper = false;
};

/// One HTML page of the verdict, the masks, every result that the study's file would hold, and the settings. It names
/// files without their folders. Safe on any thread.
std::string reportOf(const Study& study, const ReportOptions& options = {});
/// Some results as a part of another page, such as a notebook.
std::string fragmentOf(const std::vector<std::shared_ptr<const Analysis>>& results);
/// The headings that follow the verdict.
std::vector<std::string> reportSectionsOf(const Study& study);
/// What holds for every figure of the first set, as that they are stale. Empty if nothing does.
std::string caveatOf(const Study& study);

} // namespace headscope
