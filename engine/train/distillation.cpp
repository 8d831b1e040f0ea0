#include "engine/train/distillation.h"

#include "engine/core/wording.h"
#include "engine/model/compaction.h"
#include "engine/model/loading/namedweights.h"
#include "engine/probe/analysisbatch.h"
#include "engine/train/background.h"
#include "engine/train/student.h"
#include "engine/train/tensorfile.h"

namespace headscope {
namespace {

/// Small batches make the most of a few minutes.
constexpr int cpuStepTokens = 512;
constexpr int gpuStepTokens = 4096;
/// Each tensor's peak rate, as a share of its root mean square.
constexpr double relativeRate = 0.0015;
/// The rate rises over these, whatever follows, so they can be timed to find how many steps fit.
constexpr int warmUpSteps = 16;
constexpr int mostSteps = 10'000'000;
constexpr int checksPerDistillation = 6;
constexpr std::int64_t tokensPerCheck = 4000;

using Clock = std::chrono::steady_clock;

double secondsSince(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

} // namespace

Distillation::Distillation(std::shared_ptr<Workspace> data, const SplitSets& sets, const PruneRequest& request,
                           const Stage& stage, std::function<void(std::string)> note)
    : m_data(std::move(data)), m_sets(sets), m_request(request), m_stage(stage), m_note(std::move(note)),
      m_ranks(*m_data->ranks()), m_file(distillationFileOf(*m_data, sets.training, request)),
      m_lessons(m_data->model(), request.decoding, stage) {
    if (m_ranks.isFirst())
        makeRoomFor(m_file);
}

std::vector<double> Distillation::storedTimings() const {
    return readDistillationState(m_file).value_or(DistillationState()).timings;
}

Teacher::Options Distillation::teaching(const Model& student) const {
    Teacher::Options options;
    for (const auto& [layer, width] : student.architecture.widths())
        options.emptyLayers.insert(layer);
    for (const auto branch : branchesOf(student))
        if (outputProjection(student, branch).weight.inputs() > 0)
            options.emptyLayers.erase(blockOf(branch.layer));
    options.predictionsPerToken = predictionsPerToken(*m_data, m_sets.training);
    return options;
}

double Distillation::learningRate(int step) const {
    const double steps = m_state.record.steps;
    return relativeRate *
           (step <= warmUpSteps ? 1.0 * step / warmUpSteps : (steps + 1 - step) / (steps + 1 - warmUpSteps));
}

NamedTensors Distillation::bestTensors() const {
    NamedTensors named;
    for (const auto& [name, tensor] : m_best)
        named["best/" + name] = tensor;
    return named;
}

void Distillation::createTrainer(const HeadMask& mask, std::shared_ptr<const Model> student) {
    const bool isOnCpu = student->device().is_cpu();
    const bool isHalf = !isOnCpu && m_data->model()->precision != Precision::Fp32;
    m_teacher.emplace(Variant(widened(m_data->model())), teaching(*student));
    std::vector<const Encoding*> texts;
    texts.reserve(m_sets.training.size());
    for (const int position : m_sets.training)
        texts.push_back(&m_data->corpus()[position].source);
    const auto preparePass = [this, texts](MicroBatch& batch) {
        m_lessons.vary(batch, texts);
        return m_lessons.addTranslations(batch.items);
    };
    const auto furtherState = [this] {
        auto tensors = bestTensors();
        tensors.merge(tensorsOf(m_state));
        return tensors;
    };
    // The rates follow the tensors' sizes, which must be the same on every rank.
    const auto& model = m_data->model();
    m_trainer.emplace(
        Trainer::Setup{.data = m_data,
                       .positions = m_sets.training,
                       .options = {.folder = m_file.parent_path(),
                                   .resumes = true,
                                   .steps = mostSteps,
                                   .batchTokens = isOnCpu ? cpuStepTokens : gpuStepTokens,
                                   .dropout = 0,
                                   .labelSmoothing = 0,
                                   .precision = isHalf ? TrainingPrecision::Mixed : TrainingPrecision::Fp32,
                                   .metrics = {Metric::Kl}},
                       .scope = WeightScope::Layers,
                       .learningRate = std::bind_front(&Distillation::learningRate, this),
                       .scalesRates = true,
                       .stateFile = m_file,
                       .cancellation = m_stage.cancellation,
                       .model = std::move(student),
                       .tensors = studentTensorsOf(model, bareMaskOf(*model, mask.cut())),
                       .teacher = &*m_teacher,
                       .preparePass = preparePass,
                       .furtherState = furtherState});
    if (m_trainer->step() == 0)
        m_trainer->assign(studentTensorsOf(model, mask));
}

Steps Distillation::prepare(const HeadMask& mask) {
    if (m_ranks.isFirst() && readDistillationState(m_file).value_or(m_state).cut != m_state.cut)
        removeState();
    m_ranks.waitForAll(m_stage.cancellation);
    const Variant variant(widened(m_data->model()), mask);
    std::shared_ptr<const Model> student;
    auto cutting = compact(variant, student);
    co_yield std::move(cutting);
    const std::function<void()> create = [&] { createTrainer(mask, student); };
    co_yield inBackground(create);
    std::vector<std::string> notes;
    m_trainer->joinRanks(notes, m_stage.cancellation);
    if (m_trainer->step() == 0)
        m_trainer->adoptFirstRanks(m_stage.cancellation);
    m_best = m_trainer->snapshot();
    if (m_trainer->step() > 0) {
        m_state.record = readDistillationState(m_file).value().record;
        readTensorFile(m_file, bestTensors());
        m_note(concat("The distillation goes on from step ", m_trainer->step(), '.'));
    }
    m_isPrepared = true;
}

Steps Distillation::check() {
    std::vector<Item> items;
    double predictions = 0;
    std::int64_t tokens = 0;
    for (const auto& example : m_sets.selection->corpus()) {
        if (tokens >= tokensPerCheck)
            break;
        for (const auto& item : separateItemsOf(example)) {
            items.push_back(item);
            predictions += static_cast<double>(predictionsOf(item, *m_data->info().task));
            tokens += item.source->size();
        }
    }
    items = m_ranks.shareOf(items);
    co_yield m_lessons.addTranslations(items);
    double divergence = 0;
    for (std::size_t done = 0; done < items.size();) {
        const auto batch =
            analysisBatch(std::span(items).subspan(done), m_data->budget().widened(), StepBudget::Work::Weights);
        divergence += m_trainer->objective().divergenceOn(batch, m_stage.cancellation) / predictions;
        done += batch.size();
        co_yield Steps::pause;
    }
    m_ranks.sum(std::span(&divergence, 1), m_stage.cancellation);
    auto& record = m_state.record;
    const int step = m_trainer->step();
    if (step == 0)
        record.divergenceBefore = divergence;
    if (step == 0 || divergence < record.divergence) {
        record.divergence = divergence;
        record.bestStep = step;
        m_best = m_trainer->snapshot();
    }
    m_note(concat("Distilled for ", step, record.steps > 0 ? concat(" of ", record.steps) : "",
                  " steps. Divergence from the original: ", spellShort(divergence)));
}

Steps Distillation::countSteps(double checkSeconds) {
    // The first step also allocates.
    co_yield m_trainer->takeStep(m_stage);
    const auto start = Clock::now();
    const int first = m_trainer->step();
    while (m_trainer->step() < warmUpSteps || m_trainer->step() == first)
        co_yield m_trainer->takeStep(m_stage);
    const double perStep = secondsSince(start) / (m_trainer->step() - first);
    const double steps = (60 * *m_request.distil.minutes - (checksPerDistillation + 1) * checkSeconds) / perStep;
    const auto own = concat(static_cast<int>(std::clamp<double>(steps, m_trainer->step(), mostSteps)));
    m_state.record.steps = std::stoi(m_ranks.gather(own, m_stage.cancellation).front());
}

Steps Distillation::run(HeadMask& mask, std::vector<double> timings) {
    const auto own = mask.isEmpty() ? std::string() : serialised(mask.cut());
    m_state = {{m_request.distil.steps}, m_ranks.gather(own, m_stage.cancellation).front(), std::move(timings)};
    if (m_state.cut.empty())
        co_return;
    const auto cut = parseCut(m_state.cut);
    if (!m_ranks.isFirst())
        mask = bareMaskOf(*m_data->model(), cut);
    co_yield prepare(mask);
    auto& record = m_state.record;
    const auto start = Clock::now();
    if (m_trainer->step() == 0)
        co_yield check();
    if (const double checkSeconds = secondsSince(start); record.steps == 0) {
        m_trainer->setSteps(warmUpSteps);
        co_yield countSteps(checkSeconds);
    }
    m_trainer->setSteps(record.steps);
    // A checkpoint is saved before it is checked, so a run that resumes checks where it stands.
    for (const int every = (record.steps + checksPerDistillation - 1) / checksPerDistillation;;) {
        const int step = m_trainer->step();
        if ((step > warmUpSteps && step % every == 0) || m_trainer->isFinished())
            co_yield check();
        if (m_trainer->isFinished())
            break;
        co_yield m_trainer->takeStep(m_stage);
    }
    co_yield m_trainer->saveInBackground();
    m_isPrepared = false;
    m_trainer.reset();
    if (!m_ranks.isFirst() || record.bestStep == 0)
        co_return;
    const std::function<void()> restore = [&] {
        mask = maskOfStudent(*m_data->model(), cut, m_best,
                             concat("distilled for ", record.bestStep, " steps on ", dataName(m_data->info())));
    };
    co_yield inBackground(restore);
}

void Distillation::save() {
    if (m_isPrepared)
        m_trainer->save();
}

void Distillation::removeState() const {
    std::error_code ignored;
    fs::remove(m_file, ignored);
}

} // namespace headscope
