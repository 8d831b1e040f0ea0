#pragma once

#include "engine/prune/datasplit.h"
#include "engine/train/distillationstate.h"
#include "engine/train/lessons.h"
#include "engine/train/teacher.h"
#include "engine/train/trainer.h"

#include <atomic>

namespace headscope {

/// Trains the layers of a cut model to match the original, and keeps the checkpoint that does so best on the selection
/// examples. It needs no labels. All ranks of the data run it, and only the first needs the refitted weights.
class Distillation {
public:
    /// The sets, the request and the stage must outlive it.
    Distillation(std::shared_ptr<Workspace> data, const SplitSets& sets, const PruneRequest& request,
                 const Stage& stage, std::function<void(std::string)> note);

    /// Of a run that was stopped; empty if there is none.
    std::vector<double> storedTimings() const;
    /// Gives the mask new weights, on the first rank, unless its own stay the best. An empty one is left alone.
    Steps run(HeadMask& mask, std::vector<double> timings);
    const DistilRecord& record() const { return m_state.record; }
    void save();
    /// Once its result is safe.
    void removeState() const;

private:
    Steps prepare(const HeadMask& mask);
    void createTrainer(const HeadMask& mask, std::shared_ptr<const Model> student);
    Teacher::Options teaching(const Model& student) const;
    NamedTensors bestTensors() const;
    double learningRate(int step) const;
    /// Takes the first steps, and from their time sets how many there are to be.
    Steps countSteps(double checkSeconds);
    Steps check();

    std::shared_ptr<Workspace> m_data;
    const SplitSets& m_sets;
    const PruneRequest& m_request;
    const Stage& m_stage;
    std::function<void(std::string)> m_note;
    Ranks& m_ranks;
    fs::path m_file;
    Lessons m_lessons;
    DistillationState m_state;
    NamedTensors m_best;
    std::optional<Teacher> m_teacher;
    std::optional<Trainer> m_trainer;
    std::atomic<bool> m_isPrepared = false;
};

} // namespace headscope
