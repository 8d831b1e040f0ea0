#pragma once

#include "engine/core/openrequest.h"
#include "engine/core/strings.h"

namespace headscope::bench {

struct Workload {
    const char* name;
    OpenRequest request;
};

/// `data` holds sst2/ and wmt/. workloads.py has the same two.
inline std::vector<Workload> workloadsIn(const std::filesystem::path& data) {
    const auto news = data / "wmt/newstest2013.en-de";
    return {{"DistilBERT", {"distilbert/distilbert-base-uncased-finetuned-sst-2-english", {data / "sst2/dev.tsv"}}},
            {"t5-small",
             {"google-t5/t5-small",
              {.path = news.string() + ".en", .references = {news.string() + ".de"}, .limit = 300},
              "translate English to German: "}}};
}

/// From the folder that the first argument names, or else HEADSCOPE_TEST_DATA.
inline std::vector<Workload> workloadsOf(int argc, char** argv) {
    return workloadsIn(argc > 1 ? argv[1] : environmentVariable("HEADSCOPE_TEST_DATA"));
}

} // namespace headscope::bench
