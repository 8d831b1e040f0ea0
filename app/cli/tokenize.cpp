#include "app/cli/commands.h"
#include "app/cli/engine.h"
#include "engine/core/strings.h"

#include <fmt/core.h>

namespace headscope::cli {

Report runTokenize(const Arguments& arguments) {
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

} // namespace headscope::cli
