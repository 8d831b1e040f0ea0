#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/listener.h"
#include "engine/core/pace.h"
#include "engine/study/study.h"

/// The .headscope file, which docs/formats.md describes. Both calls block, and throw InputError.
namespace headscope {

struct StudyWork {
    const Catalogue& catalogue;
    /// Of the workspaces that are opened.
    Pace pace;
    const Cancellation& cancellation;
    const ProgressCallback& progress;
};

OpenedStudy readStudy(const StudyRequest& request, const StudyWork& work);
/// What writeStudy() would write now.
Study studyToWrite(const SaveRequest& request, const StudyWork& work);
void writeStudy(const SaveRequest& request, const StudyWork& work);

} // namespace headscope
