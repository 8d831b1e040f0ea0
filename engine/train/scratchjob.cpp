#include "engine/train/scratchjob.h"

#include "engine/core/hashing.h"
#include "engine/data/dataset.h"
#include "engine/export/checkpointplan.h"
#include "engine/export/checkpointwriter.h"
#include "engine/io/stagedfolder.h"
#include "engine/model/runtime/devices.h"
#include "engine/prune/datasplit.h"
#include "engine/prune/stagedjob.h"
#include "engine/task/workspace.h"
#include "engine/train/background.h"
#include "engine/train/freshmodel.h"
#include "engine/train/gatefolding.h"
#include "engine/train/heldout.h"
#include "engine/train/runfolder.h"
#include "engine/train/trainer.h"
#include "engine/train/trainingmemory.h"

#include <nlohmann/json.hpp>

namespace headscope {
namespace {

/// A longer run keeps the model of only every so-manieth epoch.
constexpr double mostModels = 50;

std::uint64_t fingerprintOf(const Dataset& dataset, const std::string& prefix) {
    auto hash = hashOfText(prefix);
    for (const auto& example : dataset.examples)
        hash = hashOfText(example.references.empty() ? "" : example.references.front(), hashOfText(example.text, hash));
    return hash;
}

void requireRereadable(const DataOptions& data) {
    auto files = data.references;
    files.push_back(data.path);
    for (std::error_code missing; const auto& file : files)
        if (fs::is_other(file, missing))
            throw InputError(file.string(), " is a pipe or a device, and training reads its text twice. Give a file.");
}

RunSettings settingsOf(const ScratchRequest& request, const Dataset& dataset, TrainingPrecision precision) {
    const auto& options = request.training;
    const auto& shape = request.shape;
    const auto heldOut =
        request.evaluation.data.path.empty() ? Dataset() : readDataset(request.evaluation.data, translation());
    return {
        "train",
        {{"--width", concat(shape.width)},
         {"--feed-forward", concat(shape.feedForwardSize)},
         {"--layers", concat(shape.layers)},
         {"--heads", concat(shape.heads)},
         {"--head-counts", shape.headCounts.empty() ? "none" : spell(shape.headCounts)},
         {"--vocabulary-size", concat(shape.vocabularySize)},
         {"--batch-tokens", concat(options.batchTokens)},
         {"--warm-up", concat(request.warmUpSteps)},
         {"--dropout", concat(*options.dropout)},
         {"--label-smoothing", concat(options.labelSmoothing.value_or(0.1))},
         {"--max-length", concat(request.open.maxLength)},
         {"--seed", concat(request.open.seed)}},
        {{"training text", fingerprintOf(dataset, request.open.prefix)},
         {"held-out text", fingerprintOf(heldOut, request.evaluation.prefix)}},
        {{"--learning-rate", concat(*options.learningRate)}, {"--precision", std::string(precisionName(precision))}}};
}

class ScratchJob : public StagedJob {
public:
    ScratchJob(ScratchRequest request, Pace pace, std::shared_ptr<Ranks> ranks, Listener<ScratchUpdate> listener)
        : StagedJob(listener.progress), m_request(withPreset(std::move(request), TrainingPreset::Small)), m_pace(pace),
          m_ranks(std::move(ranks)), m_listener(std::move(listener)) {}

    void interrupt() override {
        if (m_isPrepared)
            m_trainer->save();
    }

private:
    Steps& steps() override { return m_steps; }
    std::string outOfMemoryMessage() const override { return Trainer::outOfMemoryMessage; }

    Steps run() {
        m_stage.progress({"Training the vocabulary"});
        const std::function<void()> begin = [this] { this->begin(); };
        co_yield inBackground(begin);
        m_ranks->waitForAll(m_stage.cancellation);
        const std::function<void()> prepare = [this] { this->prepare(); };
        co_yield inBackground(prepare);
        m_trainer->joinRanks(m_update.notes, m_stage.cancellation);
        publish();
        while (true) {
            const double epoch = m_trainer->epoch();
            if (m_trainer->isFinished() || (epoch > 0 && std::fmod(epoch, m_epochsPerModel) == 0))
                co_yield keepModel();
            if (m_trainer->history().points.size() != m_update.history.points.size() || m_trainer->isFinished())
                publish();
            if (m_trainer->isFinished())
                break;
            co_yield m_trainer->takeStep(m_stage);
        }
    }

    fs::path folderOf(int step) const { return m_request.training.folder / concat("checkpoint-", step); }

    /// Checks all that can be checked without a model, and then writes the untrained one.
    void begin() {
        auto& options = m_request.training;
        auto& device = m_request.open.device;
        requireValid(options);
        device = resolveDevice(device, m_ranks->localIndex());
        if (options.precision == TrainingPrecision::Automatic)
            options.precision = device == "cpu" ? TrainingPrecision::Fp32 : TrainingPrecision::Mixed;
        const auto weights = requireValid(m_request.shape);
        if (!m_ranks->isFirst())
            return;
        requireTrainingMemory(bytesToTrain(weights), at::Device(device), m_ranks->localCount(),
                              "Train a smaller model.");
        requireRereadable(m_request.open.data);
        requireRereadable(m_request.evaluation.data);
        const auto dataset = readDataset(m_request.open.data, translation());
        if (!dataset.hasAnswers)
            throw InputError(m_request.open.data.path.string(), " has no translations to train on. Name them (--ref).");
        const auto settings = settingsOf(m_request, dataset, options.precision);
        if (fs::exists(options.folder))
            m_folder.emplace(options.folder, settings, options.resumes, *m_ranks);
        if (fs::exists(folderOf(0)))
            return;
        // A vocabulary that cannot be made leaves no folder behind.
        const auto vocabulary = trainVocabulary(dataset.examples, m_request.shape.vocabularySize);
        if (!m_folder)
            m_folder.emplace(options.folder, settings, options.resumes, *m_ranks);
        writeModel(0, 0, [&](const fs::path& folder) { writeFreshModel(folder, m_request, vocabulary); });
    }

    void prepare() {
        auto open = m_request.open;
        open.model = fs::absolute(folderOf(0)).string();
        open.cacheBytes = 0;
        const ProgressCallback silent = [](const Progress&) {};
        m_data = openWorkspace(open, m_pace, m_ranks, m_stage.cancellation, silent);
        if (!m_request.evaluation.data.path.empty())
            m_heldOut =
                std::make_shared<Workspace>(*m_data, m_request.evaluation, m_pace, m_stage.cancellation, silent);
        auto split = splitForTraining(*m_data, m_heldOut);
        m_heldOut = split.summary.reportingSet;

        auto& options = m_request.training;
        options = settled(options, *m_heldOut);
        auto order = batchOrderOf(*m_data, split.training, options.batchTokens);
        if (options.steps == 0)
            options.steps = order.stepsIn(options.epochs);
        m_epochsPerModel = std::ceil(order.epochsAfter(options.steps) / mostModels);
        const auto rate = [peak = *options.learningRate, warmUp = 1.0 * m_request.warmUpSteps](int step) {
            return peak * std::min(step / warmUp, std::sqrt(warmUp / step));
        };
        m_trainer.emplace(Trainer::Setup{.data = m_data,
                                         .positions = std::move(split.training),
                                         .options = options,
                                         .scope = WeightScope::Whole,
                                         .learningRate = rate,
                                         .stateFile = options.folder / "train.state",
                                         .cancellation = m_stage.cancellation});
        if (const auto models = checkpointFoldersIn(options.folder); models.rbegin()->first > m_trainer->step())
            throw InputError(options.folder.string(), " holds a model of step ", models.rbegin()->first,
                             ", but its train.state is missing or older. Put that back, or choose a new folder.");
        m_update = {split.summary.description, m_data->info().notes, m_data->info().parameters};
        if (m_folder)
            m_update.notes.insert(m_update.notes.end(), m_folder->notes().begin(), m_folder->notes().end());
        m_isPrepared = true;
    }

    /// With the step and the epoch where a Transformers Trainer has them.
    void writeModel(int step, double epoch, const std::function<void(const fs::path&)>& fill) const {
        StagedFolder staged(folderOf(step));
        fill(staged.stagingPath());
        writeFileAtomically(staged.stagingPath() / "trainer_state.json",
                            nlohmann::json{{"global_step", step}, {"epoch", epoch}}.dump(2) + '\n');
        staged.commit();
    }

    /// Some file systems have no links, and the run needs none.
    void linkLastModel() const {
        const auto last = m_request.training.folder / "last";
        const auto link = temporaryNameBeside(last);
        std::error_code ignored;
        fs::create_directory_symlink(m_update.checkpoint.filename(), link, ignored);
        fs::rename(link, last, ignored);
    }

    Steps keepModel() {
        const auto& model = m_data->model();
        const auto& options = m_request.training;
        ExportRequest exporting{.format = m_data->info().layout.removedHeads().empty() ? ExportFormat::Compatible
                                                                                       : ExportFormat::Compact};
        const std::function<void()> snapshot = [&] {
            exporting.mask = foldedMask(*model, {}, m_trainer->snapshot(), WeightScope::Whole, "trained");
        };
        co_yield inBackground(snapshot);
        // Measuring comes first, as it fails on weights that are not finite.
        const TrialsRequest request{"Measuring", {exporting.mask}, exporting.mask, options.metrics, options.decoding};
        const auto set = sharedCopyOf(*m_heldOut, m_ranks);
        Evaluation result;
        co_yield measure(set, request, m_stage, result);
        result.mask = {};
        m_trainer->point().heldOut = result.estimates.at(0).value;
        if (m_trainer->isFinished())
            m_update.evaluation = result;

        const double epoch = m_trainer->epoch();
        const std::function<void()> write = [&] {
            writeModel(m_trainer->step(), epoch, [&](const fs::path& folder) {
                writeCheckpoint(CheckpointPlan(model, exporting), folder, {}, [](const Progress&) {});
            });
        };
        // The state goes first, so that no resumed run passes a model again that it would have to replace.
        co_yield m_trainer->saveInBackground();
        if (m_ranks->isFirst() && !fs::exists(folderOf(m_trainer->step())))
            co_yield inBackground(write);
        m_update.checkpoint = folderOf(m_trainer->step());
        if (m_ranks->isFirst())
            linkLastModel();
    }

    void publish() {
        m_update.history = m_trainer->history();
        m_listener.result(m_update);
    }

    ScratchRequest m_request;
    Pace m_pace;
    std::shared_ptr<Ranks> m_ranks;
    Listener<ScratchUpdate> m_listener;
    std::optional<RunFolder> m_folder;
    std::shared_ptr<Workspace> m_data;
    std::shared_ptr<Workspace> m_heldOut;
    std::optional<Trainer> m_trainer;
    std::atomic<bool> m_isPrepared = false;
    double m_epochsPerModel = 1;
    ScratchUpdate m_update;
    Steps m_steps = run();
};

} // namespace

std::unique_ptr<Job> createScratchJob(ScratchRequest request, Pace pace, std::shared_ptr<Ranks> ranks,
                                      Listener<ScratchUpdate> listener) {
    return std::make_unique<ScratchJob>(std::move(request), pace, std::move(ranks), std::move(listener));
}

} // namespace headscope
