#include "engine/analyses/roles/rolesyntax.h"
#include "tests/support/suite.h"

#include <numeric>

namespace headscope::test {
namespace {

const HeadId planted{{AttentionKind::Encoder, 0}, 0};

/// The tokens 0, 1, 2 ..., of which the first and the last are special.
Passage framed(int size, bool isCausal = false) {
    Passage passage{std::vector<std::int64_t>(size), std::vector<bool>(size, true), isCausal,
                    std::make_shared<const std::vector<std::string>>(size, "word ")};
    std::iota(passage.ids.begin(), passage.ids.end(), 0);
    passage.isCounted.front() = passage.isCounted.back() = false;
    return passage;
}

/// A head's weights. What is not planted lies on the first token.
class Pattern {
public:
    explicit Pattern(int size) : m_size(size), m_weights(static_cast<std::size_t>(size) * size) {
        for (int query = 0; query < size; ++query)
            at(query, 0) = 1;
    }

    Pattern& plant(int query, int key, float weight = 1) {
        at(query, 0) -= weight;
        at(query, key) += weight;
        return *this;
    }
    std::vector<HeadWeights> heads() const {
        return {{planted,
                 [this](int query) { return std::span(m_weights).subspan(std::size_t{1} * query * m_size, m_size); }}};
    }

private:
    float& at(int query, int key) { return m_weights.at(static_cast<std::size_t>(query) * m_size + key); }

    int m_size;
    std::vector<float> m_weights;
};

template <typename Counter>
RoleReport reportOf(const Counter& counter) {
    RoleReport report;
    counter.addTo(report);
    return report;
}

/// 101 counted tokens, so 100 have a neighbour on each side. Queries that miss look at themselves.
RoleReport positionsWith(int offset, int hits, float weight = 1) {
    Pattern pattern(103);
    for (int index = 0; index < 100; ++index) {
        const int query = index + (offset < 0 ? 2 : 1);
        pattern.plant(query, index < hits ? query + offset : query, weight);
    }
    PositionCounter counter;
    counter.add(framed(103), pattern.heads());
    return reportOf(counter);
}

ParsedSentence sentenceWith(int words, std::vector<ParsedSentence::Dependency> dependencies) {
    ParsedSentence sentence{std::string(words, 'w'), {}, std::move(dependencies)};
    for (std::size_t word = 0; word < sentence.text.size(); ++word)
        sentence.words.push_back({word, word + 1});
    return sentence;
}

std::optional<RoleScore> testNamed(const RoleReport& report, const std::string& detail) {
    const auto found = std::ranges::find(report.scores, detail, &RoleScore::detail);
    return found == report.scores.end() ? std::nullopt : std::optional(*found);
}

/// In 100 sentences the verb is 1, 2 or 3 words after the subject, 40, 30 and 30 times.
RoleReport subjectsWith(int hits, Margin margin) {
    SyntaxCounter counter(margin);
    for (int index = 0; index < 100; ++index) {
        const int verb = index < 40 ? 1 : index < 70 ? 2 : 3;
        counter.add(framed(7), sentenceWith(5, {{0, verb, "nsubj"}}), {0, 0, 1, 2, 3, 4, 0},
                    Pattern(7).plant(1, index < hits ? 1 + verb : 5).heads());
    }
    return reportOf(counter);
}

/// Token i occurs 1000 - i times.
TokenCounts fallingCounts() {
    TokenCounts counts;
    for (std::int64_t id = 0; id < 1000; ++id)
        counts.add(std::vector(1000 - id, id));
    return counts;
}

void addLookingAt(RareWordCounter& counter, const std::vector<std::int64_t>& ids, int key) {
    auto passage = framed(static_cast<int>(ids.size()));
    passage.ids = ids;
    Pattern pattern(passage.size());
    for (int query = 0; query < passage.size(); ++query)
        pattern.plant(query, key, 0.3F);
    counter.add(passage, pattern.heads());
}

InductionCounter inductionCount(float weight, int shift) {
    constexpr int period = 20;
    auto passage = framed(1 + 2 * period, true);
    passage.isCounted.back() = true;
    Pattern pattern(passage.size());
    for (int query = 1 + period; query < passage.size(); ++query)
        pattern.plant(query, query - period + shift, weight);
    InductionCounter counter;
    counter.add(passage, period, pattern.heads());
    return counter;
}

/// `alone` is what the head does without the other induction heads.
RoleScore inductionWith(float weight, int shift, std::optional<float> alone = {}) {
    RoleReport report;
    inductionCount(weight, shift).addTo(report, inductionCount(alone.value_or(weight), shift));
    return report.scores.at(0);
}

} // namespace

class PlantedRolesTest : public QObject {
    Q_OBJECT

private slots:
    void aHeadIsPositionalFromNinetyPercent() {
        for (const auto& [offset, detail] : {std::pair{-1, "-1"}, {1, "+1"}}) {
            const auto found = positionsWith(offset, 90).scores.at(0);
            QVERIFY(found.hasRole);
            QCOMPARE(found.detail, detail);
            QCOMPARE(found.cases, 100);
            QCOMPARE(found.score, 0.9);
            QCOMPARE(found.baseline, 1.0 / 101);
            QVERIFY(found.examples.at(0).isHit());
            const auto missed = positionsWith(offset, 89).scores.at(0);
            QCOMPARE(missed.score, 0.89);
            QVERIFY(!missed.hasRole);
        }
    }

    void attentionOnSpecialTokensIsLeftOutAndReported() {
        const auto report = positionsWith(-1, 100, 0.25F);
        QCOMPARE(report.scores.at(0).score, 1.0);
        VERIFY_CLOSE(report.scores.at(0).leftOut.value(), (100 * 0.75 + 1) / 101, 1e-9);
        QCOMPARE(positionsWith(-1, 100, 0).scores.at(0).score, 0.0);
    }

    void anOffsetThatFewQueriesHaveGivesNoRole() {
        PositionCounter counter;
        for (int sentence = 0; sentence < 50; ++sentence) {
            Pattern onFirstWord(8);
            for (int query = 0; query < 8; ++query)
                onFirstWord.plant(query, 1);
            counter.add(framed(8), onFirstWord.heads());
        }
        const auto report = reportOf(counter);
        QVERIFY(!report.offsets.at(planted).contains(-5));
        QVERIFY(!report.scores.at(0).hasRole);
    }

    void aCausalQueryWithOneKeyIsNotCountedNorAreTooFewFlagged() {
        PositionCounter counter;
        counter.add(framed(5, true), Pattern(5).plant(1, 1).plant(2, 2).plant(3, 3).heads());
        const auto report = reportOf(counter);
        QVERIFY(!report.offsets.at(planted).contains(1));
        QCOMPARE(report.scores.at(0).detail, "0");
        QCOMPARE(report.scores.at(0).cases, 2);
        QCOMPARE(report.scores.at(0).score, 1.0);
        QVERIFY(!report.scores.at(0).hasRole);
    }

    void aSyntacticHeadBeatsTheCommonestOffsetByTheMargin() {
        const auto report = subjectsWith(50, {});
        const auto found = testNamed(report, "nsubj to governor").value();
        QVERIFY(found.hasRole);
        QCOMPARE(found.baseline, 0.4);
        QCOMPARE(found.baselineOffset, 1);
        QCOMPARE(found.examples.size(), 4U);
        QVERIFY(found.examples[2].isHit() && !found.examples[3].isHit());
        const auto back = testNamed(report, "nsubj to dependent").value();
        QVERIFY(back.score == 0 && back.baseline == 0.4 && back.baselineOffset == -1 && !back.hasRole);
        QVERIFY(!testNamed(report, "obj to governor"));

        QVERIFY(!subjectsWith(49, {}).scores.at(0).hasRole);
        QVERIFY(subjectsWith(44, {10, true}).scores.at(0).hasRole);
        QVERIFY(!subjectsWith(43, {10, true}).scores.at(0).hasRole);
        QVERIFY(!subjectsWith(40, {0}).scores.at(0).hasRole);
    }

    void piecesAreSummedAsKeysAndAveragedAsQueries() {
        // Word 0 is tokens 1 and 2, word 1 is token 3, and word 2 is tokens 4 and 5. Token 3 has the largest weight
        // of both queries, and wins for the first query even after summing.
        Pattern pattern(7);
        pattern.plant(1, 3, 0.4F).plant(1, 4, 0.15F).plant(1, 5, 0.15F);
        pattern.plant(2, 3, 0.35F).plant(2, 4, 0.3F).plant(2, 5, 0.3F);
        SyntaxCounter counter({});
        counter.add(framed(7), sentenceWith(3, {{0, 2, "obj"}}), {0, 0, 0, 1, 2, 2, 0}, pattern.heads());
        QCOMPARE(testNamed(reportOf(counter), "obj to governor")->score, 1.0);
    }

    void anyOfSeveralDependentsIsAHit() {
        SyntaxCounter counter({});
        counter.add(framed(5), sentenceWith(3, {{0, 2, "amod"}, {1, 2, "amod"}}), {0, 0, 1, 2, 0},
                    Pattern(5).plant(3, 1).heads());
        const auto found = testNamed(reportOf(counter), "amod to dependent").value();
        QVERIFY(found.cases == 1 && found.score == 1 && found.baseline == 1);
    }

    void causalHeadsAreTestedOnlyOnPartnersThatTheyCanSee() {
        SyntaxCounter counter({});
        // The adverb is the first token, which is left out.
        counter.add(framed(5, true), sentenceWith(4, {{0, 2, "advmod"}, {1, 2, "nsubj"}, {3, 2, "obj"}}),
                    {0, 1, 2, 3, 0}, Pattern(5).plant(2, 1).plant(3, 3).heads());
        const auto report = reportOf(counter);
        QCOMPARE(report.scores.size(), 2U);
        QCOMPARE(testNamed(report, "nsubj to dependent")->score, 1.0);
        QCOMPARE(testNamed(report, "obj to governor")->score, 0.0);
    }

    void aRareWordHeadHitsMoreThanHalf() {
        for (const int hits : {50, 51}) {
            RareWordCounter counter(fallingCounts());
            for (int index = 0; index < 100; ++index)
                addLookingAt(counter, {999, 1, 2, 700, 3, 4, 600, 5, 550, 999}, index < 20 ? 3 : index < hits ? 6 : 8);
            const auto found = reportOf(counter).scores.at(0);
            QCOMPARE(found.score, hits / 100.0);
            QCOMPARE(found.rarestScore, 0.2);
            QCOMPARE(found.baseline, 0.25);
            QCOMPARE(found.hasRole, hits == 51);
        }
    }

    void aSentenceNeedsATokenOutsideTheFiveHundredCommonest() {
        RareWordCounter counter(fallingCounts());
        addLookingAt(counter, {999, 1, 2, 3, 499, 999}, 4);
        QVERIFY(reportOf(counter).scores.empty());
        addLookingAt(counter, {999, 1, 2, 3, 500, 999}, 4);
        addLookingAt(counter, {0, 5000, 998, 999, 4, 0}, 1);
        QCOMPARE(reportOf(counter).scores.at(0).cases, 2);
        QCOMPARE(reportOf(counter).scores.at(0).rarestScore, 1.0);
    }

    void chanceAloneGivesNoRareWordRole() {
        RareWordCounter counter(fallingCounts());
        for (int index = 0; index < 30; ++index)
            addLookingAt(counter, {0, 700, 600, 3, 0}, 1 + index % 3);
        const auto found = reportOf(counter).scores.at(0);
        QCOMPARE(found.score, found.baseline);
        QVERIFY(found.score > 0.5 && !found.hasRole);
    }

    void anInductionHeadAttendsAfterTheEarlierCopy() {
        const auto found = inductionWith(0.41F, 1);
        VERIFY_CLOSE(found.score, 0.41, 1e-6);
        VERIFY_CLOSE(found.leftOut.value(), 0.59, 1e-6);
        QVERIFY(found.hasRole && found.examples.at(0).isHit());
        QVERIFY(!inductionWith(0.39F, 1).hasRole);
        const auto follower = inductionWith(0.6F, 1, 0.1F);
        QVERIFY(!follower.hasRole && follower.score > 0.59);
        QCOMPARE(follower.detail, "only follows earlier induction heads");
        // A head that finds the copy itself is no induction head.
        QCOMPARE(inductionWith(1, 0).score, 0.0);
    }
};

REGISTER_SUITE(PlantedRolesTest);

} // namespace headscope::test

#include "plantedrolestest.moc"
