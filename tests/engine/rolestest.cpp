#include "engine/analyses/roles/rolereport.h"
#include "engine/analyses/roles/rolesjob.h"
#include "engine/probe/referencejob.h"
#include "tests/support/cli.h"
#include "tests/support/parses.h"
#include "tests/support/plantedmodel.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

RoleReport findRoles(BlockingSession& session, const WorkspaceHandle& workspace, RoleRequest request) {
    request.maxNewTokens = 12;
    return session.collect<RoleReport>(createRolesJob, workspace, std::move(request)).back();
}

std::vector<RoleScore> scoresOf(const RoleReport& report, Role role) {
    auto scores = report.scores;
    std::erase_if(scores, [role](const auto& test) { return test.role != role; });
    return scores;
}

std::size_t headsOfKind(const HeadLayout& layout, AttentionKind kind) {
    return std::ranges::count(layout.heads(), kind, [](HeadId head) { return head.layer.kind; });
}

std::vector<double> figuresOf(const RoleReport& report) {
    std::vector<double> figures(report.scores.size());
    std::ranges::transform(report.scores, figures.begin(), &RoleScore::score);
    return figures;
}

} // namespace

class RolesTest : public QObject {
    Q_OBJECT

private slots:
    void everyHeadTakesEveryTestThatHasAMeaning_data() { Fixture::addFamilies(); }
    void everyHeadTakesEveryTestThatHasAMeaning() {
        QFETCH(const QString, family);
        const Scratch scratch;
        auto request = Fixture(family).request;
        request.data = {};
        BlockingSession session;
        const auto workspace = session.open(request);
        const auto report =
            findRoles(session, workspace,
                      {.conllu = scratch.write("a.conllu", sampleParses(1)), .corpus = scratch.write("a.txt", "the")});
        const auto encoders = headsOfKind(infoOf(workspace).layout, AttentionKind::Encoder);
        const auto decoders = headsOfKind(infoOf(workspace).layout, AttentionKind::Decoder);
        QCOMPARE(scoresOf(report, Role::Positional).size(), encoders + decoders);
        QCOMPARE(scoresOf(report, Role::RareWord).size(), encoders > 0 ? encoders : decoders);
        // A causal head cannot see the verb after a subject or an adverb, the noun after an adjective, or an object.
        QCOMPARE(scoresOf(report, Role::Syntactic).size(), encoders > 0 ? 8 * encoders : 4 * decoders);
        QCOMPARE(scoresOf(report, Role::Induction).size(), decoders);
        QCOMPARE(report.untested.size(), decoders > 0 ? 0U : 1U);
        QCOMPARE(report.parsedSentences, 2);
        for (const auto& test : report.scores)
            QVERIFY(test.score >= 0 && test.score <= 1 && test.baseline > 0 && test.baseline <= 1 && test.leftOut);
    }

    void positionsAgreeWithTheAttentionThatIsShown_data() {
        QTest::addColumn<QString>("family");
        for (const char* family : {"distilbert", "gpt2"})
            QTest::newRow(family) << family;
    }
    void positionsAgreeWithTheAttentionThatIsShown() {
        QFETCH(const QString, family);
        const Scratch scratch;
        const Fixture fixture(family);
        const std::string text = "She opened the window because the room was too warm.";
        BlockingSession session;
        const auto workspace = session.open({fixture.request.model, {scratch.write("a.txt", text)}});
        const auto off = fixture.heads("enc.0.1");
        const auto report = findRoles(session, workspace, {maskOf(workspace, off)});
        const auto inspection = session.inspect(workspace, {text}, off);
        QCOMPARE(report.offsets.size(), inspection.attention.size() - 1);
        for (const auto& [head, rates] : report.offsets) {
            const auto& map = inspection.attention.at(head);
            const int end = family == "gpt2" ? map.keys : map.keys - 1;
            int hits = 0;
            for (int query = 2; query < end; ++query) {
                const auto row = map.row(query).begin();
                hits += std::max_element(row + 1, row + end) - row == query - 1 ? 1 : 0;
            }
            QCOMPARE(rates.at(-1), static_cast<double>(hits) / (end - 2));
        }
    }

    void aMaskedLanguageModelReadsTheTextWithoutMasks() {
        BlockingSession session;
        const auto report = findRoles(session, session.open(Fixture("bert-mlm").request), {});
        const auto& words = *report.scores.at(0).examples.at(0).words;
        QCOMPARE(words.front(), "[CLS] ");
        QCOMPARE(std::ranges::count(words, "[MASK] "), 0);
    }

    void theAblationMattersAndThePaceDoesNot_data() { Fixture::addOneOfEachShape(); }
    void theAblationMattersAndThePaceDoesNot() {
        QFETCH(const QString, family);
        const Scratch scratch;
        const Fixture fixture(family);
        std::vector<std::vector<double>> figures;
        for (const auto pace : {Pace::Throughput, Pace::Interactive}) {
            BlockingSession session(pace);
            const auto workspace = session.open(fixture.request);
            auto mask = maskOf(workspace, fixture.heads("enc.0.1"));
            mask.setAblation(
                session.collect<Ablation>(createReferenceJob, workspace, AblationRequest{AblationKind::Resample})
                    .back());
            const auto report =
                findRoles(session, workspace, {mask, scratch.write("a.conllu", sampleParses(2)), {}, {}, 20});
            QCOMPARE(report.sentences, 20);
            QCOMPARE(session.progress.back().done, session.progress.back().total);
            figures.push_back(figuresOf(report));
            mask.setAblation({});
            QVERIFY(figuresOf(findRoles(session, workspace, {mask, report.request.conllu, {}, {}, 20})) != figures[0]);
        }
        QCOMPARE(figures[0].size(), figures[1].size());
        for (std::size_t index = 0; index < figures[0].size(); ++index)
            VERIFY_CLOSE(figures[0][index], figures[1][index], 1e-5);
    }

    void theCommandFindsHeadsPlantedInAModel() {
        const Scratch scratch;
        const auto command = QString("roles --model %1 --data t5.tsv --prefix \"in short: \" --off enc.2.2 --csv %2")
                                 .arg(plantedT5(scratch).c_str(), scratch.path("roles.csv").c_str());
        const auto json = run(command + " --json").json();
        QStringList found;
        for (const auto& role : json["roles"].items()) {
            found << (role["head"].text() + ' ' + role["role"].text() + ' ' + role["detail"].text()).c_str();
            QCOMPARE(role["score"].number(), 1.0);
        }
        QCOMPARE(found.join(", "), "enc.0.0 positional -1, enc.0.2 positional +1, enc.1.0 positional -1, "
                                   "enc.1.2 positional +1, enc.2.0 positional -1, dec.0.1 positional -2, "
                                   "dec.1.1 positional -2");
        QCOMPARE(json["not_tested"].keys().size(), 2U);
        const auto rows = readLines(scratch.path("roles.csv"));
        QCOMPARE(rows.size(), 1 + json["tests"].items().size());
        QCOMPARE(rows.size(), 1U + 11 + 8 + 8);
        VERIFY_CONTAINS(rows[1].c_str(), "enc.0.0,enc,0,0,positional,-1,1,");
        VERIFY_CONTAINS(run(command).output, "syntactic (S): not tested");
    }

    void theCommandTakesAParseAloneAndEitherMargin() {
        const Scratch scratch;
        const auto command = QString("roles --model bert --json --conllu %1 --limit 3 --margin 20")
                                 .arg(scratch.write("a.conllu", sampleParses(2)).c_str());
        for (const bool isRelative : {false, true}) {
            const auto json = run(command + (isRelative ? " --margin-kind relative" : "")).json();
            QCOMPARE(json["parsed_sentences"].integer(), 3);
            const auto test = json["tests"].items().at(1);
            QCOMPARE(test["detail"].text(), "nsubj to governor");
            QCOMPARE(test["baseline_offset"].integer(), 2);
            QCOMPARE(test["threshold"].number(), isRelative ? 2.0 / 3 * 1.2 : 2.0 / 3 + 0.2);
        }
    }

    void patchingLeavesOnlyThePromptsToTest() {
        const Scratch scratch;
        const auto prompts = scratch.write("a.tsv", "prompt\tright\twrong\tcorrupted\n"
                                                    "in the end of a\t the\t a\tin a end of the\n");
        const auto json = run(QString("roles --model gpt2 --json --off dec.0.1 --ablation patch --data %1 --conllu %2")
                                  .arg(prompts.c_str(), scratch.write("a.conllu", sampleParses(1)).c_str()))
                              .json();
        QCOMPARE(json["tests"].items().at(0)["role"].text(), "positional");
        for (const char* role : {"syntactic", "induction"})
            VERIFY_CONTAINS(json["not_tested"][role].text().c_str(), "no corrupted prompt");
    }

    void theCommandExplainsBadInput() {
        const Scratch scratch;
        const QString parses = scratch.write("a.conllu", sampleParses(1)).c_str();
        const std::vector<std::pair<QString, QString>> cases{
            {"", "no sentences"},
            {"--conllu bert.tsv", "bert.tsv, line 1"},
            {"--data " + parses, "as --conllu"},
            {"--data bert.tsv --corpus missing.txt", "missing.txt"},
            {"--data bert.tsv --margin nan", "--margin takes"},
            {"--conllu " + parses + " --csv " + parses, "one of the inputs"}};
        for (const auto& [arguments, complaint] : cases) {
            const auto answer = run("roles --model bert " + arguments);
            QCOMPARE(answer.status, 2);
            VERIFY_CONTAINS(answer.errors, complaint);
        }
        VERIFY_CONTAINS(run("roles --model bert --max-length 5 --conllu " + parses).errors, "longer than 5 tokens");
    }
};

REGISTER_SUITE(RolesTest);

} // namespace headscope::test

#include "rolestest.moc"
