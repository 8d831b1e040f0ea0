#include "app/cli/trialfile.h"

#include "engine/api/textfiles.h"
#include "engine/core/errors.h"
#include "engine/data/sources/datasource.h"

#include <fstream>

namespace headscope::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* formatName = "headscope-trials";
constexpr int formatVersion = 1;

/// Options that change no mask's figures.
const std::set<std::string> idleOptions{"--cache",   "--csv",    "--device", "--heads", "--json",
                                        "--outputs", "--random", "--resume", "--study", "--threads"};

OrderedJson describeTrials(const Arguments& arguments, const WorkspaceInfo& info, const TrialsRequest& request) {
    OrderedJson description{{"work", request.name},
                            {"data", info.request.data.path.string()},
                            {"examples", info.examples.size()},
                            {"prefix", info.request.prefix}};
    // Both of a command's two sets may be one file, read in two ways.
    const auto& data = info.request.data;
    const auto& model = info.request.modelOptions;
    description["reading"] = {data.textColumn, data.labelColumn, model.sourceLanguage, model.targetLanguage};
    for (const auto& reference : data.references)
        description["references"].push_back(reference.string());
    for (const auto metric : request.metrics)
        description["metrics"].push_back(metricName(metric));
    if (const auto tokenizer = bleuTokenizerName(info.bleuTokenizer);
        tokenizer != "13a" && !arguments.given.contains("--tokenize"))
        description["tokenizer"] = tokenizer;
    // The default depends on the device.
    if (info.precision != Precision::Fp32 && !arguments.given.contains("--precision"))
        description["precision"] = precisionName(info.precision);
    for (const auto& [name, values] : arguments.given)
        if (!idleOptions.contains(name))
            description["options"][name] = values;
    auto files = info.files;
    for (const auto* set : {&arguments.open.data, &arguments.second.data, &arguments.reference})
        for (const auto& path : set->paths())
            std::ranges::move(filesOfData(path), std::back_inserter(files));
    for (const auto& file : files) {
        if (!fs::is_regular_file(file))
            throw InputError("--resume cannot tell whether ", file.string(), " has changed. Save it as a file first.");
        const auto changed = std::chrono::file_clock::to_sys(fs::last_write_time(file)).time_since_epoch();
        description["files"].push_back(
            {fs::canonical(file).string(), fs::file_size(file), std::chrono::nanoseconds(changed).count()});
    }
    // Through text, so that bytes that are not UTF-8 compare as they will be saved.
    return OrderedJson::parse(description.dump(-1, ' ', false, OrderedJson::error_handler_t::replace));
}

OrderedJson estimatesJson(const std::vector<Estimate>& estimates) {
    auto json = OrderedJson::array();
    for (const auto& estimate : estimates)
        json.push_back({{"value", estimate.value},
                        {"baseline", estimate.baseline},
                        {"interval", estimate.interval ? OrderedJson{estimate.interval->low, estimate.interval->high}
                                                       : OrderedJson()},
                        {"p_value", valueOrNull(estimate.pValue)},
                        {"tail_p_value", valueOrNull(estimate.tailPValue)}});
    return json;
}

/// JSON has no infinity, which a broken model's perplexity can be.
double numberOf(const OrderedJson& json) {
    return json.is_null() ? std::numeric_limits<double>::quiet_NaN() : json.get<double>();
}

std::vector<Estimate> estimatesOf(const OrderedJson& json, const std::vector<Metric>& metrics) {
    std::vector<Estimate> estimates;
    for (std::size_t index = 0; index < metrics.size() && !json.empty(); ++index) {
        const auto& saved = json.at(index);
        auto& estimate =
            estimates.emplace_back(metrics[index], numberOf(saved.at("value")), numberOf(saved.at("baseline")));
        if (const auto& interval = saved.at("interval"); !interval.is_null())
            estimate.interval = {numberOf(interval.at(0)), numberOf(interval.at(1))};
        if (!saved.at("p_value").is_null()) {
            estimate.pValue = saved.at("p_value").get<double>();
            estimate.tailPValue = saved.at("tail_p_value").get<double>();
        }
    }
    return estimates;
}

[[noreturn]] void refuse(const fs::path& path) {
    throw InputError(path.string(), " is not a whole file of --resume, and is left as it is. Name another.");
}

} // namespace

TrialFile::TrialFile(const Arguments& arguments, const WorkspaceInfo& info, const TrialsRequest& request)
    : m_console(*arguments.console), m_path(arguments.resume), m_layout(info.layout), m_metrics(request.metrics),
      m_description(describeTrials(arguments, info, request)), m_isWritten(arguments.ranks->isFirst()) {
    std::ifstream file(m_path);
    adopt(concat(file.rdbuf()));
    const auto known =
        std::ranges::count_if(request.masks, [this](const auto& mask) { return TrialFile::find(mask).has_value(); });
    m_console.note(concat(m_path.string(), " has ", known, " of these ", request.masks.size(), " masks."));
}

void TrialFile::adopt(const std::string& text) {
    try {
        m_json =
            text.empty()
                ? OrderedJson{{"format", formatName}, {"version", formatVersion}, {"entries", OrderedJson::array()}}
                : OrderedJson::parse(text);
        if (m_json.at("format") != formatName || !m_json.at("entries").is_array())
            refuse(m_path);
        if (m_json.at("version").get<int>() > formatVersion)
            throw InputError(m_path.string(), " was written by a later Headscope. Use that, or name another file.");
        auto& entries = m_json["entries"];
        for (m_entry = 0; m_entry < entries.size() && entries[m_entry].at("description") != m_description;)
            ++m_entry;
        if (m_entry == entries.size())
            entries.push_back({{"description", m_description}, {"trials", OrderedJson::object()}});
        if (!entries[m_entry].at("trials").is_object())
            refuse(m_path);
    } catch (const OrderedJson::exception&) {
        refuse(m_path);
    }
}

std::optional<Evaluation> TrialFile::find(const HeadMask& mask) const {
    const auto& trials = m_json["entries"][m_entry]["trials"];
    const auto saved = trials.find(mask.spelling(m_layout));
    if (saved == trials.end())
        return std::nullopt;
    try {
        const int examples = saved->at("examples");
        Evaluation evaluation{mask, examples, examples};
        evaluation.estimates = estimatesOf(saved->at("estimates"), m_metrics);
        for (const auto& slice : saved->at("slices"))
            evaluation.slices.push_back(
                {slice.at("name"), slice.at("examples"), estimatesOf(slice.at("estimates"), m_metrics)});
        if (evaluation.estimates.empty())
            refuse(m_path);
        return evaluation;
    } catch (const OrderedJson::exception&) {
        refuse(m_path);
    }
}

void TrialFile::add(const Evaluation& evaluation) {
    auto slices = OrderedJson::array();
    for (const auto& slice : evaluation.slices)
        slices.push_back(
            {{"name", slice.name}, {"examples", slice.examples}, {"estimates", estimatesJson(slice.estimates)}});
    // Other programs may have added to the file since it was read.
    const auto withTrial = [&](const std::string& text) {
        adopt(text);
        m_json["entries"][m_entry]["trials"][evaluation.mask.spelling(m_layout)] = {
            {"examples", evaluation.done}, {"estimates", estimatesJson(evaluation.estimates)}, {"slices", slices}};
        return m_json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace) + '\n';
    };
    m_isWritten = m_isWritten && m_console.writeOutput("The run cannot be resumed from here on. ",
                                                       [&] { updateText(m_path, withTrial); });
}

} // namespace headscope::cli
