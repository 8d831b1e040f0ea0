#include "engine/study/analysis.h"

#include "engine/core/wording.h"
#include "engine/study/fields.h"
#include "engine/study/jsonfigures.h"

namespace headscope {

Inputs Analysis::inputs() const {
    const auto& info = subject.info();
    Inputs inputs{.open = info.request, .decoding = subject.decoding};
    // That of the figures, unless it is the CPU's default.
    inputs.open.precision = info.precision;
    if (info.device == "cpu" && info.precision == Precision::Fp32)
        inputs.open.precision.reset();
    if (subject.mask.count() > 0)
        inputs.off = subject.mask.spelling(info.layout);
    if (subject.second)
        inputs.setSecondSet(dataRequestOf(subject.second));
    return inputs;
}

OrderedJson Analysis::json() const {
    const auto cells = table();
    auto rows = OrderedJson::array();
    for (const auto& row : cells | std::views::drop(1)) {
        auto& json = rows.emplace_back();
        for (std::size_t column = 0; const auto& cell : row)
            json[cells.front().at(column++).plain()] = cell.isNumber()        ? OrderedJson::parse(cell.plain())
                                                       : cell.plain().empty() ? OrderedJson()
                                                                              : OrderedJson(cell.plain());
    }
    return {{"rows", rows}};
}

std::string Analysis::text() const {
    std::string text;
    for (const auto& view : views())
        text += toText(view);
    return summary().empty() ? text : text + summary() + '\n';
}

std::map<std::filesystem::path, std::string> Analysis::files(const std::filesystem::path& csv) const {
    if (csv.empty())
        return {};
    return {{csv, toCsv(table())}};
}

void Analysis::transfer(const Archive& archive) {
    transferSet(archive, subject.set);
    archive("second_set", subject.second)("mask", subject.mask)("decoding", subject.decoding);
    const auto bound = boundFields();
    auto options = bound.values();
    archive("options", options);
    bound.set(options);
}

bool Analysis::answers(const Analysis& asked) const {
    return subject == asked.subject && clone()->boundFields().values() == asked.clone()->boundFields().values();
}

void Analysis::present(Study& study) const {
    study.goTo({concat("Command line: ", subject.mask.count(), " off"), subject.mask});
    if (kind().needs.decoding)
        study.decoding = subject.decoding;
}

std::string Analysis::partialCaveat() const {
    const auto [done, total, unit] = extent();
    return isComplete() ? "" : concat("Partial: ", spellCount(done), " of ", spellCount(total), ' ', unit, '.');
}

Fields Analysis::boundFields() {
    Fields bound(subject.set ? &subject.info().layout : nullptr);
    fields(bound);
    return bound;
}

} // namespace headscope
