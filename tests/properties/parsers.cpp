#include "tests/properties/parsers.h"

#include "engine/core/errors.h"
#include "engine/core/utf8.h"
#include "engine/data/conllu.h"
#include "engine/data/dataset.h"
#include "engine/hub/checkpoint.h"
#include "engine/text/tokenizer.h"
#include "engine/weights/tensorstore.h"
#include "tests/properties/templates.h"

#include <algorithm>
#include <set>

namespace headscope::test {
namespace {

const fs::path testsFolder = TESTS_FOLDER;

void expect(bool promiseIsKept, const char* promise) {
    if (!promiseIsKept)
        throw std::logic_error(concat("It is not true that ", promise, "."));
}

/// In a fixed order, so that a seed always picks the same.
std::set<fs::path> filesBelow(const fs::path& folder) {
    return {fs::recursive_directory_iterator(folder), fs::recursive_directory_iterator()};
}

void readTensors(const fs::path& folder, Mutator& random) {
    // An expanded tensor may rightly be far larger than its file.
    constexpr std::uint64_t largestRead = 1 << 16;
    const TensorStore store(folder);
    for (const auto& [name, tensor] : store.tensors()) {
        expect(std::cmp_greater_equal(tensor.bytes, tensor.elementCount()), "each element has a byte");
        if (tensor.bytes > largestRead)
            continue;
        std::string whole(tensor.bytes, 'w');
        const auto first = random.below(tensor.bytes);
        std::string part(random.below(tensor.bytes - first + 1), 'p');
        try {
            tensor.read(whole.data());
            tensor.read(part.data(), first, part.size());
        } catch (const InputError&) {
            expect(false, "an indexed tensor lies within its file");
        }
        expect(part == whole.substr(first, part.size()), "a part of a tensor equals that part of the whole");
    }
}

std::vector<Sample> weightSamples(std::string_view prefix, const char* fileName) {
    std::vector<Sample> samples;
    for (const auto& file : filesBelow(testsFolder / "weights/awkward"))
        if (file.filename().string().starts_with(prefix))
            samples.push_back({file, {{fileName, readFile(file)}}, readTensors});
    return samples;
}

void useTokenizer(const fs::path& folder, const std::string& modelType, Mutator& random) {
    static const std::array<std::string, 4> texts{"", ">>deu<< The old  bridge won't close,\t3.5% of it.\n",
                                                  "Cafe\u0301 \u00DCber \uFB01ne 日本語 \U0001F600\u00A0\u200B\u2581x",
                                                  "a[SEP]b [MASK] <mask></s> <unk><extra_id_0><|endoftext|> <0x41>"};
    auto tokenizer = Tokenizer::load(folder, {modelType});
    if (const auto languages = tokenizer->languages(); !languages.empty())
        tokenizer = Tokenizer::load(folder, {modelType, random.pick(languages), random.pick(languages)});
    for (const auto& text : texts) {
        EncodeOptions options{.side = random.oneIn(3) ? Side::Target : Side::Source};
        if (random.oneIn(3))
            options.pair = random.pick(texts);
        if (random.oneIn(3))
            options.maxTokens = static_cast<int>(3 + random.below(20));
        const auto encoding = tokenizer->encode(text, options);
        auto ids = encoding.ids;
        const auto size = tokenizer->vocabulary(options.side).size();
        expect(encoding.segments.size() == ids.size() && encoding.isContent.size() == ids.size(),
               "each token has a segment and a role");
        expect(std::ranges::all_of(ids, [size](TokenId id) { return id >= 0 && id < size; }),
               "each id has a row in an embedding of the vocabulary's size");
        expect(tokenizer->pieces(ids, options.side).size() == ids.size(), "each id has a piece");
        // A model may put out any id, even one of its spare rows.
        for (int extra = 0; extra < 8; ++extra)
            ids.push_back(static_cast<TokenId>(random.below(size + 10)));
        expect(isValidUtf8(tokenizer->decode(ids)), "decoded text is UTF-8");
    }
}

std::vector<Sample> tokenizerSamples() {
    std::vector<Sample> samples;
    for (const auto& folder : filesBelow(testsFolder / "fixtures")) {
        Sample sample{folder};
        for (const std::string name : companionFileNames)
            if (name != "generation_config.json" && fs::exists(folder / name))
                sample.files[name] = readFile(folder / name);
        if (sample.files.empty())
            continue;
        const auto modelType = Config::readIfPresent(folder / "config.json")["model_type"].text("");
        sample.use = [modelType](const fs::path& copy, Mutator& random) { useTokenizer(copy, modelType, random); };
        samples.push_back(std::move(sample));
    }
    return samples;
}

void readExamples(const fs::path& file, Task task, Mutator& random) {
    DataOptions options{.path = file, .ignoresAnswers = random.oneIn(8)};
    if (file.stem().string().ends_with("-en-de")) {
        options.textColumn = "en";
        options.labelColumn = "de";
    }
    if (file.stem() == "nested")
        options = {.path = file, .textColumn = "label", .ignoresAnswers = true};
    previewDataset(options, task);
    const auto dataset = readDataset(options, task);
    const auto& examples = dataset.examples;
    for (const auto& example : examples)
        expect(example.cells.size() == dataset.columns.size(), "an example has a cell in each other column");
    expect(!examples.empty(), "a dataset has examples");
    for (const auto& example : examples)
        expect(isValidUtf8(example.text) && isValidUtf8(example.pair.value_or("")) && isValidUtf8(example.label) &&
                   std::ranges::all_of(example.references, isValidUtf8),
               "examples are UTF-8");
}

/// A file's name begins with its task, and ends in its direction if the file does not give one.
std::vector<Sample> tableSamples() {
    std::vector<Sample> samples;
    for (const auto& file : filesBelow(testsFolder / "properties/tables")) {
        const auto name = file.filename().string();
        const auto task = name.starts_with("classification") ? classification()
                          : name.starts_with("translation")  ? translation()
                          : name.starts_with("ranking")      ? regression()
                          : name.starts_with("tagging")      ? tagging()
                                                             : causalLanguageModelling();
        const auto use = [=](const fs::path& folder, Mutator& random) { readExamples(folder / name, task, random); };
        samples.push_back({file, {{name, readFile(file)}}, use});
    }
    return samples;
}

std::vector<Sample> dataFileSamples() {
    std::vector<Sample> samples;
    for (const auto& file : filesBelow(testsFolder / "datafiles")) {
        const auto name = file.filename().string();
        if (file.parent_path().filename() != "datafiles" || !is_regular_file(file) || name.starts_with("bomb"))
            continue;
        const auto use = [=](const fs::path& folder, Mutator& random) {
            readExamples(folder / name, classification(), random);
        };
        if (name.starts_with("reviews") || name == "nested.parquet")
            samples.push_back({file, {{name, readFile(file)}}, use});
    }
    return samples;
}

void readTrees(const fs::path& folder, Mutator&) {
    std::vector<std::string> notes;
    for (const auto& [text, words, dependencies, line] : readConllu(folder / "trees.conllu", notes)) {
        std::size_t reached = 0;
        for (const auto [begin, end] : words) {
            expect(reached <= begin && begin <= end && end <= text.size(), "words lie in the text, in order");
            reached = end;
        }
        for (const auto& [dependent, governor, relation] : dependencies)
            expect(dependent != governor && std::min(dependent, governor) >= 0 &&
                       std::cmp_less(std::max(dependent, governor), words.size()),
                   "a dependency joins two words");
    }
}

std::vector<Sample> treeSamples() {
    const auto file = testsFolder / "properties/trees.conllu";
    return {{file, {{"trees.conllu", readFile(file)}}, readTrees}};
}

} // namespace

const std::map<std::string, Parser>& parsers() {
    static const std::map<std::string, Parser> all{
        {"safetensors", {[] { return weightSamples("model", "model.safetensors"); }, 2000}},
        {"torch-zip", {[] { return weightSamples("zip", "pytorch_model.bin"); }, 2000}},
        {"torch-legacy", {[] { return weightSamples("legacy", "pytorch_model.bin"); }, 2000}},
        {"tokenizers", {tokenizerSamples, 1000}},
        {"tables", {tableSamples, 4000}},
        {"data-files", {dataFileSamples, 2500}},
        {"templates", {templateSamples, 3000}},
        {"conllu", {treeSamples, 1500}}};
    return all;
}

} // namespace headscope::test
