#include "app/cli/selftestcases.h"

#include "app/cli/command.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <fstream>

namespace headscope::cli {
namespace {

namespace fs = std::filesystem;

/// A checkpoint NAME with its test set NAME.tsv, and NAME.json to say how it is read.
class TinyModel {
public:
    TinyModel(const fs::path& fixtures, const std::string& name)
        : m_name(name), m_folder((fixtures / name).string()),
          m_facts(readJson(fixtures / "answers" / (name + ".json"))) {}

    static Json readJson(const fs::path& path) {
        auto json = Json::parse(std::ifstream(path), nullptr, /*allow_exceptions=*/false);
        if (!json.is_object())
            throw InputError("Cannot read ", path.string(), ". Name Headscope's tests/fixtures folder (--fixtures).");
        return json;
    }

    /// In `command`, OFF stands for a mask and DATA for the test set.
    SelfTestCase operator()(const std::string& command) const {
        SelfTestCase test{m_name + ": " + command};
        for (const auto& word : split(command, ' ')) {
            if (word == "OFF")
                test.arguments.insert(test.arguments.end(),
                                      {"--off", m_facts.value(Json::json_pointer("/masked/off"), "")});
            else
                test.arguments.push_back(word == "DATA" ? "--data=" + m_folder + ".tsv" : word);
        }
        test.arguments.insert(test.arguments.end(), {"--model", m_folder, "--prefix", m_facts.at("prefix")});
        if (const auto languages = m_facts.value("languages", Texts()); !languages.empty())
            test.arguments.insert(test.arguments.end(),
                                  {"--source-lang", languages.at(0), "--target-lang", languages.at(1)});
        return test;
    }

private:
    std::string m_name;
    std::string m_folder;
    Json m_facts;
};

void addEveryFamily(std::vector<SelfTestCase>& cases, const fs::path& fixtures) {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(fixtures))
        if (entry.path().extension() == ".tsv")
            names.insert(entry.path().stem());
    for (const auto& name : names)
        for (const TinyModel model(fixtures, name);
             const char* command : {"eval DATA OFF --max-new-tokens 12", "eval DATA OFF --metrics loss",
                                    "heads DATA --score importance --limit 16"})
            cases.push_back(model(command));
}

void addEveryJob(std::vector<SelfTestCase>& cases, const TinyModel& model, const std::string& folder) {
    for (const auto& command : Texts{
             "eval DATA OFF --metrics loss,kl --ablation mean",
             "eval DATA OFF --metrics loss --ablation resample --random 5", "heads DATA OFF --score lrp --positions 24",
             "heads DATA OFF --score attnlrp --positions 24", "heads DATA OFF --score confidence",
             "heads DATA --score ablation --metric loss,kl --limit 12", "roles DATA --limit 12",
             "attention OFF --text Hello. --max-new-tokens 8",
             "prune DATA --metrics loss --method iterative --remove 30%",
             "prune DATA --metrics loss --method refit --remove 20% --format compact --out @refit-" + folder,
             "prune DATA --metrics loss --speedup 1.25 --speed-by operations --batch 2 --out @shrunk-" + folder,
             // So few examples are one step's batch on any device.
             "prune DATA --metrics loss --limit 12 --remove 20% --step 20% --distil-steps 3 --out @taught-" + folder,
             "export OFF --out @export-" + folder,
             "gates DATA --metrics loss --keep 4 --steps 4 --batch-tokens 200 --precision fp32 --out @gates-" + folder,
             "bench OFF --batch 2 --length 8 --runs 1"})
        cases.push_back(model(command));
}

void addEveryTask(std::vector<SelfTestCase>& cases, const fs::path& fixtures) {
    for (const auto& [model, data] :
         std::vector<std::pair<std::string, std::string>>{{"llama", "arc.jsonl"},
                                                          {"tasks/qwen2-chat", "messages.jsonl"},
                                                          {"tasks/bert-embedder", "similar.tsv"},
                                                          {"tasks/deberta-reranker", "rankings.jsonl"},
                                                          {"tasks/bert-tagger", "tags.conll"}}) {
        for (const auto& command : Texts{"eval --limit 12", "heads --score importance --limit 6",
                                         "heads --score lrp --limit 6", "heads --score attnlrp --limit 6",
                                         "prune --method refit --remove 20% --limit 16 --out @refit-" + data}) {
            auto arguments = split(command, ' ');
            arguments.insert(arguments.end(), {"--model", fixtures / model, "--data", fixtures / "tasks" / data});
            cases.push_back({concat(data, ": ", command), arguments});
        }
    }
    for (const char* name : {"llama", "gemma2", "phi3"})
        cases.push_back(TinyModel(fixtures, name)("generate OFF --text Hello. --max-new-tokens 8"));
}

SelfTestCase patching(const fs::path& fixtures, const fs::path& scratch) {
    const auto contrasts = TinyModel::readJson(fixtures / "contrasts.json").at("gpt2");
    saveText(scratch / "contrasts.json", contrasts.at("rows").dump());
    auto test = TinyModel(fixtures, "gpt2")("contrasts --ablation patch OFF");
    test.arguments.insert(test.arguments.end(), {"--data", scratch / "contrasts.json"});
    return test;
}

void addCircuits(std::vector<SelfTestCase>& cases, const fs::path& fixtures, const fs::path& scratch) {
    const auto data = scratch / "swapped.tsv";
    saveText(data, "prompt\tcorrupted\tright\twrong\n"
                   "We saw the man and a dog in\tWe saw the dog and a man in\tthe\ta\n"
                   "She gave my book to her at\tShe gave her book to my at\ta\tthe\n");
    for (const char* name : {"gpt2", "gemma3", "olmo2"}) {
        for (const char* command :
             {"heads --score dla", "lens", "eval --off dec.0.1@-1,dec.1.*@to --ablation patch", "patch-map",
              "paths --to dec.1.*:kv", "circuit --size 3 --verify 3", "behaviours", "head --head dec.1.1"}) {
            cases.push_back(TinyModel(fixtures, name)(command));
            cases.back().arguments.insert(cases.back().arguments.end(), {"--data", data});
        }
    }
}

void addTraining(std::vector<SelfTestCase>& cases, const fs::path& fixtures) {
    for (const char* command : {"train --width 32 --feed-forward 64 --layers 1 --heads 4 --vocabulary-size 120 "
                                "--batch-tokens 400 --epochs 2 --precision fp32 --metrics loss --out @run",
                                "dynamics --run @run --metrics loss --step 25% --remove 50%"}) {
        auto arguments = split(command, ' ');
        arguments.insert(arguments.end(), {"--data", fixtures / "t5.tsv"});
        cases.push_back({arguments.front(), arguments});
    }
}

/// Rounding changes texts and choices, so in half precision only losses and gradients are compared.
SelfTestCase inHalfPrecision(SelfTestCase test, Precision precision) {
    const auto has = [&test](const char* words) { return test.name.find(words) != std::string::npos; };
    test.name += concat(", in ", precisionName(precision));
    test.precision = precision;
    test.tolerance = precision == Precision::Bf16 ? 0.05 : 0.01;
    test.compared.reset();
    if (has(": eval") && has("--metrics loss")) {
        test.compared = "/metrics/loss";
    } else if (has("--score importance") || has("--score confidence")) {
        test.compared = "/scores";
        test.tolerance *= 2;
    }
    return test;
}

std::vector<SelfTestCase> exactCases(const fs::path& fixtures, const fs::path& scratch) {
    const TinyModel translator(fixtures, "t5");
    std::vector<SelfTestCase> cases;
    addEveryFamily(cases, fixtures);
    for (const char* name : {"t5", "bert", "gemma3"})
        addEveryJob(cases, {fixtures, name}, name);
    for (const char* command : {"eval DATA OFF --beam 3 --max-new-tokens 12 --limit 12",
                                "heads DATA --score ablation --metric chrf --max-new-tokens 12 --limit 8",
                                "sentences DATA OFF --max-new-tokens 12"})
        cases.push_back(translator(command));
    addEveryTask(cases, fixtures);
    cases.push_back(patching(fixtures, scratch));
    addCircuits(cases, fixtures, scratch);
    addTraining(cases, fixtures);
    return cases;
}

} // namespace

std::vector<SelfTestCase> selfTestCases(const fs::path& fixtures, const fs::path& scratch,
                                        std::optional<Precision> precision) {
    const auto exact = exactCases(fixtures, scratch);
    auto cases = precision.value_or(Precision::Fp32) == Precision::Fp32 ? exact : std::vector<SelfTestCase>();
    // Training starts from fp32.
    const std::set<std::string> training{"gates", "train", "dynamics"};
    for (const auto half : {Precision::Bf16, Precision::Fp16})
        for (const auto& test : exact)
            if (precision ? precision == half && !training.contains(test.arguments.front())
                          : test.name.ends_with("--ablation mean"))
                cases.push_back(inHalfPrecision(test, half));
    return cases;
}

} // namespace headscope::cli
