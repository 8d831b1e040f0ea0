#pragma once

#include "engine/core/strings.h"
#include "engine/data/dataset.h"
#include "tests/support/fixture.h"

namespace headscope::test {

/// The records of every sample whose name begins with "reviews", as examplesAt() spells them.
inline constexpr auto sampleReviews = "A café, at last=1;It was not good=0;";

inline fs::path dataSample(const std::string& name) {
    return fixtureFolder().parent_path() / "datafiles" / name;
}

/// As "text=answer/answer;...", or the refusal.
inline QString examplesAt(const DataOptions& options, Task task = classification()) {
    try {
        std::string text;
        for (const auto& example : readDataset(options, task).examples)
            text += concat(example.text, '=', example.label, join(example.references, "/"), ';');
        return text.c_str();
    } catch (const InputError& error) {
        return QString("refused: ") + error.what();
    }
}

} // namespace headscope::test
