#pragma once

#include "app/cli/arguments.h"

#include <algorithm>
#include <functional>

namespace CLI {
class App;
}

namespace headscope::cli {

/// Declares options on one command. It keeps CLI11, which is slow to compile, in one source file.
class Options {
public:
    struct Range {
        int lowest = 0;
        int highest = 1'000'000'000;
    };
    using Texts = std::vector<std::string>;

    Options(CLI::App& command, Arguments& arguments) : m_command(command), m_arguments(arguments) {}

    Arguments& arguments() const { return m_arguments; }

    // Single options. What they store into must outlive the parsing.
    void flag(const std::string& name, bool& target, const std::string& help);
    void value(const std::string& name, const std::function<void(const std::string&)>& store, const std::string& help,
               const std::string& typeName = "TEXT");
    /// Repeatable.
    void values(const std::string& name, const std::function<void(const Texts&)>& store, const std::string& help,
                const std::string& typeName);
    /// Stores the index of the choice.
    void choice(const std::string& name, const Texts& choices, const std::function<void(std::size_t)>& store,
                const std::string& help);
    void require(const std::string& name);
    void text(const std::string& name, std::string& target, const std::string& help);
    void text(const std::string& name, std::optional<std::string>& target, const std::string& help);
    void path(const std::string& name, std::filesystem::path& target, const std::string& help);
    void number(const std::string& name, int& target, const std::string& help, Range range);
    void decimal(const std::string& name, const std::function<void(double)>& store, const std::string& help);
    /// From 0 to 1, spelt as "40%" or "0.4".
    void share(const std::string& name, double& target, const std::string& help);
    void kinds(std::set<AttentionKind>& target, const std::string& help);
    /// Spelt as for --off.
    void lock(std::string& target);

    // Groups, stored in the arguments.
    void model(bool isRequired = true);
    /// All that model() has but the model itself.
    void reading();
    void off();
    void startToken();
    /// The device, the threads and the seed.
    void machine();
    /// The model, the heads that are off, their ablation, and the device.
    void inference(bool isModelRequired = true);
    /// --text and --pair.
    void input();
    void data(bool isRequired = true);
    void evalData();
    void references(const std::string& name, DataOptions& data, const std::string& help);
    void encoding();
    void bleuTokenizer();
    void decoding();
    void metrics(const std::string& name, const std::string& help);
    void heads(const std::string& help);
    void sliceBy();
    void resume();
    void study();
    void sample(const std::string& help);
    void csv(const std::string& help = "Also write the figures as CSV");

private:
    CLI::App& m_command;
    Arguments& m_arguments;
};

/// Throws InputError, naming `option`.
Metric metricNamed(const std::string& spelling, std::string_view option);
/// Of "enc", "dec" or "cross". Throws InputError, naming `option`.
AttentionKind kindNamed(const std::string& spelling, std::string_view option);
/// Throws InputError, naming `option`.
double decimalSpelt(const std::string& text, std::string_view option);
/// From 0 to 1, of "40%" or "0.4". Throws InputError, naming `option`.
double shareSpelt(std::string_view text, std::string_view option);
template <typename Values, typename Name>
Options::Texts choiceNames(const Values& values, Name name) {
    Options::Texts names(values.size());
    std::ranges::transform(values, names.begin(), name);
    return names;
}

} // namespace headscope::cli
