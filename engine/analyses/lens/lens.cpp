#include "engine/analyses/lens/lens.h"

#include "engine/circuit/casebatch.h"
#include "engine/core/wording.h"
#include "engine/model/block.h"
#include "engine/model/predictions.h"
#include "engine/probe/tracedbatch.h"
#include "engine/study/circuitfields.h"
#include "engine/study/context.h"
#include "engine/task/workspace.h"

#include <fmt/format.h>

namespace headscope {
namespace {

Cases casesFor(const LensAnalysis& lens) {
    constexpr std::string_view method = "The logit lens";
    // With neither a text nor a test set, or with answers alone, this says what is missing.
    auto cases = casesOf(*lens.subject.set, lens.prompts, method);
    return lens.prompts.isTyped() ? cases : caseOfExample(*lens.subject.set, lens.example - 1, method);
}

/// The last stack's stream before each layer and after the last, at these positions of the batch's one case.
std::vector<Tensor> streamsOf(const CaseBatch& batch, const Pass& pass, std::int64_t first, std::int64_t count) {
    const auto kind = batch.outputKind();
    std::vector<Tensor> streams;
    watchBranches(batch.sources, batch.targets, pass, [&](const BranchTrace& branch) {
        if (streams.empty() && branch.attention && branch.attention->id.kind == kind)
            streams.push_back(branch.residual.narrow(0, first, count).clone());
        else if (!streams.empty() && branch.feedForward)
            streams.push_back(
                normaliseSum((branch.residual + branch.output).narrow(0, first, count), branch.feedForward->norm, pass)
                    .clone());
    });
    for (auto& stream : streams)
        stream = batch.model.stackOf(kind).finalNorm.forward(stream);
    return streams;
}

std::vector<LensReading> read(const Tensor& logits, const Case& one, const Workspace& workspace) {
    const auto right = logits.narrow(1, *one.right, 1);
    const auto differences = toFloats(right - (one.wrong ? logits.narrow(1, *one.wrong, 1) : logits.mean(1, true)));
    const auto ahead = toIndices((logits > right).sum(1));
    const auto probabilities = toFloats(logits.softmax(1).amax(1));
    std::vector<LensReading> readings;
    for (std::size_t row = 0; const auto top : bestOfEachRow(logits)) {
        readings.push_back(
            {answerName(top, workspace), probabilities[row], differences[row], static_cast<int>(ahead[row]) + 1});
        ++row;
    }
    return readings;
}

} // namespace

static void transfer(const Archive& archive, LensReading& reading) {
    archive("top", reading.top)("top_probability", reading.topProbability);
    archive("logit_difference", reading.difference)("rank", reading.rank);
}

const AnalysisKind LensAnalysis::description{
    .command = "lens",
    .title = "Logit lens",
    .summary = "Read what the model would answer after each layer, at each position",
    .question = "In which layer does the answer appear?",
    .example = "--model openai-community/gpt2 --text \"The Eiffel Tower is in\" --right Paris --wrong London",
    .key = "lenses",
    .needs = {.data = Needs::Use::Optional}};

void LensAnalysis::fields(Fields& fields) {
    prompts.declareTyped(fields);
    fields.count("--example", example, "Without --text, read the test set's Nth").inWindow("Example").suits =
        [](const WorkspaceInfo& info) { return !info.examples.empty(); };
    fields.count("--positions", positions, "Read at most N positions, up to the answer's", 1, 256)
        .inWindow("Last positions", "14");
}

void LensAnalysis::prepare() {
    facts = casesFor(*this).facts;
}

Steps LensAnalysis::run(Context& context) {
    context.takeTurns();
    const auto& workspace = *subject.set;
    const Variant variant(widened(workspace.model()), subject.mask);
    const auto& architecture = variant.model().architecture;
    auto cases = casesFor(*this);
    const auto fitting = leadingBatch(cases.all, workspace.budget(), variant.model());
    chooseAnswer(cases, workspace, {variant, context.cancellation()});
    warnOfPlaces(cases.facts, cases, subject.mask, workspace);
    facts = cases.facts;
    const CaseBatch batch(variant.model(), fitting);
    const auto& ids = (architecture.hasBothStacks() ? batch.targets : batch.sources).ids;
    // A classifier's output layer has only ever read the token that is pooled.
    const int count = architecture.task->pools() ? 1 : std::min(positions, static_cast<int>(ids.size()));
    const auto answer = static_cast<int>(fitting.front().position);
    firstPosition = std::max(0, answer + 1 - count);
    answerColumn = answer - firstPosition;
    tokens = workspace.encoder().tokenizer().shownPieces(ids, architecture.task->decodes ? Side::Target : Side::Source);
    tokens = Texts(tokens.begin() + firstPosition, tokens.begin() + firstPosition + count);
    const auto streams = streamsOf(batch, {variant, context.cancellation()}, firstPosition, count);
    depths = static_cast<int>(streams.size());
    for (const auto& stream : streams) {
        readings.push_back(read(logitsOf(variant.model(), stream), fitting.front(), workspace));
        co_yield context.report("Reading each layer");
    }
}

CsvTable LensAnalysis::table() const {
    CsvTable table{{"layers", "position", "token", "top", "top_probability", "logit_difference", "rank"}};
    for (int depth = 0; depth < std::ssize(readings); ++depth)
        for (int column = 0; const auto& [top, probability, difference, rank] : readings[depth]) {
            table.push_back({depth, firstPosition + column, tokens[column], top, probability, difference, rank});
            ++column;
        }
    return table;
}

std::vector<View> LensAnalysis::views() const {
    Grid grid{"layers", "token", "logit difference", tokens};
    CsvTable atAnswer{{"layers", "top", "its probability", "logit difference", "answer's rank"}};
    Chart chart{"layers", "logit difference", {{"At the answer"}}};
    for (int depth = 0; const auto& row : readings) {
        auto& cells = grid.rows.emplace_back(Grid::Row{std::to_string(depth)}).cells;
        for (const auto& reading : row)
            cells.push_back({reading.difference, reading.top});
        const auto& [top, probability, difference, rank] = row.at(answerColumn);
        // Where an answer itself is read, the first layers would outshine all else.
        grid.limit = std::max(grid.limit, std::abs(difference));
        atAnswer.push_back({depth, top, fmt::format("{:.3f}", probability), fmt::format("{:+.4f}", difference), rank});
        chart.series.front().points.push_back({static_cast<double>(depth++), difference});
    }
    return {{"The likeliest token after so many layers", grid, "Every position"},
            {"The logit difference after so many layers", chart, "At the answer"},
            {"At the answer's position", atAnswer, "At the answer"}};
}

std::string LensAnalysis::summary() const {
    auto settled = readings.size();
    while (settled > 0 && readings[settled - 1].at(answerColumn).rank == 1)
        --settled;
    const auto finding = !isComplete()                ? std::string("Reading the layers.")
                         : settled == readings.size() ? "The answer is not the model's likeliest."
                                                      : concat("The answer leads from ", settled, " layers on.");
    return concat(finding, "\nOn ", facts.source, ", with ", spellMaskInFull(subject.mask), ". The difference is ",
                  facts.measure, ". Early layers need not write in the output's terms, so their readings may mislead.");
}

void LensAnalysis::transfer(const Archive& archive) {
    Analysis::transfer(archive);
    archive("prompts", facts)("first_position", firstPosition)("tokens", tokens);
    archive("answer_column", answerColumn)("readings", readings);
    depths = static_cast<int>(readings.size());
    archive.require(answerColumn >= 0 && answerColumn < std::ssize(tokens) &&
                        std::ranges::all_of(readings, [this](const auto& row) { return row.size() == tokens.size(); }),
                    "have a reading for each token");
}

} // namespace headscope
