#include "engine/task/workspace.h"

#include "engine/core/errors.h"
#include "engine/core/freememory.h"
#include "engine/core/strings.h"
#include "engine/io/checkpoint.h"
#include "engine/io/dataset.h"
#include "engine/model/families/families.h"
#include "engine/model/runtime.h"

namespace headscope {
namespace {

constexpr std::int64_t largestDefaultCache = std::int64_t{2} << 30;
/// About 300 MB of outcomes.
constexpr std::size_t memoisedOutcomes = 500'000;
constexpr std::size_t fewestMemoisedRuns = 4;

void requireFittingVocabulary(const Tokenizer& tokenizer, const Architecture& architecture, const fs::path& folder) {
    for (const auto& [side, stack] :
         {std::pair{Side::Source, &architecture.encoder}, {Side::Target, &architecture.decoder}})
        if (stack->layers > 0 && tokenizer.vocabulary(side).size() > stack->vocabularySize)
            throw InputError(folder.string(), ": the tokenizer has ", tokenizer.vocabulary(side).size(),
                             " tokens but the model only ", stack->vocabularySize,
                             ". Use the tokenizer that was saved with the model.");
}

std::vector<std::string> taskPrefixes(const fs::path& folder) {
    const auto tasks = Config::read(folder / "config.json")["task_specific_params"];
    std::vector<std::string> prefixes;
    for (const auto& task : tasks.keys())
        if (const auto prefix = tasks[task]["prefix"].text(""); !prefix.empty())
            prefixes.push_back('"' + prefix + '"');
    return prefixes;
}

void addModelNotes(WorkspaceInfo& info, const Model& model, const Tokenizer& tokenizer) {
    if (!model.generation.ignored.empty())
        info.notes.push_back("Generation settings that are not applied: " + join(model.generation.ignored, ", ") + ".");
    if (const auto silent = silentHeads(model); !silent.isEmpty())
        info.notes.push_back(concat("Heads already pruned in this checkpoint (their output weights are zero): ",
                                    silent.count(), " (", excerpt(silent.spelling(info.layout)), ")."));
    if (info.task == Task::Classification && !info.request.prefix.empty())
        info.notes.push_back("This classifier reads each text after the prefix \"" + excerpt(info.request.prefix) +
                             "\".");
    if (info.examples.empty())
        return;
    if (const auto advice = tokenizer.adviceOn(info.request.prefix + info.examples.front().text))
        info.notes.push_back(*advice);
    if (const auto prefixes = taskPrefixes(info.folder); !prefixes.empty() && info.request.prefix.empty())
        info.notes.push_back("No prefix is set. This model was trained with: " + join(prefixes, ", ") + ".");
}

} // namespace

Workspace::Workspace(const OpenRequest& request, Pace pace, const Cancellation& cancellation,
                     const ProgressCallback& progress)
    : m_info{.request = request, .device = resolveDevice(request.device)} {
    // All that can be checked without the weights comes first, to spare a long download that ends in an error.
    const auto readAllButWeights = [&](const Checkpoint& checkpoint) {
        const auto& folder = checkpoint.folder;
        progress({"Reading the tokenizer and the data"});
        const auto architecture = describeCheckpoint(folder);
        m_info.family = architecture.family;
        m_info.task = architecture.task();
        m_info.layout = architecture.headLayout();
        m_info.labels = architecture.classifier.labels;
        m_tokenizer = Tokenizer::load(folder);
        requireFittingVocabulary(*m_tokenizer, architecture, folder);
        // T5's tokenizer states a limit that the model does not have, and translations are not cut at it.
        m_maxTokens = m_info.task == Task::Translation ? architecture.maxTokens
                                                       : std::min(architecture.maxTokens, m_tokenizer->maxTokens());
        if (request.data.path.empty())
            return;
        if (m_info.examples.empty()) {
            auto dataset = readDataset(request.data, m_info.task);
            m_info.examples = std::move(dataset.examples);
            m_info.notes = std::move(dataset.notes);
        }
        if (m_info.examples.front().pair && architecture.segmentCount == 1)
            throw InputError("This model has one token type, so it takes no pairs. Choose one text column.");
        m_corpus = encodeCorpus(m_info, *m_tokenizer, m_maxTokens, cancellation);
    };
    m_info.folder =
        locateCheckpoint({request.model, true, readAllButWeights, progress, cancellation, request.modelOptions}).folder;
    m_model = loadModel(m_info.folder, m_info.device, cancellation, progress);
    m_info.parameters = m_model->parameterCount;
    m_info.files = checkpointFiles({m_info.folder, m_info.folder});
    for (const auto& file : m_info.files)
        m_info.bytes += static_cast<std::int64_t>(fs::file_size(file));
    addModelNotes(m_info, *m_model, *m_tokenizer);

    m_budget = std::make_unique<StepBudget>(m_model->architecture, pace, m_model->device().is_cpu());
    m_streams = StreamCache(request.cacheBytes.value_or(std::min(largestDefaultCache, freeMemory() / 4)));
    planBatches();
}

void Workspace::requireData() const {
    if (m_corpus.empty())
        throw InputError("No test set is open. Open the model with a data file.");
}

void Workspace::planBatches() {
    m_batchStarts = {0};
    Cost batch;
    for (int position = 0; position < std::ssize(m_corpus); ++position) {
        const auto& example = m_corpus[position];
        const auto cost =
            m_budget->costOf(StepBudget::Work::Inference, example.source.ids.size(), example.target.size());
        m_budget->requireRoomFor(cost);
        const int start = m_batchStarts.back();
        const bool isRampingUp =
            m_budget->pace() == Pace::Interactive && position - start >= std::max(firstEstimateExamples, start);
        batch += cost;
        if (!m_budget->allows(batch) || isRampingUp) {
            if (position > start)
                m_batchStarts.push_back(position);
            batch = cost;
        }
    }
    m_batchStarts.push_back(static_cast<int>(m_corpus.size()));
}

EncodedBatch Workspace::encodeBatchAt(int position, const Pass& pass) {
    const auto next = std::ranges::upper_bound(m_batchStarts, position);
    EncodedBatch batch{*std::prev(next), *next};
    for (int member = batch.begin; member < batch.end; ++member)
        batch.tokens.add(m_corpus[member].source);
    batch.encoded = m_streams.encode(batch.begin, batch.tokens, pass);
    return batch;
}

std::shared_ptr<Run> Workspace::runFor(const Variant& variant, const RunOptions& options) {
    const bool translates = m_info.task == Task::Translation;
    auto key = variant.key();
    if (translates)
        key += concat('/', options.decoding.beam, '/', options.decoding.maxNewTokens, '/', options.needsOutputs,
                      options.needsLoss);
    const auto known = std::ranges::find_if(m_runs, [&key](const auto& entry) { return entry.first == key; });
    if (known != m_runs.end())
        m_runs.splice(m_runs.begin(), m_runs, known);
    else
        m_runs.emplace_front(key, translates ? createTranslationRun(*this, variant, options)
                                             : createClassificationRun(*this, variant));
    while (m_runs.size() > std::max(fewestMemoisedRuns, memoisedOutcomes / m_corpus.size()))
        m_runs.pop_back();
    return m_runs.front().second;
}

bool Workspace::shrink() {
    m_streams.clear();
    for (const auto& [key, run] : m_runs)
        run->suspend();
    if (!m_budget->halve())
        return false;
    planBatches();
    return true;
}

} // namespace headscope
