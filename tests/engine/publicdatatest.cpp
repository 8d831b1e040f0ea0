#include "engine/core/strings.h"
#include "engine/data/dataset.h"
#include "tests/support/suite.h"

namespace headscope::test {

/// Files as their makers published them.
class PublicDataTest : public QObject {
    Q_OBJECT

    const std::filesystem::path m_folder = environmentVariable("HEADSCOPE_TEST_DATA");

private slots:
    void initTestCase() {
        QVERIFY2(is_directory(m_folder), "HEADSCOPE_TEST_DATA must name the public test sets' folder");
    }

    void readsPublicFilesWithTheirRecordCounts() {
        const Task classifier = classification(), translator = translation();
        for (const auto& [name, task, count] : {std::tuple{"wild/cola_in_domain_dev.tsv", classifier, 527},
                                                {"wild/banking77_test.csv", classifier, 3080},
                                                {"wild/jiant_mnli_val.jsonl", classifier, 5},
                                                {"wild/tatoeba_kor.txt", translator, 5749},
                                                {"wild/omegat_en-ja_level1.tmx", translator, 2430},
                                                {"mnli/dev_matched.subset.tsv", classifier, 3815}}) {
            const auto dataset = readDataset({m_folder / name}, task);
            QCOMPARE(std::ssize(dataset.examples), count);
            QVERIFY(dataset.hasAnswers);
        }
    }
};

REGISTER_SUITE(PublicDataTest);

} // namespace headscope::test

#include "publicdatatest.moc"
