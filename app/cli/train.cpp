#include "app/cli/command.h"
#include "engine/analyses/gates/trainingrun.h"
#include "engine/core/wording.h"

#include <fmt/format.h>

namespace headscope::cli {
namespace {

HeadCounts countsSpelt(const Texts& lists) {
    HeadCounts counts;
    for (const auto& item : split(join(lists, " "), ' ')) {
        const auto parts = split(item, '=');
        if (parts.size() != 2)
            throw InputError("--head-counts takes a kind and a count for each layer, as in enc=4,2,1, and not '",
                             excerpt(item), "'.");
        for (const auto& count : split(parts[1], ','))
            counts[kindSpelt(parts[0], "--head-counts")].push_back(parseInteger(count).value_or(-1));
    }
    return counts;
}

Report describeTraining(const ScratchUpdate& result, double seconds) {
    const auto& last = result.history.points.back();
    const auto& evaluation = *result.evaluation;
    Json json{{"model", result.checkpoint.string()},
              {"parameters", result.parameters},
              {"steps", last.step},
              {"epochs", last.epoch},
              {"examples", evaluation.total}};
    addEstimates(json, evaluation.estimates, false);
    json["history"] = toJson(result.history, false);
    json["seconds"] = seconds;
    return {json, fmt::format("Trained {} parameters for {} steps ({:.3g} epochs); {}.\nThe model is {}.\n{}\n\n{}",
                              result.parameters, last.step, last.epoch, spellDuration(seconds),
                              result.checkpoint.string(), result.split,
                              toText({"", EstimateRows::byMetric(evaluation.estimates, evaluation.total, false)}))};
}

class TrainCommand : public Command {
public:
    void fields(Fields& fields) override {
        auto& shape = m_request.shape;
        fields.choice("--preset", m_preset, {{"small", TrainingPreset::Small}, {"base", TrainingPreset::Base}},
                      "small trains on two cores; base is Vaswani et al.'s. Figures below are small's, then base's");
        fields.count("--width", shape.width, "Of the residual stream (256, 512)", 2, 65'536);
        fields.count("--feed-forward", shape.feedForwardSize, "Its inner size (512, 2048)", 1, 1 << 20);
        fields.count("--layers", shape.layers, "In each stack (3, 6)", 1, 256);
        fields.count("--heads", shape.heads, "In a full layer, which sets a head's size (8)", 1, 256);
        fields
            .list("--head-counts", "COUNTS", "Fewer heads, by kind and layer, as in enc=4,2,1 cross=8,8,6", {},
                  [] { return Texts(); })
            .set = [&shape](const Texts& lists) { shape.headCounts = countsSpelt(lists); };
        fields.count("--vocabulary-size", shape.vocabularySize, "Shared by both languages (4000, 32000)", 8, 1'000'000);
        fields.count("--warm-up", m_request.warmUpSteps, "Steps in which the learning rate rises (400, 4000)");
        fields.count("--max-length", arguments.open.maxLength, "Cut sentences to N tokens (default: 512)");
        declareTraining(fields, m_request.training, {"10 epochs, 100000", "2048, 25000", "0.0015, 0.0007", "0.1"});
        arguments.declareData(fields, true);
        arguments.declareSecondSet(fields);
        arguments.declareDecoding(fields);
        arguments.declareDevice(fields);
        arguments.declareThreads(fields);
        declareCsv(fields, arguments);
    }

    Report run() override {
        m_request.open = arguments.open;
        m_request.evaluation = arguments.secondSet();
        m_request.training.decoding = arguments.decoding;
        requireValid(m_request.training);
        Engine engine(arguments);
        std::optional<ScratchUpdate> latest;
        HistoryLog log;
        const auto take = [&](ScratchUpdate update) {
            for (const auto& note : latest ? Texts() : update.notes)
                console().note(note);
            if (!latest)
                console().note(update.split);
            for (const auto& line : log.newLines(update.history, false))
                console().note(line);
            latest = std::move(update);
        };
        engine.listen<ScratchUpdate>(take, [&](auto listener) {
            return engine.session().trainFromScratch(withPreset(m_request, m_preset), std::move(listener));
        });
        CsvTable table{withPointColumns({})};
        for (const auto& point : latest->history.points)
            table.push_back(withPoint({}, point));
        if (arguments.ranks->isFirst())
            console().saveOutput(arguments.csv, toCsv(table));
        auto report = describeTraining(*latest, engine.seconds());
        report.table = std::move(table);
        return report;
    }

    bool isParallel() const override { return true; }

private:
    ScratchRequest m_request;
    TrainingPreset m_preset = TrainingPreset::Small;
};

} // namespace

CommandEntry trainCommand() {
    return {{"train", "Train a Marian translator from scratch",
             "--data train.en --ref train.de --eval-data val.en --eval-ref val.de --out my-run"},
            {std::make_shared<TrainCommand>()}};
}

} // namespace headscope::cli
