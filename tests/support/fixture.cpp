#include "tests/support/fixture.h"

#include "engine/analyses/attention/inspectionjob.h"
#include "engine/core/strings.h"
#include "engine/probe/scorejob.h"
#include "engine/task/evaluationjob.h"

#include <QTest>
#include <nlohmann/json.hpp>

namespace headscope::test {
namespace {

using Names = std::vector<const char*>;

const Names translators{"t5", "t5-gated", "marian", "bart", "m2m100", "nllb"};
const Names classifiers{"bert",    "distilbert", "xlm-roberta", "modernbert", "bart-classifier", "llama-classifier",
                        "deberta", "electra"};
const Names maskedModels{"bert-mlm", "distilbert-mlm", "roberta-mlm", "modernbert-mlm", "mpnet-mlm", "electra-mlm"};
const Names causalModels{"gpt2",     "llama",   "qwen2",  "qwen3",         "gemma3",
                         "gpt-neox", "mistral", "gemma2", "gemma3-vision", "phi3"};
/// Its heads cannot be cut out.
const Names inseparable{"olmo2"};
const Names adapters{"gpt2-lora", "roberta-lora", "qwen2-lora", "qwen3-lora", "t5-lora"};

void addRows(std::initializer_list<Names> lists) {
    QTest::addColumn<QString>("family");
    for (const auto& families : lists)
        for (const char* family : families)
            QTest::newRow(family) << family;
}

} // namespace

fs::path fixtureFolder() {
    return FIXTURE_FOLDER;
}

Fixture::Fixture(const QString& family) {
    const auto base = (fixtureFolder() / family.toStdString()).string();
    expected = Config::read(fixtureFolder() / "answers" / (family.toStdString() + ".json"));
    request = {.model = base, .data = {.path = base + ".tsv"}, .prefix = expected["prefix"].text()};
    decoding.maxNewTokens = expected["max_new_tokens"].size();
    if (const auto languages = texts(expected["languages"]); !languages.empty())
        request.modelOptions = {.sourceLanguage = languages.at(0), .targetLanguage = languages.at(1)};
}

std::string Fixture::heads(const std::string& names) const {
    return expected["masked"]["off"].text().starts_with("dec") ? replaceAll(names, "enc", "dec") : names;
}

void Fixture::addFamilies() {
    addRows({classifiers, translators, maskedModels, causalModels, inseparable});
}

void Fixture::addSeparableFamilies() {
    addRows({classifiers, translators, maskedModels, causalModels});
}

void Fixture::addSeparableFamiliesAndAdapters() {
    addRows({classifiers, translators, maskedModels, causalModels, adapters});
}

void Fixture::addFamiliesAndAdapters() {
    addRows({classifiers, translators, maskedModels, causalModels, inseparable, adapters});
}

void Fixture::addOneOfEachShape() {
    addRows({{"bert", "bart-classifier", "t5", "marian", "modernbert-mlm", "gemma3"}});
}

void Fixture::addCausalModels() {
    addRows({causalModels, inseparable});
}

void Fixture::addTranslators() {
    addRows({translators});
}

fs::path Scratch::write(const std::string& name, const std::string& contents) const {
    writeFileAtomically(path(name), contents);
    return path(name);
}

fs::path Scratch::copyModel(const std::string& family) const {
    fs::copy(fixtureFolder() / family, path(family));
    return path(family);
}

void Scratch::patchJson(const fs::path& file, const std::string& changes) {
    auto json = nlohmann::json::parse(readFile(file));
    json.merge_patch(nlohmann::json::parse(changes));
    writeFileAtomically(file, json.dump());
}

fs::path contrastFile(const Scratch& scratch) {
    std::string table = "prompt\tright\twrong\tcorrupted\n";
    for (const auto& row : Config::read(fixtureFolder() / "contrasts.json")["gpt2"]["rows"].items())
        table += concat(row["prompt"].text(), '\t', row["right"].text(), '\t', row["wrong"].text(), '\t',
                        row["corrupted"].text(), '\n');
    return scratch.write("contrasts.tsv", table);
}

std::vector<std::string> texts(const Config& list) {
    std::vector<std::string> values;
    for (const auto& item : list.items())
        values.push_back(item.text());
    return values;
}

std::vector<double> numbers(const Config& list) {
    std::vector<double> values;
    for (const auto& item : list.items())
        values.push_back(item.number());
    return values;
}

void waitFor(const std::atomic<bool>& flag) {
    if (!QTest::qWaitFor([&flag] { return flag.load(); }, 120'000))
        qFatal("A request never ended.");
}

HeadMask maskOf(const WorkspaceHandle& workspace, const std::string& off) {
    return HeadMask::parse(off, infoOf(workspace).layout);
}

Evaluation BlockingSession::evaluate(const WorkspaceHandle& workspace, const std::string& off,
                                     const DecodingOptions& decoding) {
    return collect<Evaluation>(createEvaluationJob, workspace, EvaluationRequest{maskOf(workspace, off), {}, decoding})
        .back();
}

ScoreMap BlockingSession::score(const WorkspaceHandle& workspace, ScoreKind kind, const std::string& off) {
    return collect<ScoreMap>(createScoreJob, workspace, ScoreRequest{kind, maskOf(workspace, off), 0, 0}).back();
}

Inspection BlockingSession::inspect(const WorkspaceHandle& workspace, const Example& example, const std::string& off) {
    const InspectionRequest request{example.text, example.pair, maskOf(workspace, off), Fixture("t5").decoding};
    return collect<Inspection>(createInspectionJob, workspace, request).back();
}

ExportReport BlockingSession::exportTo(const WorkspaceHandle& workspace, const std::string& off,
                                       const fs::path& folder) {
    return collect<ExportReport>(&Session::exportCheckpoint, workspace, ExportRequest{maskOf(workspace, off), folder})
        .back();
}

} // namespace headscope::test
