#include "engine/core/strings.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

#include <span>

namespace headscope::test {
namespace {

using Names = std::vector<std::string>;

/// The three-label fixture, with the label of each output spelt as given.
OpenRequest relabelled(const Scratch& scratch, const Names& labels) {
    auto request = Fixture("bert").request;
    auto lines = readLines(request.data.path);
    for (auto& line : std::span(lines).subspan(1))
        line = line.substr(0, line.size() - 1) + labels.at(line.back() - '0');
    request.data.path = scratch.write("data.tsv", join(lines, "\n"));
    return request;
}

Evaluation evaluate(const OpenRequest& request) {
    BlockingSession session;
    return session.evaluate(session.open(request), "");
}

Ending endingOfOpen(const OpenRequest& request) {
    Ending ending;
    std::atomic<bool> hasEnded = false;
    Session session;
    session.open(request, {.ended = [&](const Ending& how) {
                     ending = how;
                     hasEnded = true;
                 }});
    waitFor(hasEnded);
    return ending;
}

double fixtureAccuracy() {
    return Fixture("bert").expected["dense"]["metrics"]["accuracy"].number();
}

} // namespace

class LabelsTest : public QObject {
    Q_OBJECT

private slots:
    void matchByNameInAnyCaseOrByNumber() {
        const Scratch scratch;
        for (const auto& labels : {Names{"ENTAILMENT", "Neutral", "contradiction"}, Names{"0.0", "1", "2.0"}}) {
            const auto evaluation = evaluate(relabelled(scratch, labels));
            VERIFY_CLOSE(evaluation.estimates.front().value, fixtureAccuracy(), 1e-4);
            QVERIFY(evaluation.labelWarning.empty() && !evaluation.betterLabels);
        }
    }

    void thatAreNotTheModelsAreRefusedWithTheBestMapping() {
        const Scratch scratch;
        for (const auto& labels : {Names{"yes", "not sure", "no"}, Names{"3", "1", "2"}}) {
            auto request = relabelled(scratch, labels);
            const auto ending = endingOfOpen(request);
            QCOMPARE(ending.status, Ending::Status::BadInput);
            VERIFY_CONTAINS(ending.message.c_str(), join(labels, ",").c_str());
            QCOMPARE(ending.labelOffer.value_or(LabelOffer()).labels, labels);
            VERIFY_CLOSE(ending.labelOffer->accuracy, fixtureAccuracy(), 1e-4);
            request.data.labels = labels;
            VERIFY_CLOSE(evaluate(request).estimates.front().value, fixtureAccuracy(), 1e-4);
        }
    }

    void inAnotherOrderAreScoredAsGivenAndFlagged() {
        const Scratch scratch;
        // With only two swapped, accuracy stays above chance.
        for (const auto& labels : {Names{"1", "2", "0"}, Names{"2", "1", "0"}}) {
            const auto evaluation = evaluate(relabelled(scratch, labels));
            QVERIFY(evaluation.estimates.front().value < 50);
            QCOMPARE(evaluation.betterLabels.value_or(LabelOffer()).labels, labels);
            VERIFY_CONTAINS(evaluation.labelWarning.c_str(), ("--labels " + join(labels, ",")).c_str());
        }
    }

    void thatNoOrderFitsAreFlaggedAsChance() {
        const Scratch scratch;
        std::string table = "text\tlabel\n";
        for (int row = 0; row < 60; ++row)
            table += concat("same\t", row % 3, '\n');
        const auto evaluation = evaluate({Fixture("bert").request.model, {scratch.write("data.tsv", table)}});
        VERIFY_CONTAINS(evaluation.labelWarning.c_str(), "no better than chance");
        QVERIFY(!evaluation.betterLabels);
    }

    void ofANamelessModelAreSaidToBeTakenInOrder() {
        const Scratch scratch;
        auto request = Fixture("distilbert").request;
        request.model = scratch.copyModel("distilbert");
        Scratch::patchJson(scratch.path("distilbert/config.json"), R"({"id2label": null, "label2id": null})");
        VERIFY_CONTAINS(join(infoOf(BlockingSession().open(request)).notes, " ").c_str(), "does not name its labels");
    }

    void pastTheLimitStillCount() {
        const Scratch scratch;
        auto request = Fixture("distilbert").request;
        request.data = {.path = scratch.write("data.tsv", "text\tlabel\na\t1\nb\t1\nc\t2\n"), .limit = 2};
        VERIFY_CONTAINS(join(infoOf(BlockingSession().open(request)).notes, " ").c_str(), "the label '2'");
        request.data.path = scratch.write("data.tsv", "text\tlabel\na\tred\nb\tgreen\nc\tblue\n");
        VERIFY_CONTAINS(endingOfOpen(request).message.c_str(), "3 different labels");
    }

    void thatCannotBeMappedAreRefusedWithoutAnOffer() {
        const Scratch scratch;
        auto request = Fixture("distilbert").request;
        request.data.path = scratch.write("data.tsv", "text\tlabel\na\tpositive\nb\tnegative\nc\tpositve\n");
        const auto ending = endingOfOpen(request);
        VERIFY_CONTAINS(ending.message.c_str(), "line 4: the label 'positve'");
        QVERIFY(!ending.labelOffer);
        request.data.path = scratch.write("data.jsonl", "{\"text\": \"a\", \"label\": \"no\\u0000\"}\n");
        VERIFY_CONTAINS(endingOfOpen(request).message.c_str(), "'no...' is not one of");
        request.data.labels = {"positive", "Positive"};
        VERIFY_CONTAINS(endingOfOpen(request).message.c_str(), "listed twice");
    }
};

REGISTER_SUITE(LabelsTest);

} // namespace headscope::test

#include "labelstest.moc"
