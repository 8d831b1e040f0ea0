#include "engine/analyses/attribution/attribution.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/wording.h"
#include "engine/probe/analysisbatch.h"
#include "engine/probe/tracedbatch.h"
#include "engine/study/context.h"
#include "engine/study/fields.h"
#include "engine/study/jsonfigures.h"
#include "engine/task/workspacejob.h"

#include <fmt/format.h>

namespace headscope {
namespace {

constexpr std::array otherParts{"feed_forwards", "embedding", "output_biases", "norm_biases", "logit_difference"};

Tensor centredFor(const Norm& norm, const Tensor& rows) {
    return norm.kind == NormKind::Layer ? rows - rows.mean(1, true) : rows;
}

/// What the norm divides each of these rows by.
Tensor scaleIn(const Norm& norm, const Tensor& rows) {
    return (centredFor(norm, rows).square().mean(1, true) + norm.epsilon).sqrt();
}

/// With its scale frozen and set aside, a norm is linear: this reads from its input what `direction` reads from its
/// output.
Tensor pulledThrough(const Norm& norm, const Tensor& direction) {
    return centredFor(norm, direction * norm.weight.to(at::kFloat));
}

/// A column, with each prompt's product of the two. An undefined bias adds nothing.
Tensor readBy(const Tensor& direction, const Tensor& part) {
    return part.defined() ? (direction * part.to(at::kFloat)).sum(1, true)
                          : direction.new_zeros({direction.size(0), 1});
}

/// Sums over the items, each of which ends where its answers differ.
LogitParts attributeBatch(const std::vector<Item>& items, const TokenIds& wrongTokens, const Pass& pass) {
    const auto& model = pass.variant.model();
    const ForcedBatch batch(model, items);
    TokenIds rightTokens, lastRows;
    for (const auto end : batch.ends) {
        rightTokens.push_back(batch.targets[end - 1]);
        lastRows.push_back(batch.rows[end - 1]);
    }
    const auto unembedding = [&model](const TokenIds& tokens) {
        return model.output.weight.columns(indexTensor(tokens, model.device())).to(at::kFloat);
    };
    const auto atAnswers = [rows = indexTensor(lastRows, model.device())](const Tensor& states) {
        return states.index_select(0, rows).to(at::kFloat);
    };
    const auto& finalNorm = model.decoder.finalNorm;
    const auto answer = (unembedding(rightTokens) - unembedding(wrongTokens)) * model.architecture.output.inputScale;
    const auto direction = pulledThrough(finalNorm, answer);

    // A row for each prompt, not yet divided by the final norm's scale.
    std::map<const Attention*, Tensor> layers;
    std::map<std::string, Tensor> rest;
    for (const auto* name : otherParts)
        rest[name] = readBy(direction, {});
    Tensor stream;
    watchBranches(batch.sources, {}, pass, [&](const BranchTrace& branch) {
        if (!stream.defined())
            rest["embedding"] += readBy(direction, atAnswers(branch.residual));
        stream = atAnswers(branch.residual) + atAnswers(branch.output);
        if (!branch.attention) {
            rest["feed_forwards"] += readBy(direction, atAnswers(branch.output));
            return;
        }
        const auto& output = branch.attention->output;
        const auto& norm = branch.attention->outputNorm;
        const auto hidden = atAnswers(branch.hidden);
        const auto own =
            norm.weight.defined() ? pulledThrough(norm, direction) / scaleIn(norm, output.forward(hidden)) : direction;
        rest["output_biases"] += readBy(own, output.bias);
        rest["norm_biases"] += readBy(direction, norm.bias);
        if (branch.hasHeads())
            layers[branch.attention] = (hidden * own.mm(output.weight.dense().t()))
                                           .unflatten(1, {std::ssize(branch.attention->heads), -1})
                                           .sum(2);
    });

    const auto scale = scaleIn(finalNorm, stream);
    rest["norm_biases"] += scale * readBy(answer, finalNorm.bias);
    rest["logit_difference"] = scale * readBy(answer, finalNorm.forward(stream));
    LogitParts sums;
    for (const auto& [attention, parts] : layers)
        for (std::size_t index = 0; const float sum : toFloats((parts / scale).sum(0)))
            sums.heads.set(attention->heads[index++], sum);
    for (const auto& [name, part] : rest)
        sums.rest[name] = toFloats((part / scale).sum()).front();
    return sums;
}

class AttributionJob : public WorkspaceJob {
public:
    AttributionJob(WorkspaceHandle set, AttributionAnalysis question, Listener<LogitParts> listener)
        : WorkspaceJob(std::move(set)), m_mask(question.subject.mask), m_mean(std::move(question.parts)),
          m_listener(std::move(listener)) {}

    Urgency urgency() const override { return Urgency::Background; }

    static std::unique_ptr<Job> create(WorkspaceHandle set, AttributionAnalysis question,
                                       Listener<LogitParts> listener) {
        return std::make_unique<AttributionJob>(std::move(set), std::move(question), std::move(listener));
    }

private:
    State advance(const Cancellation& cancellation) override {
        std::vector<Item> items;
        TokenIds wrongTokens;
        for (const auto& example : std::span(workspace().corpus()).subspan(m_mean.done, m_mean.total - m_mean.done)) {
            items.push_back(itemOf(example).upTo(example.others.front().firstDifference + 1));
            wrongTokens.push_back(example.others.front().target[example.others.front().firstDifference]);
        }
        items = analysisBatch(items, workspace().budget().widened(), StepBudget::Work::Weights);
        wrongTokens.resize(items.size());
        const Variant variant(widened(workspace().model()), m_mask);
        const auto sums = attributeBatch(items, wrongTokens, {variant, cancellation});

        const int before = std::exchange(m_mean.done, m_mean.done + static_cast<int>(items.size()));
        for (const auto& [head, sum] : sums.heads.values())
            m_mean.heads.set(head, (before * m_mean.heads.at(head).value_or(0) + sum) / m_mean.done);
        for (const auto& [name, sum] : sums.rest)
            m_mean.rest[name] = (before * m_mean.rest[name] + sum) / m_mean.done;
        m_listener.progress({"Attributing logits", m_mean.done, m_mean.total});
        m_listener.result(m_mean);
        return m_mean.done == m_mean.total ? State::Finished : State::Running;
    }

    HeadMask m_mask;
    LogitParts m_mean;
    Listener<LogitParts> m_listener;
};

double sumOfHeads(const LogitParts& parts) {
    double sum = 0;
    for (const auto& [head, part] : parts.heads.values())
        sum += part;
    return sum;
}

} // namespace

const AnalysisKind AttributionAnalysis::description{
    .command = "heads",
    .title = "Attribution",
    .summary = "Find what each head adds directly to the right answer's logit less the wrong one's",
    .question = "Which heads write the answer?",
    .key = "attributions"};

void AttributionAnalysis::fields(Fields& fields) {
    fields.selector("--score", "dla", "The score to compute");
    fields.count("--sample", sample, "Use a seeded sample of N examples").inWindow("Sample", "", "All");
}

void AttributionAnalysis::prepare() {
    const auto& info = subject.info();
    if (!info.task->predictsNextToken || !info.hasContrasts())
        throw InputError("Direct logit attribution needs a causal language model, and prompt contrasts: a table with "
                         "the columns 'prompt', 'right' and 'wrong'.");
    for (const auto& example : subject.set->corpus())
        if (const auto place = example.others.front().firstDifference;
            example.target[place] == example.others.front().target[place])
            throw InputError(dataName(info), ", line ", info.examples[example.index].line,
                             ": one answer's tokens begin the other's, so there are no two logits to compare.");
    const auto all = static_cast<int>(info.examples.size());
    parts = {.total = sample > 0 ? std::min(sample, all) : all};
}

Steps AttributionAnalysis::run(Context& context) {
    return context.follow(AttributionJob::create, subject.set, *this,
                          [this](LogitParts latest) { parts = std::move(latest); });
}

CsvTable AttributionAnalysis::table() const {
    CsvRow names{"dla"}, rest;
    for (const auto* name : otherParts) {
        names.emplace_back(name);
        rest.emplace_back(parts.rest.at(name));
    }
    CsvTable table{headColumns(names)};
    for (const auto& [head, part] : parts.heads.values())
        table.push_back(headRow(head, CsvRow{part} + rest));
    return table;
}

std::vector<View> AttributionAnalysis::views() const {
    CsvTable sums{{"part", "logits"}, {"all heads", fmt::format("{:+.4f}", sumOfHeads(parts))}};
    for (const auto* name : otherParts)
        sums.push_back({replaceAll(name, "_", " "), fmt::format("{:+.4f}", parts.rest.at(name))});
    return {{"Each head's direct part in the logit difference",
             HeadMap{parts.heads, subject.info().layout, subject.mask, "logits", true}},
            {"The parts, and their sum", sums}};
}

std::string AttributionAnalysis::summary() const {
    return fmt::format(
        "Means over {} of {}, with {}. This leaves out what later layers do with a head, so it is no ablation.",
        spellSample(parts.total, std::ssize(subject.info().examples), "prompts"), dataName(subject.info()),
        spellMaskInFull(subject.mask));
}

OrderedJson AttributionAnalysis::json() const {
    OrderedJson json{{"score", "dla"},
                     {"examples", parts.total},
                     {"scores", toJson(parts.heads, subject.info().layout)},
                     {"all_heads", sumOfHeads(parts)}};
    for (const auto* name : otherParts)
        json[name] = parts.rest.at(name);
    if (!subject.mask.isEmpty())
        json["ablation"] = toJson(subject.mask.ablation());
    return json;
}

void AttributionAnalysis::transfer(const Archive& archive) {
    Analysis::transfer(archive);
    archive("heads", parts.heads)("examples", parts.total);
    for (const auto* name : otherParts)
        archive(name, parts.rest[name]);
    parts.done = parts.total;
}

} // namespace headscope
