#include "app/cli/commandline.h"
#include "app/cli/launch.h"
#include "app/cli/terminal.h"
#include "engine/core/cancellation.h"
#include "engine/core/errors.h"
#include "engine/model/runtime/runtime.h"

#include <csignal>
#include <iostream>
#include <thread>

namespace {

using namespace headscope;
using namespace std::chrono_literals;

constexpr int otherFailure = 1;
constexpr int badInput = 2;
constexpr int interrupted = 130;

int fail(const std::string& message, int status, const Ranks& ranks) {
    // Time for the first rank to save the run, or to report the same error and end the job.
    if (!ranks.isFirst())
        std::this_thread::sleep_for(status == interrupted ? 60s : 2s);
    std::cerr << message << (ranks.isFirst() ? "" : concat(" (Rank ", ranks.index(), ".)")) << '\n';
    cli::abortLaunch(status);
    return status;
}

} // namespace

int main(int argc, char** argv) {
    // A limit on the size of files is then an error to report, and does not end the program.
    std::signal(SIGXFSZ, SIG_IGN);
    auto ranks = std::make_shared<Ranks>();
    try {
        prepareProcess(argv);
        ranks = cli::joinLaunch();
        cli::Terminal terminal(!ranks->isFirst());
        int status = 0;
        if (const auto command =
                cli::parseCommandLine({argv + 1, argv + argc}, {.console = &terminal, .ranks = ranks})) {
            const auto report = command->answer();
            status = report.wasInterrupted ? interrupted : report.hasFailed ? otherFailure : 0;
            if (report.wasInterrupted)
                cli::printRaw("Interrupted.\n");
            const auto replaceBadUtf8 = cli::Json::error_handler_t::replace;
            if (ranks->isFirst())
                std::cout << (command->arguments.json ? report.json.dump(-1, ' ', false, replaceBadUtf8) + '\n'
                                                      : report.text);
        }
        if (!std::cout.flush() && status != interrupted)
            throw std::runtime_error("Cannot write to standard output.");
        cli::leaveLaunch();
        return status;
    } catch (const Cancelled&) {
        return fail("Interrupted.", interrupted, *ranks);
    } catch (const InputError& error) {
        return fail(concat("error: ", error.what()), badInput, *ranks);
    } catch (const std::exception& error) {
        return fail(concat("error: ", error.what()), otherFailure, *ranks);
    }
}
