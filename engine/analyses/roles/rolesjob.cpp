#include "engine/analyses/roles/rolesjob.h"

#include "engine/analyses/roles/roleinputs.h"
#include "engine/analyses/roles/rolesyntax.h"
#include "engine/analyses/roles/selfattentionrows.h"
#include "engine/core/errors.h"
#include "engine/model/search/search.h"
#include "engine/probe/tracedbatch.h"
#include "engine/task/placecheck.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

namespace headscope {
namespace {

struct Counters {
    PositionCounter positions;
    SyntaxCounter syntax;
    RareWordCounter rareWords;
    InductionCounter induction;
    /// The same without the heads that pass it.
    InductionCounter inductionAlone;
};

std::string whyUntested(Role role, const RoleReport& report, const HeadLayout& layout) {
    if (role == Role::Induction && layout.layerCount(AttentionKind::Decoder) == 0)
        return "the model has no decoder";
    if (role == Role::Syntactic && report.request.conllu.empty())
        return "it needs a parse in CoNLL-U (--conllu)";
    if (role != Role::Induction && report.sentences == 0)
        return "there are no sentences (--data or --conllu)";
    const auto isTested = [&](HeadId head) {
        const bool readsInput = head.layer.kind == layout.layers().front().kind;
        const bool decodes = head.layer.kind == AttentionKind::Decoder;
        return !report.request.mask.isOffEverywhere(head) &&
               (role == Role::Induction ? decodes : readsInput || (decodes && role == Role::Positional));
    };
    if (std::ranges::none_of(layout.heads(), isTested))
        return "all heads that it applies to are off";
    if (role == Role::Syntactic)
        return "the parse has no nsubj, obj, amod or advmod that the model can see";
    if (role == Role::RareWord)
        return concat("no sentence has a token outside the ", TokenCounts::commonTokens, " commonest of ",
                      report.countedFile, "; count in a larger text (--corpus)");
    return "the sentences are too short";
}

class RolesJob : public WorkspaceJob {
public:
    RolesJob(std::shared_ptr<Workspace> workspace, RoleRequest request, Listener<RoleReport> listener)
        : WorkspaceJob(std::move(workspace)), m_request(std::move(request)), m_listener(std::move(listener)) {}

private:
    State advance(const Cancellation& cancellation) override {
        if (!m_inputs) {
            m_inputs.emplace(m_request, workspace().info(), workspace().encoder(), workspace().corpus(),
                             model().architecture);
        } else if (!m_counters) {
            if (m_inputs->advance(m_listener.progress))
                m_counters = {{}, SyntaxCounter(m_request.margin), RareWordCounter(std::move(m_inputs->counts))};
        } else if (m_done == 0 && std::ranges::any_of(inputs(), &RoleInput::awaitsTranslation)) {
            translate(cancellation);
        } else if (m_done < inputs().size()) {
            runBatch(cancellation);
            m_listener.progress({"Finding roles", static_cast<std::int64_t>(m_done), std::ssize(inputs())});
        } else if (!m_silenced) {
            repeatInduction();
        } else {
            publish();
            return State::Finished;
        }
        return State::Running;
    }

    void repeatInduction() {
        m_silenced = m_counters->induction.matchingHeads();
        std::erase_if(inputs(), [this](const RoleInput& input) { return input.period == 0 || m_silenced->empty(); });
        m_done = 0;
    }

    void silence(BranchTrace& branch) const {
        for (std::int64_t index = 0; branch.attention && index < std::ssize(branch.attention->heads); ++index)
            if (m_silenced->contains(branch.attention->heads[index]))
                branch.hidden.unflatten(1, {std::ssize(branch.attention->heads), -1}).select(1, index).zero_();
    }

    const Model& model() const { return *workspace().model(); }
    std::vector<RoleInput>& inputs() { return m_inputs->inputs; }

    /// One step of the dense model's translations.
    void translate(const Cancellation& cancellation) {
        // If the step fails, the search is dropped, and the next one starts on the sentences that are left.
        auto search = std::move(m_search);
        if (!search)
            search = startSearch(cancellation);
        for (auto& hypothesis : search->step(cancellation)) {
            auto& input = inputs()[hypothesis.sentence];
            input.target = m_inputs->asTarget(std::move(hypothesis.tokens));
            input.awaitsTranslation = false;
            ++m_translated;
        }
        if (search->size() > 0)
            m_search = std::move(search);
        m_listener.progress({"Translating", m_translated, m_inputs->report.decoderSentences});
    }

    std::unique_ptr<Search> startSearch(const Cancellation& cancellation) {
        const auto& budget = workspace().budget();
        TokenBatch batch;
        std::vector<Search::Source> sources;
        SearchOptions options{{.maxNewTokens = m_request.maxNewTokens}};
        Cost cost;
        for (int index = 0; index < std::ssize(inputs()); ++index) {
            const auto& input = inputs()[index];
            if (!input.awaitsTranslation)
                continue;
            cost += budget.costOf(StepBudget::Work::Inference, input.source.ids.size(), 1);
            if (!sources.empty() && !budget.allows(cost))
                break;
            budget.requireRoomFor(cost);
            batch.add(input.source);
            sources.push_back({index, batch.spans.back()});
            options.longestSource = std::max(options.longestSource, input.source.size());
        }
        options.slots =
            std::min(static_cast<int>(sources.size()), budget.searchSlots(1, Search::bytesPerSlot(model(), options)));
        const Variant original(workspace().model());
        auto search = Search::create(original, options);
        search->add(sources, encode(batch, {original, cancellation}));
        return search;
    }

    /// All of a batch's inputs have a target, or none has.
    std::span<const RoleInput> nextBatch() {
        const auto& budget = workspace().budget();
        const auto rest = std::span(inputs()).subspan(m_done);
        std::size_t count = 0;
        Cost cost;
        for (const auto& input : rest) {
            cost += budget.costOf(StepBudget::Work::Weights, input.source.ids.size(),
                                  std::max<std::size_t>(1, input.target.ids.size()));
            if (count > 0 && (!budget.allows(cost) || input.target.ids.empty() != rest.front().target.ids.empty()))
                break;
            budget.requireRoomFor(cost);
            ++count;
        }
        return rest.first(count);
    }

    void runBatch(const Cancellation& cancellation) {
        const auto batch = nextBatch();
        TokenBatch sources, targets;
        for (const auto& input : batch) {
            sources.add(input.source);
            if (!input.target.ids.empty())
                targets.addShifted(model().generation.start, input.target.ids);
        }
        const Variant variant(workspace().model(), m_request.mask);
        SelfAttentionRows rows;
        const Edits silencing{.hidden = [this](BranchTrace& branch) { silence(branch); }};
        watchBranches(sources, targets,
                      {.variant = variant, .cancellation = cancellation, .edits = m_silenced ? &silencing : nullptr},
                      [&rows](const BranchTrace& branch) { rows.add(branch); });
        // On a copy, so that a step that fails can be repeated.
        auto counters = *m_counters;
        for (std::size_t index = 0; index < batch.size(); ++index) {
            count(batch[index], Side::Source, rows.headsOf(model().architecture.inputKind(), index), counters,
                  cancellation);
            if (!targets.ids.empty())
                count(batch[index], Side::Target, rows.headsOf(AttentionKind::Decoder, index), counters, cancellation);
        }
        m_counters = std::move(counters);
        m_done += batch.size();
    }

    Passage passageOf(const RoleInput& input, Side side) const {
        const auto& encoding = side == Side::Source ? input.source : input.target;
        Passage passage{encoding.ids, encoding.isContent,
                        side == Side::Target || model().architecture.inputKind() == AttentionKind::Decoder};
        if (side == Side::Target) {
            passage.ids.insert(passage.ids.begin(), model().generation.start);
            passage.ids.pop_back();
            passage.isCounted.insert(passage.isCounted.begin(), false);
            passage.isCounted.pop_back();
        }
        // Causal heads park their attention on the first token, whatever it is.
        if (passage.isCausal)
            passage.isCounted.front() = false;
        auto shown = workspace().encoder().tokenizer().shownPieces(passage.ids, side);
        for (auto& token : shown)
            token += ' ';
        passage.shown = std::make_shared<const std::vector<std::string>>(std::move(shown));
        return passage;
    }

    void count(const RoleInput& input, Side side, std::vector<HeadWeights> heads, Counters& counters,
               const Cancellation& cancellation) const {
        std::erase_if(heads,
                      [this](const HeadWeights& weights) { return m_request.mask.isOffEverywhere(weights.head); });
        // A long text's rows are computed as they are read.
        for (auto& head : heads)
            head.row = [row = std::move(head.row), &cancellation](int query) {
                cancellation.check();
                return row(query);
            };
        const auto passage = passageOf(input, side);
        if (input.isText)
            counters.positions.add(passage, heads);
        if (input.isText && side == Side::Source)
            counters.rareWords.add(passage, heads);
        if (input.parse && side == Side::Source)
            counters.syntax.add(passage, *input.parse, input.wordOfToken, heads);
        if (input.period > 0 && passage.isCausal)
            (m_silenced ? counters.inductionAlone : counters.induction).add(passage, input.period, heads);
    }

    void publish() const {
        auto report = m_inputs->report;
        m_counters->positions.addTo(report);
        m_counters->syntax.addTo(report);
        m_counters->rareWords.addTo(report);
        m_counters->induction.addTo(report, m_counters->inductionAlone);
        std::ranges::stable_sort(report.scores, {}, &RoleScore::head);
        for (std::size_t index = 1; index < report.scores.size(); ++index)
            if (auto& test = report.scores[index]; !test.leftOut && test.head == report.scores[index - 1].head)
                test.leftOut = report.scores[index - 1].leftOut;
        for (const auto role : allRoles)
            if (std::ranges::count(report.scores, role, &RoleScore::role) == 0)
                report.untested.emplace(role, whyUntested(role, report, workspace().info().layout));
        if (const auto lack = checkPlaces(workspace(), m_request.mask); !lack.empty())
            report.notes.push_back(lack);
        if (m_translated > 0)
            report.notes.push_back(concat("Without references, the decoder read the original model's translations of ",
                                          m_translated, " of the ", report.sentences, " sentences."));
        m_listener.result(std::move(report));
    }

    RoleRequest m_request;
    Listener<RoleReport> m_listener;
    std::optional<RoleInputs> m_inputs;
    std::unique_ptr<Search> m_search;
    int m_translated = 0;
    std::size_t m_done = 0;
    /// Set once the inputs are ready.
    std::optional<Counters> m_counters;
    /// Set for the second round of the induction test.
    std::optional<std::set<HeadId>> m_silenced;
};

} // namespace

std::unique_ptr<Job> createRolesJob(std::shared_ptr<Workspace> workspace, RoleRequest request,
                                    Listener<RoleReport> listener) {
    return std::make_unique<RolesJob>(std::move(workspace), std::move(request), std::move(listener));
}

} // namespace headscope
