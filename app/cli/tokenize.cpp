#include "app/cli/commands.h"
#include "app/cli/engine.h"

#include <fmt/core.h>

namespace headscope::cli {

Report runTokenize(const Arguments& arguments) {
    const auto [ids, tokens] =
        Engine(arguments).run<Tokenization>(&Session::tokenize, TokenizeRequest{arguments.open.model, arguments.text,
                                                                                arguments.pair, arguments.open.prefix});
    Report report{{{"ids", ids}, {"tokens", tokens}}};
    for (std::size_t index = 0; index < ids.size(); ++index)
        report.text += fmt::format("{:>7}  {}\n", ids[index], tokens[index]);
    return report;
}

} // namespace headscope::cli
