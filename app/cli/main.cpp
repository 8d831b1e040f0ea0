#include "app/cli/commandline.h"
#include "app/cli/engine.h"
#include "engine/core/errors.h"

#include <iostream>

namespace {

constexpr int otherFailure = 1;
constexpr int badInput = 2;
constexpr int interrupted = 130;

int fail(const std::exception& error, int status) {
    std::cerr << "error: " << error.what() << '\n';
    return status;
}

} // namespace

int main(int argc, char** argv) {
    using namespace headscope;
    try {
        cli::Arguments arguments;
        if (const auto command = cli::parseCommandLine(argc, argv, arguments)) {
            const auto report = command(arguments);
            const auto replaceBadUtf8 = cli::Json::error_handler_t::replace;
            std::cout << (arguments.json ? report.json.dump(-1, ' ', false, replaceBadUtf8) + '\n' : report.text);
        }
        if (!std::cout.flush())
            throw std::runtime_error("Cannot write to standard output.");
        return 0;
    } catch (const Cancelled&) {
        std::cerr << "Interrupted.\n";
        return interrupted;
    } catch (const InputError& error) {
        return fail(error, badInput);
    } catch (const std::exception& error) {
        return fail(error, otherFailure);
    }
}
