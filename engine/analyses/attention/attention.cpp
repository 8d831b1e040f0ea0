#include "engine/analyses/attention/attention.h"

#include "engine/analyses/attention/inspectionjob.h"
#include "engine/io/freememory.h"
#include "engine/study/context.h"
#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {
namespace {

OrderedJson attentionJson(const AttentionMap& map) {
    auto rows = OrderedJson::array();
    for (int query = 0; query < map.queries; ++query)
        rows.push_back(std::vector(map.row(query).begin(), map.row(query).end()));
    return rows;
}

void addAxis(OrderedJson& json, const std::string& side, const std::vector<Word>& axis) {
    auto texts = OrderedJson::array(), positions = OrderedJson::array();
    for (const auto& word : axis) {
        texts.push_back(word.text);
        positions.push_back(word.firstToken);
    }
    json[side + "tokens"] = std::move(texts);
    json[side + "positions"] = std::move(positions);
}

OrderedJson attentionJson(const AttentionRecord& record, const std::vector<HeadId>& heads, const HeadLayout& layout,
                          GridOptions options) {
    OrderedJson json;
    addAxis(json, "", axisOf(record.sourceTokens, record.sourceWords, options));
    if (layout.layerCount(AttentionKind::Cross) > 0)
        addAxis(json, "target_", axisOf(record.targetTokens, record.targetWords, options));
    if (record.isAligned(AttentionKind::Cross))
        addAxis(json, "output_", axisOf(record.outputTokens, record.outputWords, options));
    json["weights"] = OrderedJson::object();
    for (const auto head : heads)
        json["weights"][head.name()] = attentionJson(gridOf(record, head, options).map);
    return json;
}

} // namespace

const AnalysisKind AttentionAnalysis::description{
    .command = "attention",
    .title = "Attention",
    .summary = "Show attention weights for one text",
    .example = "--model my-classifier --text \"A fine film.\" --heads enc.1.0 --words",
    .needs = {.data = Needs::Use::None, .decoding = true},
    .isSingle = true};

void AttentionAnalysis::fields(Fields& fields) {
    fields.text("--text", request.text, "The input").required();
    fields.text("--pair", request.pair, "A classifier's second text");
    fields.text("--corrupted", request.corrupted, "The prompt that --ablation patch takes heads' outputs from");
    fields.flag("--bare", request.isBare,
                "Add no prefix or special token, as to a text with a chat template's markers");
    fields.heads("--heads", heads, "Show only these heads");
    fields.flag("--words", grid.mergesWords, "Merge subwords: sum over a key's, average over a query's");
    fields.flag("--hide-special", grid.hidesSpecial, "Leave out special tokens and the prefix");
    fields.flag("--before", request.wantsAttentionBefore, "Also the attention of the model with all its heads");
}

void AttentionAnalysis::takeInputs(const Inputs& inputs) {
    if (request.corrupted && inputs.ablation.kind != AblationKind::Patch)
        throw InputError("--corrupted belongs to --ablation patch.");
    // With the spare room of a string that grows by doubling.
    m_bytesPerWeight = !inputs.csv.empty() ? 200 : 80;
    m_wantsVocabulary = inputs.json;
    request.wantsReadableTokens = !inputs.json || !inputs.csv.empty();
}

Steps AttentionAnalysis::run(Context& context) {
    auto asked = request;
    asked.mask = subject.mask;
    asked.decoding = subject.decoding;
    const auto into = [](std::shared_ptr<const Inspection>& target) {
        return [&target](Inspection found) { target = std::make_shared<const Inspection>(std::move(found)); };
    };
    auto first = context.follow(createInspectionJob, subject.set, asked, into(inspection));
    co_yield std::move(first);
    requireRoomForText();
    m_inVocabulary = inspection;
    if (!m_wantsVocabulary || !std::exchange(asked.wantsReadableTokens, false))
        co_return;
    auto second = context.follow(createInspectionJob, subject.set, asked, into(m_inVocabulary));
    co_yield std::move(second);
}

AttentionAnalysis::NamedRecords AttentionAnalysis::records() const {
    NamedRecords records{{"after", inspection.get()}};
    if (request.wantsAttentionBefore)
        records.emplace(records.begin(), "before", &*inspection->original);
    return records;
}

std::vector<HeadId> AttentionAnalysis::listedHeads() const {
    return heads.empty() ? subject.info().layout.heads() : std::vector(heads.begin(), heads.end());
}

void AttentionAnalysis::requireRoomForText() const {
    double weights = 0;
    for (const auto& [name, record] : records())
        for (const auto head : listedHeads())
            weights += static_cast<double>(record->attention.at(head).weights().size());
    if (m_bytesPerWeight > 0 && weights * m_bytesPerWeight > static_cast<double>(freeMemory()))
        throw InputError(fmt::format("Writing out {:.0f} weights needs about {:.0f} MB of memory, more than is free. "
                                     "Choose fewer heads (--heads), or shorten the text.",
                                     weights, weights * m_bytesPerWeight / 1e6));
}

CsvTable AttentionAnalysis::table() const {
    CsvTable table{attentionColumns()};
    for (const auto head : listedHeads())
        for (const auto& [name, record] : records())
            appendAttentionRows(table, head, name, gridOf(*record, head, grid));
    return table;
}

/// Head by head, because a table takes many times the memory of its text.
std::map<std::filesystem::path, std::string> AttentionAnalysis::files(const std::filesystem::path& csv) const {
    std::map<std::filesystem::path, std::string> files;
    if (csv.empty())
        return files;
    auto& text = files[csv] = toCsv({attentionColumns()});
    auto one = *this;
    for (const auto head : listedHeads()) {
        one.heads = {head};
        const auto rows = toCsv(one.table());
        text.append(rows, rows.find('\n') + 1);
    }
    return files;
}

std::vector<View> AttentionAnalysis::views() const {
    std::vector<View> views;
    for (const auto head : listedHeads()) {
        for (const auto& [name, record] : records()) {
            const auto [queries, keys, map] = gridOf(*record, head, grid);
            CsvTable table{{head.name() + (request.wantsAttentionBefore ? ' ' + name : "")}};
            for (const auto& key : keys)
                table.front().emplace_back(key.text);
            for (int query = 0; query < map.queries; ++query) {
                auto& row = table.emplace_back(CsvRow{queries[query].text});
                for (const float weight : map.row(query))
                    row.emplace_back(fmt::format("{:.3f}", weight));
            }
            views.push_back({"", std::move(table)});
        }
    }
    return views;
}

std::string AttentionAnalysis::summary() const {
    return "Output: " + inspection->after.text +
           (subject.mask.isEmpty() ? "" : "\nWith all heads: " + inspection->before.text);
}

std::vector<Caveat> AttentionAnalysis::caveats() const {
    std::vector<Caveat> caveats;
    for (const auto& note : inspection->notes)
        caveats.push_back({note});
    return caveats;
}

OrderedJson AttentionAnalysis::json() const {
    const auto& layout = subject.info().layout;
    auto json = attentionJson(*m_inVocabulary, listedHeads(), layout, grid);
    json["output"] = m_inVocabulary->after.text;
    if (!subject.mask.isEmpty())
        json["baseline_output"] = m_inVocabulary->before.text;
    if (request.wantsAttentionBefore)
        json["before"] = attentionJson(*m_inVocabulary->original, listedHeads(), layout, grid);
    return json;
}

} // namespace headscope
