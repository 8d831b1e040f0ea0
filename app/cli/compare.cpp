#include "app/cli/command.h"
#include "engine/analyses/scores/scores.h"
#include "engine/analyses/sweep/sweep.h"
#include "engine/api/textfiles.h"
#include "engine/core/wording.h"
#include "engine/probe/statistics.h"

namespace headscope::cli {
namespace {

/// What --x or --y names.
struct AxisSource {
    std::optional<ScoreKind> score;
    bool isAblation = false;
    std::filesystem::path file;
    /// A metric, or a file's column.
    std::string detail;

    explicit AxisSource(const std::string& spelling) {
        const auto colon = std::filesystem::exists(spelling) ? std::string::npos : spelling.rfind(':');
        const auto name = spelling.substr(0, colon);
        detail = colon == std::string::npos ? "" : spelling.substr(colon + 1);
        if (const auto* kind = std::ranges::find(allScoreKinds, spelling, scoreName); kind != allScoreKinds.end())
            score = *kind;
        else if (name == "ablation")
            isAblation = true;
        else if (std::filesystem::exists(name))
            file = name;
        else
            throw InputError("'", spelling, "' is neither a score (importance, lrp, attnlrp, confidence, ablation, ",
                             "ablation:METRIC) nor a file that `heads --csv` wrote.");
        if (isAblation && !detail.empty())
            metricSpelt(detail, spelling);
    }
};

Json correlationJson(const Correlation& correlation) {
    return {{"heads", correlation.heads},
            {"pearson", valueOrNull(correlation.pearson)},
            {"spearman", valueOrNull(correlation.spearman)}};
}

/// Its axes are the results of two analyses, or files.
class CompareCommand : public Command {
public:
    void fields(Fields& fields) override {
        fields
            .text("--x", m_names[0],
                  "importance, lrp, attnlrp, confidence, ablation[:METRIC], or FILE[:COLUMN] from heads --csv")
            .required();
        fields.text("--y", m_names[1], "The same; computed on --eval-data if that is given").required();
        arguments.declare(
            fields, {.model = Needs::Use::Optional, .data = Needs::Use::Optional, .secondSet = true, .decoding = true});
        fields.text("--heads", m_heads, "Only these heads, spelt as for --off").placeholder = "HEADS";
        fields.count("--positions", m_scores.request.targetPositions, "As for heads", 0);
        declareResume(fields, arguments);
        declareStudy(fields, arguments);
        declareCsv(fields, arguments);
    }

    Report run() override {
        std::array sources{AxisSource(m_names[0]), AxisSource(m_names[1])};
        readFiles(sources);
        if (sources[0].file.empty() || sources[1].file.empty())
            computeMissing(sources);
        else
            arguments.allowOnly({"--x", "--y", "--heads", "--csv"}, "Both scores come from files");

        HeadScores x, y;
        CsvTable table{headColumns({m_names[0], m_names[1] + (m_names[0] == m_names[1] ? " (y)" : "")})};
        Json json{{"x", m_names[0]}, {"y", m_names[1]}, {"scale", m_isScaled ? "per_layer" : "raw"}};
        for (const auto named = m_layout.heads().empty() ? std::set<HeadId>() : HeadMask::wholeHeads(m_heads, m_layout);
             const auto head : named) {
            if (!m_values[0].at(head) || !m_values[1].at(head))
                continue;
            x.set(head, m_values[0].values().at(head));
            y.set(head, m_values[1].values().at(head));
            json["points"].push_back(
                {{"head", head.name()}, {"x", valueOrNull(x.at(head))}, {"y", valueOrNull(y.at(head))}});
            table.push_back(headRow(head, {x.at(head), y.at(head)}));
        }
        if (x.values().empty())
            throw InputError("No head has both scores.");
        console().saveOutput(arguments.csv, toCsv(table));

        const auto overall = correlate(x, y), within = correlateWithinLayers(x, y);
        json.update(correlationJson(overall));
        json["within_layers"] = correlationJson(within);
        const auto rowOf = [](const char* title, const Correlation& own) {
            return CsvRow{title, spellShort(own.pearson), spellShort(own.spearman), own.heads};
        };
        return {.json = json,
                .text = toText({m_names[0] + " against " + m_names[1], CsvTable{{"", "Pearson", "Spearman", "heads"},
                                                                                rowOf("all heads", overall),
                                                                                rowOf("within layers", within)}}) +
                        (m_isScaled ? "Importance and relevance are normalised within layers, as in the file; heads "
                                      "--raw saves them without that.\n"
                                    : ""),
                .table = table};
    }

private:
    void readFiles(const std::array<AxisSource, 2>& sources) {
        std::array<ScoreColumn, 2> columns;
        for (const int axis : {0, 1}) {
            if (sources[axis].file.empty())
                continue;
            arguments.checkOutputs({sources[axis].file});
            columns[axis] = readHeadScores(sources[axis].file, sources[axis].detail);
        }
        m_isScaled = std::ranges::any_of(columns, &ScoreColumn::isScaled);
        for (int axis = 0; const auto& [scores, kind, isScaled] : columns) {
            m_values[axis] = m_isScaled && kind && !isScaled ? scaledScores(scores, *kind) : scores;
            for (const auto& [head, value] : m_values[axis++].values())
                m_layout.addLayer(head.layer, std::max(m_layout.headCount(head.layer), head.index + 1));
        }
    }

    void computeMissing(const std::array<AxisSource, 2>& sources) {
        if (arguments.open.model.empty() || arguments.open.data.path.empty())
            throw InputError("Computing a score needs --model and --data.");
        Engine engine(arguments);
        const auto subject = engine.openSubject(sources[0].isAblation || sources[1].isAblation);
        const std::array sets{subject.set, subject.second ? subject.second : subject.set};
        m_layout = subject.info().layout;
        std::array<SweepAnalysis, 2> sweeps;
        for (const int axis : {0, 1}) {
            auto& sweep = sweeps[axis];
            sweep.subject = {sets[axis], subject.mask, subject.decoding};
            sweep.heads = HeadMask::wholeHeads(m_heads, m_layout);
            sweep.prepare();
            if (!sources[axis].isAblation)
                continue;
            // One default serves both, so that like is compared with like.
            sweep.metrics = !sources[axis].detail.empty()
                                ? std::vector{metricSpelt(sources[axis].detail, "ablation")}
                                : std::vector{infoOf(sets[sources[0].isAblation ? 0 : axis]).usualMetrics().front()};
            requireMetric(sets[axis], sweep.metrics.front());
            m_names[axis] = concat("ablation:", metricName(sweep.metrics.front()));
        }
        const auto mask = engine.withAblation(subject);
        for (const int axis : {0, 1}) {
            if (auto& sweep = sweeps[axis]; sources[axis].isAblation) {
                sweep.subject.mask = mask;
                engine.run(sweep);
                m_values[axis] = summariseSweep(sweep.estimates(sweep.metrics.front())).changes;
            } else if (sources[axis].score) {
                auto scores = m_scores;
                scores.subject = {sets[axis], mask};
                scores.request.kind = *sources[axis].score;
                engine.run(scores);
                m_values[axis] = m_isScaled ? scores.map->scaled : scores.map->raw;
            }
        }
    }

    /// As typed, and then with the metric of an ablation.
    std::array<std::string, 2> m_names;
    std::string m_heads = "*.*.*";
    ScoreAnalysis m_scores;
    std::array<HeadScores, 2> m_values;
    HeadLayout m_layout;
    /// Set if a file has scores that are normalised within layers. The other axis then is too, if it can be.
    bool m_isScaled = false;
};

} // namespace

CommandEntry compareCommand() {
    return {{"compare", "Correlate two scores, or one score on two test sets",
             "--x importance --y ablation:kl --model my-classifier --data dev.tsv"},
            {std::make_shared<CompareCommand>()}};
}

} // namespace headscope::cli
