#include "app/cli/commands.h"
#include "app/cli/engine.h"
#include "engine/core/strings.h"

#include <fmt/core.h>

namespace headscope::cli {
namespace {

Report run(const Arguments& arguments) {
    const auto& open = arguments.open;
    const auto [ids, tokens, notes] = Engine(arguments).run<Tokenization>(
        &Session::tokenize,
        TokenizeRequest{open.model, arguments.text, arguments.pair, open.prefix, open.modelOptions, open.maxLength});
    for (const auto& note : notes)
        printNote(note);
    Report report{{{"ids", ids}, {"tokens", tokens}}};
    // Gemma has tokens that are line feeds.
    for (std::size_t index = 0; index < ids.size(); ++index)
        report.text += fmt::format("{:>7}  {}\n", ids[index], replaceAll(tokens[index], "\n", "\\n"));
    return report;
}

Action declare(Options& options) {
    options.model();
    options.input();
    return run;
}

} // namespace

Command tokenizeCommand() {
    return {"tokenize", "Show the tokens and ids of a text", "--model google-t5/t5-small --text \"Good morning.\"",
            declare};
}

} // namespace headscope::cli
