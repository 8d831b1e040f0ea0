#include "tests/support/suite.h"
#include "tests/support/trialdriver.h"
#include "widgets/plots/heatmapview.h"

namespace headscope::test {
namespace {

Answer runOn(const QString& family, const fs::path& data, const QString& command) {
    return run(command + " --json --model " + family + " --data " + data.c_str());
}

fs::path oneTokenAnswers(const Scratch& scratch) {
    return scratch.write("a.tsv", "prompt\tright\twrong\tcorrupted\n"
                                  "We saw the man and a dog in\tthe\ta\tWe saw the dog and a man in\n"
                                  "It is cold but not wet\tand\tto\tIt is wet but not cold\n");
}

} // namespace

/// tests/reference/test_attribution.py compares each head's part with Transformers'.
class AttributionTest : public QObject {
    Q_OBJECT

private slots:
    void thePartsAddUpToTheModelsLogitDifference_data() {
        QTest::addColumn<QString>("family");
        QTest::addColumn<QString>("options");
        for (const auto* family : {"gpt2", "gpt2-pruned", "llama", "qwen3", "gemma3"})
            QTest::newRow(family) << family << "";
        QTest::newRow("patched") << "gpt2"
                                 << " --off dec.0.*,dec.1.1 --ablation patch";
    }
    void thePartsAddUpToTheModelsLogitDifference() {
        QFETCH(const QString, family);
        QFETCH(const QString, options);
        const Scratch scratch;
        const auto data = oneTokenAnswers(scratch);
        const auto json = runOn(family, data, "heads --score dla" + options).json();
        double sum = 0;
        for (const auto* part : {"all_heads", "feed_forwards", "embedding", "output_biases", "norm_biases"})
            sum += json[part].number();
        QVERIFY(std::abs(json["all_heads"].number()) > 0.01);
        VERIFY_CLOSE(sum, json["logit_difference"].number(), 1e-4);
        // This fixture caps its logits, and attribution comes before that.
        if (family != "gemma3")
            VERIFY_CLOSE(sum, runOn(family, data, "eval" + options).json()["metrics"]["logit_difference"].number(),
                         1e-4);
    }

    void itAloneAmongTheScoresNeedsNoTestSet() {
        QCOMPARE(run("heads --score dla --model gpt2 --text Hello --json").json()["examples"].integer(), 1);
        const auto refused = run("heads --score importance --model gpt2");
        QCOMPARE(refused.status, 2);
        VERIFY_CONTAINS(refused.errors, "--data is required");
    }

    void itHasAPageWhoseMapSwitchesHeadsOff() {
        const Scratch scratch;
        TrialDriver user({Fixture("gpt2").request.model, {oneTokenAnswers(scratch)}}, "attributions");
        user.runToTheEnd();
        user.command("heads", {"--score", "dla"});
        QCOMPARE(differenceOf(user.savedNumbers(), user.commandNumbers(), {"dla", "embedding"}), "");

        const HeadId head{{AttentionKind::Decoder, 1}, 2};
        auto* map = user.onPage<HeatmapView>();
        QVERIFY(map->scores().at(head) != 0);
        QTest::mouseClick(map, Qt::LeftButton, {}, map->cellRect(head).center());
        QCOMPARE(user.caveat(), "Of an earlier mask: all heads on.");
        user.runToTheEnd();
        QCOMPARE(map->scores().at(head), 0);

        user.launch(Fixture("t5").request);
        VERIFY_CONTAINS(user.caveat(), "needs a typed prompt");
        QVERIFY(!map->isVisible() && !user.runButton()->isEnabled());
    }
};

REGISTER_SUITE(AttributionTest);

} // namespace headscope::test

#include "attributiontest.moc"
