#include "engine/analyses/generate/generate.h"

#include "engine/core/hashing.h"
#include "engine/core/wording.h"
#include "engine/study/context.h"
#include "engine/study/jsonfigures.h"
#include "engine/study/study.h"

#include <fmt/format.h>

namespace headscope {
namespace {

void addReply(OrderedJson& json, const std::string& prefix, const Reply& reply) {
    json[prefix + "output"] = reply.text;
    json[prefix + "ids"] = reply.ids;
    json[prefix + "tokens"] = reply.tokens;
    json[prefix + "capped"] = reply.wasCapped;
}

/// A model must not send the terminal commands.
std::string printableLines(const std::string& text) {
    auto lines = split(replaceAll(text, "\t", "    "), '\n');
    std::ranges::transform(lines, lines.begin(), oneLine);
    return join(lines, "\n");
}

} // namespace

const AnalysisKind GenerateAnalysis::description{
    .command = "generate",
    .title = "Replies",
    .summary = "Show what a language model says to one text, with heads off or not",
    .example =
        "--model HuggingFaceTB/SmolLM2-135M-Instruct --text \"What is the capital of France?\" --off \"dec.0.*\"",
    .needs = {.data = Needs::Use::None, .decoding = true},
    .isSingle = true,
    .isStreamed = true};

void GenerateAnalysis::fields(Fields& fields) {
    fields.text("--text", prompt, "The prompt").required();
    auto& turn = fields.value("--turn", "TEXT",
                              "An earlier message. Repeat it: the user's, then the model's, and so on", {}, {});
    turn.set = [this](const Texts& texts) { turns = texts; };
    turn.get = [this] { return turns; };
    turn.isList = true;
    declareChat(fields, chat, "if there is one");
    fields.text("--corrupted", corrupted, "The prompt that --ablation patch takes heads' outputs from");
    fields.flag("--do-sample", samples, "Draw tokens, by --seed and the checkpoint's settings (default: greedy)");
    fields.number("--temperature", sampling.temperature, "Draw tokens at this temperature");
    fields.count("--top-k", sampling.topK, "Draw among the N likeliest; 0 for all", 0);
    fields.number("--top-p", sampling.topP, "Draw among the likeliest that make up this share");
    fields.count("--draw", draw, "Another draw under the same seed", 0);
}

void GenerateAnalysis::takeInputs(const Inputs& inputs) {
    if (corrupted && inputs.ablation.kind != AblationKind::Patch)
        throw InputError("--corrupted belongs to --ablation patch.");
    if (sampling.temperature && !(*sampling.temperature >= 0))
        throw InputError("--temperature takes a number from 0.");
    if (sampling.topP && (!(*sampling.topP > 0) || *sampling.topP > 1))
        throw InputError("--top-p takes a number above 0 and up to 1.");
    if (turns.size() % 2 != 0)
        throw InputError("Each --turn of the user needs the model's answer after it. The last message is --text.");
    if (inputs.decoding.beam > 1)
        throw InputError("A reply is written greedily or drawn. Leave out --beam.");
}

void GenerateAnalysis::prepare() {
    if (const auto* task = subject.info().task; !task->predictsNextToken)
        throw InputError("Only a causal language model goes on from a text, and this is ", task->modelName,
                         ". Its output for one text is shown with its attention.");
}

/// A click leaves the original's reply as it is.
void GenerateAnalysis::resume(const Study& study) {
    const auto* latest = study.latest<GenerateAnalysis>();
    if (!latest || !latest->before.isFinished)
        return;
    auto earlier = *latest;
    earlier.subject.mask = subject.mask;
    if (earlier.answers(*this))
        before = earlier.before;
}

Steps GenerateAnalysis::run(Context& context) {
    ReplyRequest request{prompt, chat, corrupted, {}, subject.decoding.maxNewTokens, {}, turns};
    if (isSampled())
        (request.sampling = sampling)->seed = scrambled(subject.info().request.seed) + draw;
    const bool isMasked = !subject.mask.isEmpty();
    if (before.isFinished) {
        after = isMasked ? Reply() : before;
        context.publish(*this);
    } else {
        auto original = context.follow(createReplyJob, subject.set, request, [this, isMasked](Reply latest) {
            before = std::move(latest);
            after = isMasked ? Reply() : before;
        });
        co_yield std::move(original);
    }
    if (!isMasked)
        co_return;
    request.mask = subject.mask;
    auto masked =
        context.follow(createReplyJob, subject.set, request, [this](Reply latest) { after = std::move(latest); });
    co_yield std::move(masked);
}

Extent GenerateAnalysis::extent() const {
    const auto done = std::ssize(before.ids) + (subject.mask.isEmpty() ? 0 : std::ssize(after.ids));
    return {done,
            after.isFinished ? done : std::int64_t{subject.decoding.maxNewTokens} * (subject.mask.isEmpty() ? 1 : 2),
            "tokens"};
}

CsvTable GenerateAnalysis::table() const {
    CsvTable table{{"model", "position", "id", "token"}};
    for (const auto& [name, reply] : {std::pair{"before", &before}, {"after", &after}})
        for (std::size_t place = 0; place < reply->ids.size() && (reply == &after || !subject.mask.isEmpty()); ++place)
            table.push_back({name, static_cast<int>(place), static_cast<int>(reply->ids[place]), reply->tokens[place]});
    return table;
}

std::vector<View> GenerateAnalysis::views() const {
    CsvTable table{{"model", "reply"}, {"all heads on", before.text}};
    if (!subject.mask.isEmpty())
        table.push_back({spellMask(subject.mask), after.text});
    return {{prompt, std::move(table)}};
}

std::string GenerateAnalysis::summary() const {
    return fmt::format("{} on a prompt of {} tokens, {} the chat template.", isSampled() ? "Drawn" : "Greedy",
                       before.promptTokens, before.usesTemplate ? "with" : "without");
}

std::vector<Caveat> GenerateAnalysis::caveats() const {
    std::vector<Caveat> caveats;
    caveats.reserve(notes().size());
    for (const auto& note : notes())
        caveats.push_back({note});
    if (before.wasCapped || after.wasCapped)
        caveats.push_back({"A reply was cut off at the limit on tokens (--max-new-tokens)."});
    return caveats;
}

OrderedJson GenerateAnalysis::json() const {
    OrderedJson json;
    addReply(json, "", after);
    if (!subject.mask.isEmpty())
        addReply(json, "baseline_", before);
    json["prompt_tokens"] = before.promptTokens;
    json["chat"] = before.usesTemplate;
    json["tokens_per_second"] = after.seconds > 0 && after.ids.size() > 1
                                    ? OrderedJson(static_cast<double>(after.ids.size() - 1) / after.seconds)
                                    : OrderedJson();
    return json;
}

std::string GenerateAnalysis::text() const {
    auto text = printableLines(before.text) + (before.isFinished ? "\n" : "");
    if (subject.mask.isEmpty())
        return text;
    text.insert(0, "With all heads:\n");
    return !before.isFinished ? text
                              : concat(text, "\nWith ", spellMask(subject.mask), ":\n", printableLines(after.text),
                                       after.isFinished ? "\n" : "");
}

} // namespace headscope
