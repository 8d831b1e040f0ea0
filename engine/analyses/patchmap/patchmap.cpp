#include "engine/analyses/patchmap/patchmap.h"

#include "engine/circuit/positionpatching.h"
#include "engine/core/wording.h"
#include "engine/study/circuitfields.h"
#include "engine/study/context.h"
#include "engine/task/workspace.h"
#include "engine/text/placefinder.h"

#include <fmt/format.h>

namespace headscope {
namespace {

constexpr std::string_view patchMapMethod = "A patching map";
constexpr std::int64_t mostUsualPlaces = 32;
constexpr std::size_t mappedHeads = 20;

/// For each case, the positions of each place among the queries of the layers of that kind.
using Positions = std::vector<std::vector<std::vector<std::int64_t>>>;

Positions positionsIn(const CaseBatch& batch, AttentionKind kind, const std::vector<Place>& places) {
    const auto& queries = batch.queriesOf(kind);
    Positions positions(queries.spans.size());
    for (std::size_t sentence = 0; sentence < positions.size(); ++sentence) {
        PlaceFinder finder(batch.model.tokenizer.value(), queries.promptOf(sentence),
                           &queries == &batch.sources ? Side::Source : Side::Target);
        for (const auto& place : places)
            positions[sentence].push_back(finder.positionsOf(place));
    }
    return positions;
}

void describePlaces(PatchMapAnalysis& map, const Cases& cases, const Workspace& workspace) {
    map.places = map.asked;
    std::int64_t longest = 0;
    for (const auto& one : cases.all)
        longest = std::max({longest, std::ssize(one.source->ids), std::ssize(one.written) + 1});
    for (auto index = -std::min(longest, mostUsualPlaces); map.asked.empty() && index < 0; ++index)
        map.places.push_back({Place::Kind::Index, static_cast<int>(index)});
    const auto& tokenizer = workspace.encoder().tokenizer();
    std::vector<std::vector<TokenIds>> found(map.places.size());
    map.lacking.assign(map.places.size(), 0);
    // The longest has every index, so the tokens that are shown make one text.
    auto longestFirst = cases.all;
    std::ranges::stable_sort(longestFirst, std::greater(), [](const Case& one) { return one.source->size(); });
    for (const auto& one : longestFirst) {
        PlaceFinder finder(tokenizer, promptOf(*one.source));
        for (std::size_t place = 0; place < map.places.size(); ++place) {
            auto ids = finder.positionsOf(map.places[place]);
            std::ranges::transform(ids, ids.begin(), [&one](std::int64_t at) { return one.source->ids[at]; });
            ids.empty() ? void(++map.lacking[place]) : void(found[place].push_back(ids));
        }
    }
    map.tokens.clear();
    for (const auto& all : found) {
        const auto first = all.empty() ? "" : join(tokenizer.shownPieces(all.front(), Side::Source), "");
        map.tokens.push_back(std::ranges::adjacent_find(all, std::not_equal_to()) == all.end() ? first
                                                                                               : '(' + first + ')');
    }
}

/// One layer's heads on one batch of cases, in as many steps as that takes.
Steps patchLayer(PatchMapAnalysis& map, const TwinRuns& runs, const PositionPatcher& patcher, LayerId layer,
                 Context& context) {
    const auto budget = map.subject.set->budget().widened();
    const auto positions = positionsIn(runs.batch, layer.kind, map.places);
    // The layers before this one are not run again.
    const double share = 1 - 1.0 * layer.index / runs.batch.model.architecture.stackOf(layer.kind).layers;
    std::vector<Patch> patches;
    std::vector<PatchedPlace*> targets;
    Cost cost;
    const auto flush = [&] {
        for (auto target = targets.begin();
             const float effect : patches.empty() ? std::vector<float>() : patcher.run(patches))
            (*target++)->sum += effect;
        for (auto* target : std::exchange(targets, {}))
            ++target->prompts;
        patches.clear();
        cost = {};
    };
    for (auto& [head, cells] : map.cells) {
        for (std::size_t sentence = 0; head.layer == layer && sentence < positions.size(); ++sentence, ++map.done) {
            for (std::size_t place = 0; place < cells.size(); ++place) {
                const Patch patch{sentence, head, positions[sentence][place]};
                const auto tokens = patch.positions.empty() ? 0 : patcher.tokensFor(patch);
                cells[place].prompts += !patch.positions.empty() && tokens == 0 ? 1 : 0;
                if (tokens == 0)
                    continue;
                auto own = budget.costOf(StepBudget::Work::Inference, tokens, 1);
                own.operations *= share;
                // Each copy has the whole sentence's keys and values.
                own.bytes =
                    budget.costOf(StepBudget::Work::Weights, runs.batch.sources.spans[sentence].queries, 1).bytes;
                patches.push_back(patch);
                targets.push_back(&cells[place]);
                if (cost += own; !allowsCircuitStep(cost, budget, runs.batch.model)) {
                    flush();
                    co_yield context.report("Patching heads");
                }
            }
        }
    }
    flush();
    co_yield context.report("Patching heads");
}

} // namespace

static void transfer(const Archive& archive, PatchedPlace& cell) {
    archive("sum", cell.sum)("prompts", cell.prompts);
}

const AnalysisKind PatchMapAnalysis::description{
    .command = "patch-map",
    .title = "Patching map",
    .summary = "Patch each head alone at each position, and measure the change in logit difference",
    .question = "At which position does each head matter?",
    .example = "--model openai-community/gpt2 --data indirect-objects.tsv --at \"{wrong}#2,-1\"",
    .key = "patch_maps",
    .needs = {.data = Needs::Use::Optional}};

void PatchMapAnalysis::fields(Fields& fields) {
    prompts.declareTyped(fields);
    prompts.declareSample(fields);
    const auto setPlaces = [this](const std::string& text) {
        asked.clear();
        std::ranges::transform(listedItems(text), std::back_inserter(asked), Place::parse);
        if (std::ranges::any_of(asked, &Place::isSpared))
            throw InputError("--at names the positions to patch, so none can be spared with ^.");
    };
    const auto spellPlaces = [this] {
        Texts names(asked.size());
        std::ranges::transform(asked, names.begin(), &Place::spelling);
        return join(names, ",");
    };
    fields
        .value("--at", "POSITIONS", "As after the @ in --off, between commas (default: the last 32 tokens)", setPlaces,
               spellPlaces)
        .inWindow("Positions", "", "All, or as in John#2,-1");
    fields.heads("--heads", heads, "Patch only these").inWindow("Heads", "", "All").isShort = true;
}

void PatchMapAnalysis::prepare() {
    const auto cases = casesOf(*subject.set, prompts, patchMapMethod);
    facts = cases.facts;
    cells.clear();
    for (const auto head : subject.info().layout.heads())
        if ((heads.empty() || heads.contains(head)) && !subject.mask.isOffEverywhere(head))
            cells[head] = {};
    if (cells.empty())
        throw InputError("All of these heads are off, so none is left to patch.");
}

Steps PatchMapAnalysis::run(Context& context) {
    context.takeTurns();
    const auto& workspace = *subject.set;
    const auto cases = casesOf(workspace, prompts, patchMapMethod);
    describePlaces(*this, cases, workspace);
    warnOfPlaces(facts, cases, subject.mask, workspace);
    const CaseBatch all(*workspace.model(), cases.all);
    const auto isPlaced = [&](AttentionKind kind) {
        const auto positions = positionsIn(all, kind, places);
        return !std::ranges::all_of(positions | std::views::join, &std::vector<std::int64_t>::empty);
    };
    if (!isPlaced(cells.begin()->first.layer.kind) && !isPlaced(cells.rbegin()->first.layer.kind))
        throw InputError("No prompt has any of these positions (--at).");
    std::set<LayerId> layers;
    for (auto& [head, own] : cells) {
        own.resize(places.size());
        layers.insert(head.layer);
    }
    const Variant variant(widened(workspace.model()), subject.mask);
    for (auto rest = std::span(cases.all); !rest.empty();) {
        const TwinRuns runs(variant, leadingBatch(rest, workspace.budget(), variant.model()), context.cancellation());
        const PositionPatcher patcher(runs);
        rest = rest.subspan(runs.batch.cases.size());
        // The last layers cost least, so the map fills soonest from there.
        for (const auto layer : layers | std::views::reverse) {
            auto steps = patchLayer(*this, runs, patcher, layer, context);
            co_yield std::move(steps);
        }
    }
}

Extent PatchMapAnalysis::extent() const {
    return {done, std::max<std::int64_t>(1, facts.count * std::ssize(cells)), "pairs of a head and a prompt"};
}

CsvTable PatchMapAnalysis::table() const {
    CsvTable table{headColumns({"position", "token", "effect", "prompts", "ablation"})};
    for (const auto inputKind = subject.info().layout.layers().front().kind; const auto& [head, own] : cells)
        for (std::size_t place = 0; place < own.size(); ++place)
            table.push_back(headRow(
                head,
                {places[place].kind == Place::Kind::Index ? CsvCell(places[place].number) : places[place].spelling(),
                 head.layer.kind == inputKind ? tokens[place] : "", own[place].effect(), own[place].prompts, "patch"}));
    return table;
}

std::vector<std::pair<HeadId, std::size_t>> PatchMapAnalysis::ranking() const {
    const auto sizeOf = [](const PatchedPlace& cell) { return std::abs(cell.effect().value_or(0)); };
    std::vector<std::pair<HeadId, std::size_t>> ranked;
    for (const auto& [head, own] : cells)
        if (std::ranges::any_of(own, &PatchedPlace::prompts))
            ranked.emplace_back(head, std::ranges::max_element(own, {}, sizeOf) - own.begin());
    std::ranges::stable_sort(ranked, std::greater(),
                             [&](const auto& entry) { return sizeOf(cells.at(entry.first)[entry.second]); });
    return ranked;
}

std::string PatchMapAnalysis::columnName(std::size_t place) const {
    // A translator's decoder has other tokens there.
    const bool showsToken = !tokens[place].empty() && places[place].kind == Place::Kind::Index &&
                            subject.info().layout.layerCount(AttentionKind::Cross) == 0;
    return places[place].spelling() + (showsToken ? ' ' + tokens[place] : "");
}

std::vector<View> PatchMapAnalysis::views() const {
    const std::string scale = "change in logit difference";
    Grid grid{"head", "position", scale};
    for (std::size_t place = 0; place < places.size(); ++place)
        grid.columns.push_back(columnName(place));
    auto ranked = ranking();
    HeadScores largest;
    for (const auto& [head, place] : ranked)
        if (const auto effect = cells.at(head)[place].effect())
            largest.set(head, *effect);
    ranked.resize(std::min(ranked.size(), mappedHeads));
    std::ranges::sort(ranked);
    for (const auto& head : ranked | std::views::keys) {
        auto& row = grid.rows.emplace_back(Grid::Row{head.name()});
        const bool readsInput = head.layer.kind == subject.info().layout.layers().front().kind;
        for (std::size_t place = 0; place < places.size(); ++place)
            row.cells.push_back(
                {cells.at(head)[place].effect(), "", readsInput ? head.name() + '@' + places[place].spelling() : ""});
    }
    return {{concat("The ", ranked.size(), " heads with the largest effects, patched at each position"), grid,
             "By position"},
            {"Each head's largest effect when patched at one position",
             HeadMap{largest, subject.info().layout, subject.mask, scale, true}, "All heads"}};
}

std::string PatchMapAnalysis::summary() const {
    Texts leaders;
    for (const auto ranked = ranking(); const auto& [head, place] : ranked | std::views::take(3))
        leaders.push_back(fmt::format("{}@{} ({:+.3f})", head.name(), places[place].spelling(),
                                      cells.at(head)[place].effect().value_or(0)));
    return concat(
        "The largest effects: ", spellList(leaders), ".\nAblation: patch, from the corrupted prompt. Changes in ",
        facts.measure, ", on ", facts.source, ", with ", spellMaskInFull(subject.mask),
        ". Negative positions count from the end of each prompt, and a token in parentheses differs between them.");
}

std::vector<Caveat> PatchMapAnalysis::caveats() const {
    Texts counts;
    for (std::size_t place = 0; place < lacking.size(); ++place)
        if (lacking[place] > 0)
            counts.push_back(concat(lacking[place], " lack ", places[place].spelling()));
    return {{facts.warning, true},
            {counts.empty() ? "" : "A mean is over the prompts that have the position: " + join(counts, ", ") + '.',
             !asked.empty()}};
}

void PatchMapAnalysis::transfer(const Archive& archive) {
    Analysis::transfer(archive);
    archive("prompts", facts)("positions", places)("tokens", tokens)("lacking", lacking)("heads", cells);
    done = extent().total;
    const auto fits = [this](const auto& entry) { return entry.second.size() == places.size(); };
    archive.require(tokens.size() == places.size() && lacking.size() == places.size() &&
                        std::ranges::all_of(cells, fits),
                    "have an entry for each position");
}

} // namespace headscope
