#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "tests/properties/parsers.h"

#include <csignal>
#include <iostream>
#include <unistd.h>

// The sanitisers abort, so that the handler below can name the seed. No small file may ask for a gigabyte.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __asan_default_options() {
    return "abort_on_error=1:max_allocation_size_mb=1000:hard_rss_limit_mb=3000";
}
extern "C" const char* __ubsan_default_options() {
    return "abort_on_error=1:print_stacktrace=1";
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace headscope::test {
namespace {

constexpr unsigned secondsUntilHang = 60;

/// Made ready before each case, since a signal handler cannot format it.
std::array<char, 4096> lastWords;
std::size_t lastWordsSize = 0;

void reportCaseAndExit(int) {
    [[maybe_unused]] const auto written = ::write(STDERR_FILENO, lastWords.data(), lastWordsSize);
    ::_exit(1);
}

[[noreturn]] void fail(std::string_view cause) {
    std::cerr << cause << '\n';
    std::abort();
}

/// The message with which the sample was refused, if it was. Any other failure ends the program, and leaves the files
/// in the folder.
std::optional<std::string> refusalOf(const Sample& sample, const fs::path& folder, Mutator& random,
                                     const std::string& description) {
    fs::remove_all(folder);
    fs::create_directory(folder);
    for (const auto& [name, contents] : sample.files)
        File(folder / name, File::Mode::Create).write(contents);
    lastWordsSize = concat("FAILED or hung on ", sample.name, ", now in ", folder.string(), ". ", description, '\n')
                        .copy(lastWords.data(), lastWords.size());
    ::alarm(secondsUntilHang);
    try {
        sample.use(folder, random);
        return std::nullopt;
    } catch (const InputError& error) {
        return error.what();
    } catch (const std::exception& error) {
        fail(error.what());
    }
}

int run(const std::string& parser, std::uint64_t firstSeed, std::uint64_t seeds) {
    const auto samples = parsers().at(parser).samples();
    const auto folder = temporaryNameBeside(fs::temp_directory_path() / "headscope-properties");
    for (const auto& sample : samples) {
        Mutator random(0);
        if (const auto refusal = refusalOf(sample, folder, random, "It was not mutated."))
            fail(*refusal);
    }

    std::uint64_t accepted = 0;
    for (auto seed = firstSeed; seed < firstSeed + seeds; ++seed) {
        Mutator random(seed);
        auto sample = random.pick(samples);
        do {
            auto file = std::next(sample.files.begin(), static_cast<std::ptrdiff_t>(random.below(sample.files.size())));
            if (sample.files.size() > 1 && random.oneIn(10))
                sample.files.erase(file);
            else
                random.mutate(file->first, file->second);
        } while (random.oneIn(3));
        accepted += !refusalOf(sample, folder, random, concat("To repeat: headscope-properties ", parser, " 1 ", seed));
    }
    fs::remove_all(folder);
    lastWordsSize = 0;
    std::cout << parser << ": " << samples.size() << " samples, " << seeds << " seeds, " << accepted << " accepted, "
              << seeds - accepted << " refused\n";
    // With only one outcome, the mutations would be too mild or too wild to test anything.
    return seeds >= 100 && (accepted == 0 || accepted == seeds) ? 1 : 0;
}

} // namespace
} // namespace headscope::test

int main(int argc, char** argv) {
    using namespace headscope;
    const auto parser = test::parsers().find(argc > 1 ? argv[1] : "");
    const auto seeds = argc > 2 ? parseInteger(argv[2]) : 0;
    const auto firstSeed = argc > 3 ? parseInteger(argv[3]) : 0;
    if (parser == test::parsers().end() || seeds < 0 || firstSeed < 0) {
        for (const auto& [name, unused] : test::parsers())
            std::cerr << "Usage: headscope-properties " << name << " [SEEDS [FIRST_SEED]]\n";
        return 2;
    }
    for (const int signal : {SIGABRT, SIGALRM})
        std::signal(signal, test::reportCaseAndExit);
    return test::run(parser->first, *firstSeed, seeds == 0 ? parser->second.seeds : *seeds);
}
