#include "engine/analyses/evaluate/evaluate.h"
#include "engine/analyses/gates/gatesjob.h"
#include "engine/analyses/prune/prune.h"
#include "engine/analyses/prune/prunejob.h"
#include "engine/probe/referencejob.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/studybench.h"
#include "tests/support/suite.h"
#include "tests/support/trainingbench.h"

#include <csignal>
#include <sys/resource.h>

namespace headscope::test {
namespace {

using Json = nlohmann::json;

fs::path sampleFolder() {
    return fixtureFolder().parent_path() / "studies/v1";
}

double lossOf(BlockingSession& engine, const WorkspaceHandle& set, const HeadMask& mask) {
    return engine.collect<Evaluation>(createEvaluationJob, set, EvaluationRequest{mask, {Metric::Loss}})
        .back()
        .estimates.front()
        .value;
}

/// A copy of a fixture, with a study of one result beside it.
struct SavedFixture {
    SavedFixture() {
        fs::create_directories(scratch.path("studies"));
        const auto set = engine.open({.model = model, .data = {.path = data}});
        Study study{{set}};
        study.put(ImpactAnalysis::of(set, engine.evaluate(set, "enc.0.1"), {}));
        saveStudy(engine, path, study);
    }

    OpenedStudy open() { return openStudy(engine, {path}); }

    Scratch scratch;
    BlockingSession engine;
    fs::path model = scratch.copyModel("distilbert");
    fs::path data = scratch.write("dev.tsv", readFile(fixtureFolder() / "distilbert.tsv"));
    fs::path path = scratch.path("studies/one.headscope");
};

/// One place for each key of the format, in the first item of every list that has it.
void collectPlaces(const Json& json, const Json::json_pointer& place, const std::string& shape,
                   std::map<std::string, Json::json_pointer>& places) {
    places.emplace(shape, place);
    if (!json.is_structured())
        return;
    for (const auto& item : json.items()) {
        const bool isListed = json.is_array() || item.key().find('.') != std::string::npos;
        // The same kinds of value turn up in many results, so a key's parent tells it well enough.
        collectPlaces(item.value(), place / item.key(),
                      isListed ? shape + "[]" : shape.substr(shape.rfind('/') + 1) + '/' + item.key(), places);
    }
}

} // namespace

class StudyTest : public QObject {
    Q_OBJECT

private slots:
    void changedWeightsAndStandInsComputeTheSameAfterReopening_data() { Fixture::addFamiliesAndAdapters(); }
    void changedWeightsAndStandInsComputeTheSameAfterReopening() {
        QFETCH(const QString, family);
        const Fixture fixture(family);
        const Scratch scratch;
        BlockingSession engine;
        const auto set = engine.open(fixture.request);
        const auto& layout = infoOf(set).layout;
        Study study{{set}};
        for (const auto kind : {AblationKind::Mean, AblationKind::Resample}) {
            auto mask = maskWithout(layout.heads().back(), maskWithout(layout.heads().front()));
            mask.setAblation(engine.collect<Ablation>(createReferenceJob, set, AblationRequest{kind, 8}).back());
            study.goTo({"stand-ins", mask});
        }
        const PruneRequest refit{.share = 0.25, .step = 0.25, .metrics = {Metric::Loss}};
        study.goTo({"refitted", engine.collect<PruneUpdate>(createPruneJob, set, refit).back().point->mask()});
        for (const auto mode : std::set{defaultGateMode(layout), GateMode::All}) {
            const GatesRequest gates{
                .training = {.folder = scratch.path(std::string(gateModeName(mode))),
                             .steps = 2,
                             .batchTokens = 200,
                             .metrics = {Metric::Loss}},
                .mode = mode,
            };
            study.goTo({"trained", engine.collect<GatesUpdate>(createGatesJob, set, gates).back().result->mask()});
        }
        saveStudy(engine, scratch.path("a.headscope"), study);

        const auto reopened = openStudy(engine, {scratch.path("a.headscope")}).study;
        QVERIFY(reopened.staleness.empty());
        QCOMPARE(reopened.history.size(), study.history.size());
        std::set<double> losses;
        for (std::size_t edit = 0; edit < study.history.size(); ++edit) {
            const auto &before = study.history[edit].mask, &after = reopened.history[edit].mask;
            const double loss = lossOf(engine, set, before);
            VERIFY_CLOSE(lossOf(engine, reopened.sets.front(), after), loss, 1e-6);
            QCOMPARE(after.weights().value_or(ChangedWeights()).bytes,
                     before.weights().value_or(ChangedWeights()).bytes);
            losses.insert(loss);
        }
        QCOMPARE(losses.size(), study.history.size());
    }

    void opensTheSampleOfVersion1Whole() {
        BlockingSession engine;
        const auto study = openStudy(engine, {sampleFolder() / "sample.headscope"}).study;
        QVERIFY(study.staleness.empty());
        QCOMPARE(study.sets.size(), 2U);
        QCOMPARE(study.namedMasks.at(0).mask.ablation().kind, AblationKind::Mean);
        QVERIFY(study.history.at(study.currentEdit).mask.weights());
        std::set<std::string_view> keys;
        for (const auto& result : study.results)
            keys.insert(result->kind().key);
        QCOMPARE(keys.size(), 10U);
        QCOMPARE(study.all<PruneAnalysis>().size(), 2U);
        int measured = 0;
        for (const auto* impact : study.all<ImpactAnalysis>()) {
            const auto& evaluation = *impact->evaluation;
            if (evaluation.isComplete() && evaluation.estimates.front().metric == Metric::Loss) {
                VERIFY_CLOSE(lossOf(engine, impact->subject.set, evaluation.mask), evaluation.estimates.front().value,
                             1e-4);
                ++measured;
            }
        }
        QVERIFY(measured >= 5);

        const Scratch scratch;
        saveStudy(engine, scratch.path("again.headscope"), study);
        const auto before = jsonOfStudy(sampleFolder() / "sample.headscope").flatten();
        const auto after = jsonOfStudy(scratch.path("again.headscope")).flatten();
        for (const auto& [key, value] : before.items()) {
            // An origin's files are in other places now, and a curve keeps only the weights that are in use.
            const bool hasMoved =
                key.ends_with("_on") || key.ends_with("/mask/weights") || key.starts_with("/weights/");
            if (!value.dump().starts_with("\"/") && key != "/written_by" && key != "/version" && !hasMoved)
                QVERIFY2(after.value(key, Json("missing")) == value, key.c_str());
        }
        const auto again = openStudy(engine, {scratch.path("again.headscope")}).study;
        const auto lossAt = [&engine](const Study& own, std::size_t edit) {
            return lossOf(engine, own.sets.front(), own.history.at(edit).mask);
        };
        for (std::size_t edit = 0; edit < study.history.size(); ++edit)
            VERIFY_CLOSE(lossAt(again, edit), lossAt(study, edit), 1e-6);
        for (const auto& history : {study.history, again.history}) {
            const auto& refitted = *history.back().origin;
            QCOMPARE(refitted.fittedOn.files, std::vector{sampleFolder() / "train.tsv"});
            QCOMPARE(refitted.calibratedOn.files, refitted.fittedOn.files);
            QCOMPARE(refitted.lookedAt.files.back(), sampleFolder() / "dev.tsv");
            QVERIFY(history.at(2).origin->fittedOn.isEmpty() && history.at(2).origin->calibratedOn.isEmpty());
        }
    }

    void namesWhatIsDamaged() {
        ONLY_IN_SECOND_TIER();
        const Scratch scratch;
        fs::copy(sampleFolder(), scratch.path(), fs::copy_options::recursive);
        const auto sample = scratch.path("sample.headscope"), damaged = scratch.path("damaged.headscope");
        const auto json = jsonOfStudy(sample);
        std::map<std::string, Json::json_pointer> places;
        collectPlaces(json, Json::json_pointer(), "", places);
        QVERIFY(places.size() > 200);
        BlockingSession engine;
        for (const auto& [shape, place] : places) {
            auto changed = json;
            changed[place] = json[place].is_array() ? Json::object({{"x", 1}}) : Json::array({Json::array()});
            rewriteStudy(sample, damaged, changed);
            const auto refusal = refusalOf([&] { openStudy(engine, {damaged}); });
            QVERIFY2(refusal.contains("damaged.headscope is damaged"), qPrintable(shape.c_str() + (": " + refusal)));
        }
        for (const auto& [place, value] : std::map<std::string, Json>{{"/current_edit", 99},
                                                                      {"/locked/0", "enc.9.0"},
                                                                      {"/results/scores/0/set", 2},
                                                                      {"/history/1/mask/weights", 99},
                                                                      {"/results/curves/0/points", Json::array()},
                                                                      {"/results/sentences/0/rows", Json::array()}}) {
            auto changed = json;
            changed[Json::json_pointer(place)] = value;
            rewriteStudy(sample, damaged, changed);
            VERIFY_CONTAINS(refusalOf([&] { openStudy(engine, {damaged}); }), "is damaged");
        }
    }

    void refusesANewerVersionAndOtherFilesByName() {
        SavedFixture saved;
        auto json = jsonOfStudy(saved.path);
        json.update({{"version", 3}, {"written_by", "Headscope 9.0"}, {"inputs", "of a new kind"}});
        rewriteStudy(saved.path, saved.scratch.path("new.headscope"), json);
        const auto refusal = [&](const fs::path& path) { return refusalOf([&] { openStudy(saved.engine, {path}); }); };
        VERIFY_CONTAINS(refusal(saved.scratch.path("new.headscope")), "version 3, written by Headscope 9.0");
        VERIFY_CONTAINS(refusal(saved.data), "is not a Headscope study");
        VERIFY_CONTAINS(refusal(saved.model / "model.safetensors"), "holds tensors, but no study");
        VERIFY_CONTAINS(refusal(saved.scratch.path("none.headscope")), "No such file");
        fs::resize_file(saved.path, fs::file_size(saved.path) - 1);
        VERIFY_CONTAINS(refusal(saved.path), "cut short");
    }

    void findsInputsThatMovedWithItAndAsksForOthers() {
        SavedFixture saved;
        const Scratch elsewhere;
        fs::copy(saved.scratch.path(), elsewhere.path(), fs::copy_options::recursive);
        const auto copy = openStudy(saved.engine, {elsewhere.path("studies/one.headscope")}).study;
        QCOMPARE(infoOf(copy.sets.front()).request.data.path, elsewhere.path("dev.tsv"));

        fs::remove(saved.data);
        fs::remove_all(saved.model);
        fs::rename(elsewhere.path("dev.tsv"), elsewhere.path("renamed.tsv"));
        StudyRequest request{saved.path};
        for (const auto& [input, place] : {std::pair{saved.model, "distilbert"}, {saved.data, "renamed.tsv"}}) {
            const auto missing = openStudy(saved.engine, request).missing;
            QVERIFY(missing && missing->path == input);
            QCOMPARE(missing->isFolder, input == saved.model);
            request.moved[input] = elsewhere.path(place);
        }
        const auto found = openStudy(saved.engine, request).study;
        QVERIFY(found.staleness.empty());
        QCOMPARE(found.all<ImpactAnalysis>().size(), 1U);
    }

    void changedExamplesAreStaleForGoodButOtherLineEndingsAreNot() {
        SavedFixture saved;
        const auto table = readFile(saved.data);
        saved.scratch.write("dev.tsv", replaceAll(table, "\n", "\r\n"));
        QVERIFY(saved.open().study.staleness.empty());
        saved.scratch.write("dev.tsv", replaceAll(table, "bridge", "tunnel"));
        const auto stale = saved.open().study;
        QCOMPARE(stale.staleness, std::vector<std::string>{"The examples of dev.tsv have changed."});
        QCOMPARE(stale.all<ImpactAnalysis>().size(), 1U);
        saveStudy(saved.engine, saved.path, stale);
        QCOMPARE(saved.open().study.staleness, stale.staleness);
    }

    void changedWeightsAreStaleEvenIfTheyChangedBeforeTheSave() {
        SavedFixture saved;
        const auto flipBit = [file = saved.model / "model.safetensors"] {
            auto bytes = readFile(file);
            bytes[bytes.size() - 4] ^= 1;
            writeFileAtomically(file, bytes);
        };
        flipBit();
        QCOMPARE(saved.open().study.staleness, std::vector<std::string>{"The model has changed."});
        flipBit();
        QVERIFY(saved.open().study.staleness.empty());

        flipBit();
        const auto set = saved.engine.open({.model = saved.model});
        flipBit();
        saveStudy(saved.engine, saved.path, {{set}});
        QCOMPARE(saved.open().study.staleness.size(), 1U);
    }

    void keepsFiguresThatJsonHasNoNumberFor() {
        SavedFixture saved;
        auto study = saved.open().study;
        const auto impact = std::make_shared<ImpactAnalysis>(*study.latest<ImpactAnalysis>());
        study.put(impact);
        auto& estimate = impact->evaluation->estimates.front();
        estimate.value = std::numeric_limits<double>::infinity();
        estimate.baseline = std::nan("");
        saveStudy(saved.engine, saved.path, study);
        const auto read = saved.open().study.latest<ImpactAnalysis>()->evaluation->estimates.front();
        QVERIFY(read.value == estimate.value && std::isnan(read.baseline));
    }

    void aSaveThatFailsLeavesTheEarlierFile() {
        SavedFixture saved;
        const auto before = readFile(saved.path);
        auto study = saved.open().study;
        study.namedMasks.push_back({std::string(10'000, 'x')});
        rlimit usual{};
        getrlimit(RLIMIT_FSIZE, &usual);
        const rlimit full{before.size(), usual.rlim_max};
        std::signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &full);
        const auto refusal = refusalOf([&] { saveStudy(saved.engine, saved.path, study); });
        setrlimit(RLIMIT_FSIZE, &usual);
        VERIFY_CONTAINS(refusal, "Cannot write");
        QCOMPARE(readFile(saved.path), before);
        QCOMPARE(std::distance(fs::directory_iterator(saved.path.parent_path()), {}), 1);
    }
};

REGISTER_SUITE(StudyTest);

} // namespace headscope::test

#include "studytest.moc"
