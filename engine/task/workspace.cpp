#include "engine/task/workspace.h"

#include "engine/core/dataaddress.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/wording.h"
#include "engine/data/dataset.h"
#include "engine/data/sources/datasource.h"
#include "engine/hub/checkpoint.h"
#include "engine/model/families/families.h"
#include "engine/model/loading/compactformat.h"
#include "engine/model/runtime/devices.h"
#include "engine/task/chatformat.h"

#include <numeric>

namespace headscope {
namespace {

constexpr std::int64_t largestDefaultCache = std::int64_t{2} << 30;
/// About 300 MB of outcomes.
constexpr std::size_t memoisedOutcomes = 500'000;
constexpr std::size_t fewestMemoisedRuns = 4;
/// A run keeps its changed weights alive.
constexpr int mostRunsWithWeights = 3;

/// A mapping of labels is judged on so many examples for each label, within these bounds.
constexpr int trialsPerLabel = 20;
constexpr int fewestTrials = 64;
constexpr int mostTrials = 1000;

std::vector<fs::path> localFilesOf(const DataOptions& data) {
    std::vector<fs::path> files;
    for (const auto& path : data.paths())
        if (!DataAddress(path).isOnHub())
            std::ranges::move(filesOfData(path), std::back_inserter(files));
    return files;
}

void addPrefixNote(WorkspaceInfo& info, const Architecture& architecture) {
    const auto& given = info.request.prefix;
    if (info.task->ranks && info.task->embeds) {
        const auto& query = given.empty() ? architecture.queryPrefix : given;
        if (!query.empty() || !architecture.passagePrefix.empty())
            info.notes.push_back(concat("Queries are read after \"", excerpt(query), "\", and passages after \"",
                                        excerpt(architecture.passagePrefix), "\"."));
    } else if (given.empty() && !architecture.usualPrefix.empty()) {
        info.notes.push_back("Each text is read after the embedder's default prompt, \"" +
                             excerpt(architecture.usualPrefix) + "\".");
    } else if (given.empty() && !architecture.taskPrefixes.empty()) {
        info.notes.push_back("No prefix is set (--prefix). The model's config lists: \"" +
                             join(architecture.taskPrefixes, "\", \"") + "\".");
    }
}

void addModelNotes(WorkspaceInfo& info, const Model& model, const Tokenizer& tokenizer) {
    info.notes.insert(info.notes.end(), model.architecture.notes.begin(), model.architecture.notes.end());
    if (info.task->decodes && !model.generation.ignored.empty())
        info.addCaveat("Generation settings that are not applied: " + join(model.generation.ignored, ", ") + ".");
    if (info.task->decodes)
        info.notes.insert(info.notes.end(), model.generation.notes.begin(), model.generation.notes.end());
    if (const auto code = model.architecture.config["auto_map"];
        code && code.spelling().find(prunedModelClass) == std::string::npos)
        info.addCaveat(concat("config.json names code of the model's own (auto_map), which is not run. The stock ",
                              info.family, " is used, as in Transformers without trust_remote_code."));
    const auto& embedding = (model.decoder.blocks.empty() ? model.encoder : model.decoder).tokens;
    if (model.architecture.output.isSaidToBeTied && model.checkpoint.adapter.empty() &&
        !embedding.isSameAs(model.output.weight))
        info.notes.emplace_back("config.json ties the output layer to the embedding, but the checkpoint has different "
                                "weights for each. Both are used, as in Transformers 5.");
    if (const auto removed = info.layout.removedHeads().size())
        info.notes.push_back(concat("Heads that were cut out of this checkpoint: ", removed, "."));
    if (!model.architecture.narrowedLayers.empty())
        info.notes.push_back(concat("Feed-forward units that this checkpoint keeps: ", spellWidths(info.widths), "."));
    if (const auto silent = silentHeads(model); !silent.isEmpty())
        info.notes.push_back(concat("Heads already pruned in this checkpoint (their output weights are zero): ",
                                    silent.count(), " (", excerpt(silent.spelling(info.layout)), ")."));
    if (info.task->classifies && !info.request.prefix.empty())
        info.notes.push_back("This classifier reads each text after the prefix \"" + excerpt(info.request.prefix) +
                             "\".");
    if (info.examples.empty())
        return;
    if (const auto advice = tokenizer.adviceOn(info.request.prefix + info.examples.front().text))
        info.notes.push_back(*advice);
    addPrefixNote(info, model.architecture);
    if (!info.task->decodes || !info.hasAnswers)
        return;
    for (const auto& advice :
         {bleuTokenizerAdvice(info.examples, info.request.bleuTokenizer), tokenizedTextAdvice(info.examples, false)})
        if (advice)
            info.addCaveat(*advice);
}

void addPrecisionNote(WorkspaceInfo& info) {
    if (info.precision == Precision::Fp32)
        return;
    auto& note = info.notes.emplace_back(concat("Matrix products are in ", precisionName(info.precision),
                                                ", the original model's too, so figures differ slightly from fp32's."));
    if (!info.request.precision)
        note += " That is the checkpoint's own precision; --precision chooses another.";
    if (!isNative(info.precision, info.device))
        note += " This device has to emulate that, which is slower than fp32.";
}

std::string deviceFor(const OpenRequest& request, int localRank = 0) {
    if (request.precision != Precision::Int8)
        return resolveDevice(request.device, localRank);
    if (request.device != "auto" && request.device != "cpu")
        throw InputError("int8 runs on the CPU only. Choose that device, or another precision.");
    if (!isNative(Precision::Int8, "cpu"))
        throw InputError("int8 needs a processor with AVX2, which this one lacks. Choose another precision.");
    return "cpu";
}

std::int64_t defaultCacheBytes(const std::string& device) {
    const auto share = freeMemoryOn(device) / 4;
    return device == "cpu" ? std::min(largestDefaultCache, share) : share;
}

OpenRequest withData(OpenRequest request, const DataRequest& other) {
    request.data = other.data;
    request.prefix = other.prefix;
    if (!other.sourceLanguage.empty())
        request.modelOptions.sourceLanguage = other.sourceLanguage;
    if (!other.targetLanguage.empty())
        request.modelOptions.targetLanguage = other.targetLanguage;
    return request;
}

std::vector<int> allPositionsOf(const Workspace& workspace) {
    std::vector<int> positions(workspace.corpus().size());
    std::iota(positions.begin(), positions.end(), 0);
    return positions;
}

} // namespace

std::shared_ptr<Workspace> openWorkspace(OpenRequest request, Pace pace, std::shared_ptr<Ranks> ranks,
                                         const Cancellation& cancellation, const ProgressCallback& progress) {
    if (ranks->count() > 1)
        request.device = deviceFor(request, ranks->localIndex());
    auto workspace = std::make_shared<Workspace>(request, pace, cancellation, progress);
    workspace->shareAmong(std::move(ranks));
    return workspace;
}

std::shared_ptr<Workspace> privateCopyOf(const Workspace& whole, std::shared_ptr<const Model> model, Pace pace) {
    return std::make_shared<Workspace>(whole, std::move(model), allPositionsOf(whole), pace);
}

std::vector<Item> separateItemsOf(const EncodedExample& example) {
    std::vector items{itemOf(example)};
    for (const auto& other : example.others)
        if (other.source && example.relation == Relation::Beside)
            items.push_back({&*other.source, other.target, other.positions});
    return items;
}

Cost costOf(const Item& item, StepBudget::Work work, const StepBudget& budget) {
    Cost cost;
    auto targets = item.target.size();
    for (const auto& other : item.others) {
        if (other.source)
            cost += budget.costOf(work, other.source->ids.size(), other.target.size());
        else
            targets += other.target.size();
    }
    return cost += budget.costOf(work, item.source->ids.size(), targets);
}

Workspace::Workspace(const OpenRequest& request, Pace pace, const Cancellation& cancellation,
                     const ProgressCallback& progress)
    : m_info{.request = request, .device = deviceFor(request)} {
    // All that can be checked without the weights comes first, to spare a long download that ends in an error.
    std::optional<Dataset> dataset;
    const auto readAllButWeights = [&](const Checkpoint& checkpoint) {
        progress({"Reading the tokenizer and the data"});
        readData(checkpoint, describeCheckpoint(checkpoint), dataset, cancellation, progress);
    };
    const auto checkpoint = locateCheckpoint(
        {request.model, true, readAllButWeights, progress, cancellation, request.modelOptions, describeCheckpoint});
    dataset.reset();
    // Weights that have only now arrived may show that the config is stale.
    if (!m_encoder->architecture().isConfigCorrected && describeCheckpoint(checkpoint).isConfigCorrected)
        readAllButWeights(checkpoint);
    m_info.notes.insert(m_info.notes.begin(), checkpoint.notes.begin(), checkpoint.notes.end());
    for (const auto& file : checkpointFiles(checkpoint))
        m_fileTimes.push_back(fs::last_write_time(file));
    auto model = loadModel(checkpoint, m_info.device, request.precision, cancellation, progress);
    model->tokenizer = m_encoder->tokenizer();
    if (const auto language = m_encoder->tokenizer().targetLanguageToken())
        model->generation.forcedFirst = {*language};
    adoptModel(std::move(model), pace, cancellation, progress);
}

Workspace::Workspace(const Workspace& sibling, const DataRequest& request, Pace pace, const Cancellation& cancellation,
                     const ProgressCallback& progress)
    : Workspace(sibling, withData(sibling.m_info.request, request), pace, cancellation, progress) {}

Workspace::Workspace(const Workspace& sibling, const OpenRequest& request, Pace pace, const Cancellation& cancellation,
                     const ProgressCallback& progress)
    : m_info{.request = request, .device = sibling.m_info.device}, m_fileTimes(sibling.m_fileTimes) {
    progress({"Reading the data"});
    std::optional<Dataset> dataset;
    readData(sibling.m_model->checkpoint, sibling.m_model->architecture, dataset, cancellation, progress);
    auto model = sibling.m_model;
    m_info.notes.insert(m_info.notes.begin(), model->checkpoint.notes.begin(), model->checkpoint.notes.end());
    if (const auto language = m_encoder->tokenizer().targetLanguageToken()) {
        // A copy shares the weights.
        auto redirected = std::make_shared<Model>(*model);
        redirected->generation.forcedFirst = {*language};
        model = std::move(redirected);
        m_info.notes.push_back("This set is translated into " + m_encoder->spelling(*language) + ".");
    }
    adoptModel(std::move(model), pace, cancellation, progress);
    shareAmong(sibling.m_ranks);
}

Workspace::Workspace(const Workspace& whole, std::shared_ptr<const Model> model, const std::vector<int>& positions,
                     Pace pace)
    : m_info(whole.m_info), m_model(std::move(model)), m_encoder(whole.m_encoder),
      m_corpus(partOf(whole.m_corpus, positions, m_info.examples)),
      m_budget(std::make_unique<StepBudget>(*m_model, pace)) {
    m_info.layout = m_model->architecture.headLayout();
    m_info.widths = m_model->architecture.widths();
    m_info.parameters = m_model->parameterCount;
    planBatches();
}

Workspace::Workspace(const Workspace& whole, int examples, int lanes)
    : m_info(whole.m_info), m_model(whole.m_model), m_encoder(whole.m_encoder),
      m_budget(std::make_unique<StepBudget>(*whole.m_budget)) {
    for (int lane = 0; lane < lanes; ++lane)
        for (const auto& example : std::span(whole.corpus()).first(examples))
            m_corpus.examples.emplace_back(example).source.lane = lane;
    planBatches();
}

void Workspace::readData(const Checkpoint& checkpoint, const Architecture& architecture,
                         std::optional<Dataset>& dataset, const Cancellation& cancellation,
                         const ProgressCallback& progress) {
    const auto& request = m_info.request;
    m_info.family = architecture.family;
    m_info.task = architecture.task;
    m_info.layout = architecture.headLayout();
    m_info.widths = architecture.widths();
    m_info.labels = architecture.labels;
    m_info.hasChatTemplate = m_info.task->predictsNextToken && hasChatTemplate(checkpoint);
    m_encoder = std::make_unique<InputEncoder>(checkpoint, architecture, request);
    m_info.notes = m_encoder->notes();
    m_info.caveats.clear();
    if (request.data.path.empty())
        return;
    // This runs again if a download fails and a cached copy serves, but a pipe can be read only once.
    if (!dataset)
        dataset = readDataset(request.data, m_info.task, {cancellation, progress}, m_info.labels);
    m_info.task = dataset->task;
    m_info.dataFiles = localFilesOf(request.data);
    m_info.examples = dataset->examples;
    m_info.columns = dataset->columns;
    m_info.hasAnswers = dataset->hasAnswers;
    m_info.bleuTokenizer = request.bleuTokenizer.value_or(bleuTokenizerFor(m_info.examples));
    m_info.notes.insert(m_info.notes.end(), dataset->notes.begin(), dataset->notes.end());
    m_corpus = encodeCorpus(m_info, *m_encoder, cancellation);
    const bool hasPrompts = m_info.hasContrasts() && !m_info.task->hasChoices;
    if (m_info.task->predictsNextToken && (hasPrompts || request.startToken != StartToken::AsTokenizer))
        m_info.notes.push_back(m_encoder->startTokenNote());
    if (const auto advice = hasPrompts ? chatTemplateAdvice(checkpoint, m_info) : std::nullopt)
        m_info.notes.push_back(*advice);
    if (m_info.task->classifies && m_info.hasAnswers)
        addLabels(m_corpus, readLabels(m_info, dataset->labelsOfWholeFile));
}

void Workspace::adoptModel(std::shared_ptr<const Model> model, Pace pace, const Cancellation& cancellation,
                           const ProgressCallback& progress) {
    m_model = std::move(model);
    const auto& checkpoint = m_model->checkpoint;
    m_info.folder = checkpoint.adapter.empty() ? checkpoint.folder : checkpoint.adapter;
    m_info.parameters = m_model->parameterCount;
    m_info.precision = m_model->precision;
    m_info.files = checkpointFiles(checkpoint);
    for (const auto& file : m_info.files)
        m_info.bytes += static_cast<std::int64_t>(fs::file_size(file));
    if (!checkpoint.adapter.empty())
        m_info.notes.push_back("The adapter is merged into its base model, " + checkpoint.folder.string() + ".");
    addModelNotes(m_info, *m_model, m_encoder->tokenizer());
    addPrecisionNote(m_info);
    if (m_info.request.device == "auto" && m_info.device == "cpu" && m_info.precision != Precision::Int8)
        if (auto why = whyGpuIsUnused(); !why.empty())
            m_info.notes.push_back(std::move(why));

    m_budget = std::make_unique<StepBudget>(*m_model, pace);
    m_streams = StreamCache(m_info.request.cacheBytes.value_or(defaultCacheBytes(m_info.device)));
    planBatches();
    if (!labels().mismatch.empty())
        refuseLabels(cancellation, progress);
}

void Workspace::refuseLabels(const Cancellation& cancellation, const ProgressCallback& progress) {
    const int trials =
        std::min(static_cast<int>(corpus().size()),
                 std::clamp(trialsPerLabel * static_cast<int>(m_info.labels.size()), fewestTrials, mostTrials));
    const auto run = runFor(Variant(m_model), {});
    while (run->finished() < trials) {
        progress({"Trying the labels", run->finished(), trials});
        run->advance(*run, cancellation);
    }
    std::vector<const Outcome*> outcomes(trials);
    for (int position = 0; position < trials; ++position)
        outcomes[position] = run->outcome(position);
    const auto offer = bestLabels(labels(), outcomes);
    throw LabelMismatch(labels().mismatch + ' ' + describe(offer), offer);
}

bool Workspace::holdsModelOf(const OpenRequest& request) const {
    const auto sourceOf = [](const OpenRequest& named) {
        const auto& options = named.modelOptions;
        return std::tie(options.revision, options.tokenizer, options.base);
    };
    std::error_code missing;
    const auto timeOf = [&missing](const fs::path& file) { return fs::last_write_time(file, missing); };
    const auto& own = m_info.request;
    return (request.model == own.model || fs::equivalent(request.model, own.model, missing)) &&
           sourceOf(request) == sourceOf(own) && deviceFor(request) == m_info.device &&
           request.precision.value_or(defaultPrecision(m_model->ownPrecision, m_info.device)) == m_info.precision &&
           std::ranges::equal(m_info.files, m_fileTimes, {}, timeOf);
}

void Workspace::requireData() const {
    if (corpus().empty())
        throw InputError("No test set is open. Open the model with a data file.");
}

void Workspace::planBatches() {
    m_batchStarts = {0};
    Cost batch;
    for (int position = 0; position < std::ssize(corpus()); ++position) {
        const auto cost = costOf(wholeItemOf(corpus()[position]), StepBudget::Work::Inference, *m_budget);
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
    m_batchStarts.push_back(static_cast<int>(corpus().size()));
}

EncodedBatch Workspace::encodeBatchAt(int position, const Pass& pass) {
    const auto next = std::ranges::upper_bound(m_batchStarts, position);
    EncodedBatch batch{*std::prev(next), *next};
    std::vector<Item> items;
    items.reserve(batch.end - batch.begin);
    for (int member = batch.begin; member < batch.end; ++member)
        items.push_back(wholeItemOf(corpus()[member]));
    batch.tokens = sourcesOf(*m_model, items);
    batch.encoded = m_streams.encode(batch.begin, batch.tokens, pass);
    return batch;
}

void Workspace::shareAmong(std::shared_ptr<Ranks> ranks) {
    m_ranks = std::move(ranks);
    if (m_ranks->count() == 1 || std::ssize(corpus()) < m_ranks->count())
        return;
    m_share = std::make_unique<Workspace>(*this, m_model, m_ranks->shareOf(allPositionsOf(*this)), m_budget->pace());
    std::swap(m_share->m_streams, m_streams);
}

std::shared_ptr<Run> Workspace::createRun(const Variant& variant, const RunOptions& options) {
    if (m_share)
        return createSharedRun(corpus().size(), m_share->runFor(variant, options), *m_ranks);
    if (m_info.task->hasMessages && options.needsOutputs)
        return createReplyRun(*this, variant, options);
    return m_info.task->decodes ? createTranslationRun(*this, variant, options)
                                : createForcedRun(*this, variant, options);
}

std::shared_ptr<Run> Workspace::runFor(const Variant& variant, RunOptions options) {
    options.needsComparison = options.needsComparison && !variant.isOriginal();
    if (!m_info.task->writes())
        options = {.needsComparison = options.needsComparison};
    else if (m_info.task->hasMessages)
        options.needsLoss = true;
    const auto key = variant.key();
    auto known = std::ranges::find_if(m_runs, [&](const MemoisedRun& entry) {
        return entry.variant == key && entry.options.covers(options) && entry.run->isComplete();
    });
    if (known == m_runs.end())
        known = std::ranges::find_if(
            m_runs, [&](const MemoisedRun& entry) { return entry.variant == key && entry.options == options; });
    if (known != m_runs.end())
        m_runs.splice(m_runs.begin(), m_runs, known);
    else
        m_runs.push_front({key, options, createRun(variant, options), variant.overrides() != nullptr});
    int withWeights = 0;
    m_runs.remove_if(
        [&](const MemoisedRun& entry) { return entry.holdsWeights && ++withWeights > mostRunsWithWeights; });
    while (std::ssize(m_runs) > memoisedRuns())
        m_runs.pop_back();
    return m_runs.front().run;
}

int Workspace::memoisedRuns() const {
    return static_cast<int>(std::max(fewestMemoisedRuns, memoisedOutcomes / corpus().size()));
}

bool Workspace::shrink() {
    if (m_share && !m_share->shrink())
        return false;
    const auto cached = m_streams.bytes();
    m_streams.clear();
    // A cache that crowded out the batch would fill up and do so again.
    if (cached > defaultCacheBytes(m_info.device))
        m_streams = StreamCache(cached / 2);
    for (const auto& entry : m_runs)
        entry.run->suspend();
    releaseSpareMemory(m_info.device);
    if (!m_budget->halve())
        return false;
    planBatches();
    return true;
}

} // namespace headscope
