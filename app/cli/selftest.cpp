#include "app/cli/commandline.h"
#include "app/cli/selftestcases.h"
#include "app/cli/terminal.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <fmt/core.h>
#include <unistd.h>

namespace headscope::cli {
namespace {

namespace fs = std::filesystem;

/// Times, places, and what only describes the device.
const std::set<std::string> incomparableKeys{"headline", "batches", "device",  "folder",    "max_logit_difference",
                                             "model",    "notes",   "seconds", "precision", "tokens_per_second",
                                             "timing",   "speed_up"};

/// Those that were installed beside the program, or else the checkout's.
fs::path defaultFixtures() {
    std::error_code missing;
    auto installed = fs::canonical(
        fs::read_symlink("/proc/self/exe", missing).parent_path() / "../share/headscope/fixtures", missing);
    return missing ? HEADSCOPE_FIXTURES : installed;
}

class ScratchFolder {
public:
    ScratchFolder() : m_path((fs::temp_directory_path() / "headscope-selftest-XXXXXX").string()) {
        if (!mkdtemp(m_path.data()))
            throw InputError("Cannot make a folder in ", fs::temp_directory_path().string(), ". Set TMPDIR.");
    }
    ~ScratchFolder() {
        std::error_code ignored;
        fs::remove_all(m_path, ignored);
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    fs::path path() const { return m_path; }

private:
    std::string m_path;
};

struct Comparison {
    double tolerance = 0;
    double largestDifference = 0;
    /// The first.
    std::string problem;

    void add(const Json& wanted, const Json& found, const std::string& place) {
        bool agrees = wanted == found;
        if (wanted.is_number() && found.is_number()) {
            const double size = std::max(1.0, std::abs(wanted.get<double>()));
            const double difference = std::abs(wanted.get<double>() - found.get<double>()) / size;
            largestDifference = std::max(largestDifference, difference);
            agrees = difference <= tolerance || (std::isnan(wanted.get<double>()) && std::isnan(found.get<double>()));
        } else if (wanted.is_structured() && wanted.type() == found.type() && wanted.size() == found.size()) {
            for (auto other = found.begin(); const auto& [key, value] : wanted.items())
                if (const auto& otherValue = *other++; !incomparableKeys.contains(key))
                    add(value, otherValue, concat(place, '/', key));
            return;
        }
        if (!agrees && problem.empty())
            problem = concat(place, " is ", excerpt(found.dump()), ", and on the CPU ", excerpt(wanted.dump()));
    }
};

Json answerOf(Texts words, const std::string& device, Precision precision, const fs::path& folder) {
    words.insert(words.end(), {"--device=" + device, "--json"});
    for (auto& word : words)
        if (word.starts_with('@'))
            word = folder / word.substr(1);
    // Its notes and warnings are about the tiny models, whose weights are random.
    Terminal quiet(true);
    const auto command = parseCommandLine(words, {.console = &quiet});
    command->arguments.open.precision = precision;
    return command->run().json;
}

class SelfTestCommand : public Command {
public:
    void fields(Fields& fields) override {
        fields.text("--device", arguments.open.device, "auto, cuda or cuda:N");
        fields.path("--fixtures", m_fixtures, "The tiny checkpoints (default: those that come with Headscope)",
                    Field::Kind::Folder);
        fields.choice<std::optional<Precision>, Precision>(
            "--precision", m_precision,
            {{"fp32", Precision::Fp32}, {"bf16", Precision::Bf16}, {"fp16", Precision::Fp16}},
            "Run every job in this one (default: every job in fp32, and a few in the others)");
        fields.text("--only", m_only, "Run the checks whose name contains this");
    }

    Report run() override;

private:
    fs::path m_fixtures;
    std::string m_only;
    std::optional<Precision> m_precision;
};

Report SelfTestCommand::run() {
    if (m_fixtures.empty())
        m_fixtures = defaultFixtures();
    const ScratchFolder onCpu, onDevice;
    auto cases = selfTestCases(m_fixtures, onCpu.path(), m_precision);
    std::erase_if(cases, [&](const SelfTestCase& test) { return test.name.find(m_only) == std::string::npos; });
    if (cases.empty())
        throw InputError("No check has '", excerpt(m_only), "' in its name (--only).");
    const auto info = [&] {
        Engine engine(arguments);
        const OpenRequest request{.model = m_fixtures / "t5", .device = arguments.open.device};
        return infoOf(engine.call<WorkspaceHandle>(&Session::open, request));
    }();
    const auto& device = info.device;
    if (device == "cpu")
        throw InputError("selftest compares a GPU with the CPU, and ", arguments.open.device == "cpu"
                                                                           ? "--device names the CPU."
                                                                           : "none can run. --device cuda says why.");

    Report report{{{"device", device}}};
    int failures = 0;
    for (const auto& test : cases) {
        Comparison comparison{test.tolerance};
        try {
            const auto found = answerOf(test.arguments, device, test.precision, onDevice.path());
            if (test.compared) {
                const Json::json_pointer part(*test.compared);
                comparison.add(answerOf(test.arguments, "cpu", Precision::Fp32, onCpu.path()).at(part), found.at(part),
                               *test.compared);
            }
        } catch (const Cancelled&) {
            throw;
        } catch (const std::exception& error) {
            comparison.problem = error.what();
        }
        const bool hasPassed = comparison.problem.empty();
        failures += hasPassed ? 0 : 1;
        fmt::print(stderr, "{} {}\n", hasPassed ? "ok    " : "FAILED", test.name);
        report.json["checks"].push_back({{"name", test.name},
                                         {"largest_difference", comparison.largestDifference},
                                         {"problem", hasPassed ? Json() : Json(comparison.problem)}});
        report.text += hasPassed ? "" : fmt::format("{}\n  {}\n", test.name, comparison.problem);
    }
    report.json["failures"] = failures;
    report.text +=
        fmt::format("{} of {} checks on {} agree with the CPU.\n", std::ssize(cases) - failures, cases.size(), device);
    report.hasFailed = failures > 0;
    return report;
}

} // namespace

CommandEntry selfTestCommand() {
    return {{"selftest", "Check that every job gives the CPU's answers on a GPU", "--device cuda"},
            {std::make_shared<SelfTestCommand>()}};
}

} // namespace headscope::cli
