#include "app/cli/commandline.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <CLI/CLI.hpp>

namespace headscope::cli {
namespace {

struct Range {
    int lowest = 0;
    int highest = 1'000'000'000;
};

std::string metricNames() {
    std::vector<std::string> names(allMetrics.size());
    std::ranges::transform(allMetrics, names.begin(), metricName);
    return join(names, ", ");
}

Metric metricNamed(const std::string& spelling) {
    const auto name = replaceAll(asciiLower(trimmed(spelling)), "-", "_");
    const auto* metric = std::ranges::find(allMetrics, name == "f1" ? "macro_f1" : name, metricName);
    if (metric == allMetrics.end())
        throw InputError("--metrics: '", excerpt(spelling), "' is not one of ", metricNames(), ".");
    return *metric;
}

/// Declares options on one command. All are declared here, because CLI11 is slow to compile.
class Options {
public:
    Options(CLI::App& command, Arguments& arguments) : m_command(command), m_arguments(arguments) {
        m_command.add_flag("--json", m_arguments.json, "Print one JSON object instead of a table");
    }

    void tokenize() {
        model();
        text();
    }

    void eval() {
        inference();
        data();
        decoding();
        const auto metrics = [&all = m_arguments.metrics](const std::vector<std::string>& names) {
            for (const auto& name : names)
                if (const auto metric = metricNamed(name); std::ranges::count(all, metric) == 0)
                    all.push_back(metric);
        };
        m_command
            .add_option_function<std::vector<std::string>>("--metrics", metrics,
                                                           "Compute only these, of: " + metricNames())
            ->delimiter(',');
        bleuTokenizer();
        path("--outputs", m_arguments.output, "Write one prediction a line, in input order");
    }

    void score() {
        path("--hyp", m_arguments.hypotheses, "Translations, one a line")->required();
        references()->required();
        encoding();
        bleuTokenizer();
    }

    void heads() {
        inference();
        data();
        const auto kind = [&chosen = m_arguments.score.kind](const std::string& name) {
            for (const auto candidate : {ScoreKind::Importance, ScoreKind::Relevance, ScoreKind::Confidence})
                if (name == scoreName(candidate))
                    chosen = candidate;
        };
        m_command.add_option_function<std::string>("--score", kind, "The score to compute")
            ->check(CLI::IsMember({"importance", "lrp", "confidence"}))
            ->required();
        m_command.add_flag("--raw", m_arguments.raw, "Do not normalise within layers");
        number("--positions", m_arguments.score.targetPositions,
               "Target positions that LRP samples on a translator or a language model; 0 for all (default 256)", {0});
        path("--csv", m_arguments.output, "Also write the scores as CSV");
    }

    void attention() {
        inference();
        text();
        decoding();
        m_command.add_option("--heads", m_arguments.shownHeads, "Show only these heads, spelt as for --off");
    }

    void exportCheckpoint() {
        inference();
        m_command.get_option("--off")->required();
        path("--out", m_arguments.output, "A new folder for the checkpoint")->required();
        m_command.add_option("--format", "Original shapes, with the heads' output weights zeroed")
            ->check(CLI::IsMember({"compatible"}));
    }

private:
    void model() {
        m_command.add_option("--model", m_arguments.open.model, "A checkpoint folder or a Hub id")->required();
        m_command.add_option("--prefix", m_arguments.open.prefix, "Put before each source text, exactly as given");
        auto& options = m_arguments.open.modelOptions;
        m_command.add_option("--revision", options.revision, "A branch, tag or commit on the Hub (default: main)");
        m_command.add_option("--tokenizer", options.tokenizer, "A folder or a Hub id, if the model has no tokenizer");
        m_command.add_option("--base", options.base, "An adapter's base model, if it is not where the adapter says");
        m_command.add_option("--source-lang", options.sourceLanguage, "For M2M100 (en) and NLLB (eng_Latn)");
        m_command.add_option("--target-lang", options.targetLanguage, "For M2M100 (de) and NLLB (deu_Latn)");
        number("--max-length", m_arguments.open.maxLength, "Cut inputs to N tokens (default: the model's limit)", {1});
    }

    void inference() {
        model();
        m_command
            .add_option_function<std::vector<std::string>>(
                "--off", [&off = m_arguments.off](const std::vector<std::string>& lists) { off = join(lists, ","); },
                "Heads to switch off, as in enc.0.3,cross.5.*")
            ->type_name("HEADS");
        m_command.add_option("--device", m_arguments.open.device, "auto (default), cpu, cuda or cuda:N");
        number("--threads", m_arguments.threads, "CPU threads (default: all cores)", {1, 1024});
        m_command.add_option("--precision", "Arithmetic precision")->check(CLI::IsMember({"fp32"}));
        m_command.add_option("--seed", m_arguments.open.seed, "Fixes shuffles and samples (default 0)");
    }

    void text() {
        m_command.add_option("--text", m_arguments.text, "The input")->required();
        m_command.add_option_function<std::string>(
            "--pair", [&pair = m_arguments.pair](const std::string& text) { pair = text; },
            "A classifier's second text");
    }

    void data() {
        auto& data = m_arguments.open.data;
        path("--data", data.path, "CSV, TSV, JSON, JSONL, TMX, or plain text with one example a line")->required();
        references();
        m_command.add_option("--text-column", data.textColumn, "By name, or by number from 1");
        m_command.add_option("--pair-column", data.pairColumn, "A pair's second text, by name or number");
        m_command.add_option("--label-column", data.labelColumn, "Labels or reference translations, by name or number");
        const auto labels = [&data](const std::string& list) {
            for (const auto& label : split(list, ','))
                data.labels.push_back(trimmed(label));
        };
        m_command.add_option_function<std::string>("--labels", labels, "The data's label for each model output: a,b,c");
        number("--limit", data.limit, "Use the first N examples", {1});
        const auto header = [&data](const std::string& answer) {
            data.header = answer == "yes" ? HeaderRow::Present : HeaderRow::Absent;
        };
        m_command.add_option_function<std::string>("--header", header, "Whether a table has one (default: detected)")
            ->check(CLI::IsMember({"yes", "no"}));
        encoding();
        m_command.add_flag("--no-labels", data.ignoresAnswers, "Read only the texts, and compare with the dense model");
    }

    void encoding() {
        m_command.add_option("--encoding", m_arguments.open.data.encoding,
                             "Of the data files, as in cp1251 (default: UTF-8)");
    }

    void bleuTokenizer() {
        const auto choose = [&chosen = m_arguments.open.bleuTokenizer](const std::string& name) {
            chosen = *std::ranges::find(bleuTokenizers, name, bleuTokenizerName);
        };
        m_command.add_option_function<std::string>("--tokenize", choose, "sacreBLEU's tokeniser (default 13a)")
            ->check(CLI::IsMember({"13a", "intl", "zh", "char"}));
    }

    void decoding() {
        number("--beam", m_arguments.decoding.beam, "Beam size (default 1: greedy)", {1, 1024});
        number("--max-new-tokens", m_arguments.decoding.maxNewTokens, "Longest translation (default 200)", {1});
    }

    CLI::Option* references() {
        const auto store = [&all = m_arguments.open.data.references](const std::vector<std::string>& paths) {
            all.assign(paths.begin(), paths.end());
        };
        return m_command
            .add_option_function<std::vector<std::string>>("--ref", store, "Reference translations; repeatable")
            ->type_name("PATH");
    }

    CLI::Option* path(const char* name, std::filesystem::path& target, const char* help) {
        return m_command
            .add_option_function<std::string>(
                name, [&target](const std::string& text) { target = text; }, help)
            ->type_name("PATH");
    }

    void number(const char* name, int& target, const char* help, Range range) {
        // CLI11's own parser would read 010 as octal.
        const auto store = [name, &target, range](const std::string& text) {
            target = parseInteger(text).value_or(-1);
            if (target < range.lowest || target > range.highest)
                throw InputError(name, " takes a whole number from ", range.lowest, " to ", range.highest, ", not '",
                                 excerpt(text), "'.");
        };
        m_command.add_option_function<std::string>(name, store, help)->type_name("N");
    }

    CLI::App& m_command;
    Arguments& m_arguments;
};

struct CommandDescription {
    const char* name;
    const char* summary;
    const char* example;
    void (Options::*declare)();
    Command run;
};

const std::array commands{
    CommandDescription{"tokenize", "Show the tokens and ids of a text",
                       "--model google-t5/t5-small --text \"Good morning.\"", &Options::tokenize, runTokenize},
    CommandDescription{"eval", "Measure a model on a test set, with heads off or not",
                       "--model google-t5/t5-small --data test.en --ref test.de \\\n"
                       "    --prefix \"translate English to German: \" --off \"enc.0.3,cross.5.*\"",
                       &Options::eval, runEval},
    CommandDescription{"score", "BLEU and chrF of a file of translations", "--hyp output.de --ref test.de",
                       &Options::score, runScore},
    CommandDescription{"heads", "Score every head",
                       "--score importance --model my-classifier --data dev.tsv --csv heads.csv", &Options::heads,
                       runHeads},
    CommandDescription{"attention", "Show attention weights for one text",
                       "--model my-classifier --text \"A fine film.\" --heads enc.1.0", &Options::attention,
                       runAttention},
    CommandDescription{"export", "Write a checkpoint with heads switched off for good",
                       "--model my-classifier --off \"enc.2.*,enc.5.7\" --out pruned", &Options::exportCheckpoint,
                       runExport},
};

} // namespace

Command parseCommandLine(int argc, char** argv, Arguments& arguments) {
    CLI::App app("See which attention heads of a Transformer matter, and remove the rest.", "headscope-cli");
    app.set_version_flag("--version", "Headscope " HEADSCOPE_VERSION);
    app.require_subcommand(1);
    Command chosen = nullptr;
    for (const auto& description : commands) {
        auto* command = app.add_subcommand(description.name, description.summary);
        command->footer(concat("Example:\n  headscope-cli ", description.name, ' ', description.example));
        command->callback([&chosen, run = description.run] { chosen = run; });
        (Options(*command, arguments).*description.declare)();
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return nullptr;
    } catch (const CLI::ParseError& error) {
        const auto used = app.get_subcommands();
        if (used.empty() && argc > 1)
            throw InputError("'", argv[1], "' is not a command. See headscope-cli --help.");
        throw InputError(error.what(), ". See headscope-cli ", used.empty() ? "" : used.front()->get_name() + ' ',
                         "--help.");
    }
    return chosen;
}

} // namespace headscope::cli
