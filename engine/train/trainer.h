#pragma once

#include "engine/core/ranks.h"
#include "engine/jobs/stage.h"
#include "engine/train/batchorder.h"
#include "engine/train/gates.h"
#include "engine/train/objective.h"
#include "engine/train/trainingstate.h"

#include <chrono>
#include <mutex>

namespace headscope {

/// Fills in the precision, the label smoothing and the metrics. Throws InputError for a metric that the set lacks.
TrainingOptions settled(TrainingOptions options, const Workspace& heldOut);
/// Where a translator has no reference, as many as the source has tokens.
std::int64_t predictionsOf(const Item& item, const TaskKind& task);
/// From a column of every output projection, so that it holds for a copy or a conversion of the files.
std::uint64_t fingerprintOf(const Model& model);
/// These three are of those positions of the corpus.
double predictionsPerToken(const Workspace& data, const std::vector<int>& positions);
std::uint64_t fingerprintOf(const Workspace& data, const std::vector<int>& positions);
BatchOrder batchOrderOf(const Workspace& data, const std::vector<int>& positions, int batchTokens);

/// Takes a model's steps of Adam, and saves and restores them. Batches, dropout and gate noise follow from the seed
/// and the step, so the step is all the random state there is. Ranks take turns at a batch's examples.
class Trainer {
public:
    static constexpr auto outOfMemoryMessage =
        "The device ran out of memory. Free some, or resume with fewer tokens in a pass (--micro-batch-tokens).";

    struct Setup {
        std::shared_ptr<Workspace> data;
        /// Into its corpus.
        std::vector<int> positions;
        /// Settled, with the steps and the dropout set.
        TrainingOptions options;
        /// Unset: the weights are frozen.
        std::optional<WeightScope> scope;
        std::function<double(int step)> learningRate;
        /// As Optimiser takes it.
        bool scalesRates = false;
        /// Null, or one that outlives the trainer.
        Gates* gates = nullptr;
        fs::path stateFile;
        /// Of the wait for other ranks.
        Cancellation cancellation;

        /// Null: the data's own, with the tensors of its files. Otherwise it is made of `tensors`.
        std::shared_ptr<const Model> model;
        NamedTensors tensors;
        /// As Objective takes it.
        const Teacher* teacher = nullptr;
        /// These two may be unset. The first may change a pass's items, and the second adds to the state file.
        std::function<Steps(MicroBatch&)> preparePass;
        std::function<NamedTensors()> furtherState;
    };

    /// A run that resumes goes on from the state file, if there is one. Throws InputError if memory is too small.
    explicit Trainer(Setup setup);

    /// Checks that all ranks are at one step, and says in `notes` if that is not the first.
    void joinRanks(std::vector<std::string>& notes, const Cancellation& cancellation);
    /// Throws if the loss is not finite. A checkpoint that is due is saved only once its next loss has proved finite.
    Steps takeStep(const Stage& stage);
    /// Before the first step: these values replace those of the tensors that have their names.
    void assign(const NamedTensors& values);
    /// Every rank takes the first one's weights and gates.
    void adoptFirstRanks(const Cancellation& cancellation);
    /// Where their number is not known at the start.
    void setSteps(int steps) { m_state.history.steps = steps; }
    /// Makes sure that the history ends with a point for this step.
    TrainingPoint& point();
    /// These two do nothing if this step is saved already.
    void save();
    Steps saveInBackground();

    int step() const { return m_state.history.step; }
    bool isFinished() const { return step() >= m_state.history.steps; }
    double epoch() { return m_order.epochsAfter(step()); }
    const TrainingHistory& history() const { return m_state.history; }
    /// Empty if the weights are frozen.
    NamedTensors snapshot() const { return m_weights.snapshot(); }
    const Objective& objective() const { return m_objective; }

private:
    using Clock = std::chrono::steady_clock;

    std::vector<MicroBatch> shareOf(const std::vector<int>& batch) const;
    double sumOverRanks(double loss, const Cancellation& cancellation) const;
    NamedTensors stateTensors() const;
    bool isSaveDue() const;
    [[noreturn]] void stopOnNonFinite() const;

    Setup m_setup;
    Ranks& m_ranks;
    TrainingState m_state;
    BatchOrder m_order;
    Optimiser m_weights;
    Objective m_objective;
    std::mutex m_saving;
    int m_savedStep = 0;
    Clock::time_point m_savedAt = Clock::now();
};

} // namespace headscope
