#include "engine/core/ranks.h"
#include "engine/task/run.h"

#include <nlohmann/json.hpp>

namespace headscope {
namespace {

using Json = nlohmann::json;

/// Ranks exchange their outcomes after so many each, which is seldom enough that they hardly wait.
constexpr int examplesPerRound = 256;

/// It names every member, so that a new one cannot be forgotten.
template <typename AnyOutcome>
auto fieldsOf(AnyOutcome& outcome) {
    auto& [output, predictions, correct, loss, disagreements, divergence, labels, tokens, wasCapped, bleu, chrf,
           logitDifference, confidence, goldProbability, tokenisation, isRightByLength, isExactMatch, entities, values,
           trueValues] = outcome;
    return std::tie(output, predictions, correct, loss, disagreements, divergence, labels.gold, labels.predicted,
                    tokens, wasCapped, bleu.values, chrf.values, logitDifference, confidence, goldProbability,
                    tokenisation, isRightByLength, isExactMatch, entities.values, values, trueValues);
}

Json packed(const Outcome& outcome) {
    return std::apply([](const auto&... fields) { return Json::array({Json(fields)...}); }, fieldsOf(outcome));
}

Outcome unpacked(const Json& values) {
    Outcome outcome;
    std::apply([value = values.begin()](auto&... fields) mutable { ((value++)->get_to(fields), ...); },
               fieldsOf(outcome));
    return outcome;
}

/// finished() moves only in an exchange, so jobs take the same turns on every rank.
class SharedRun : public Run {
public:
    SharedRun(std::size_t examples, std::shared_ptr<Run> own, Ranks& ranks)
        : Run(examples), m_own(std::move(own)), m_ranks(ranks),
          m_ownExamples((static_cast<int>(examples) - ranks.index() + ranks.count() - 1) / ranks.count()) {}

    void suspend() override { m_own->suspend(); }

private:
    void step(Run& baseline, const Cancellation& cancellation) override {
        const int wantedOfEach = (wanted() + m_ranks.count() - 1) / m_ranks.count();
        const int end = std::clamp(wantedOfEach, m_exchanged, m_exchanged + examplesPerRound);
        if (m_own->finished() < std::min(end, m_ownExamples))
            m_own->advanceTowards(std::min(wantedOfEach, m_ownExamples), *dynamic_cast<SharedRun&>(baseline).m_own,
                                  cancellation);
        else
            exchangeUpTo(end, cancellation);
    }

    void exchangeUpTo(int end, const Cancellation& cancellation) {
        auto own = Json::array();
        for (int position = m_exchanged; position < std::min(end, m_ownExamples); ++position)
            own.push_back(packed(*m_own->outcome(position)));
        std::string bytes;
        Json::to_msgpack(own, bytes);
        const auto all = m_ranks.gather(bytes, cancellation);
        for (int rank = 0; rank < m_ranks.count(); ++rank) {
            int position = m_exchanged;
            for (const auto& outcome : Json::from_msgpack(all[rank]))
                record(position++ * m_ranks.count() + rank, unpacked(outcome));
        }
        m_exchanged = end;
    }

    std::shared_ptr<Run> m_own;
    Ranks& m_ranks;
    int m_ownExamples;
    int m_exchanged = 0;
};

} // namespace

std::shared_ptr<Run> createSharedRun(std::size_t examples, std::shared_ptr<Run> own, Ranks& ranks) {
    return std::make_shared<SharedRun>(examples, std::move(own), ranks);
}

} // namespace headscope
