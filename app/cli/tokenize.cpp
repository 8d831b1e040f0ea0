#include "app/cli/command.h"

#include <fmt/format.h>

namespace headscope::cli {
namespace {

class TokenizeCommand : public Command {
public:
    void fields(Fields& fields) override {
        arguments.declareModel(fields, true);
        arguments.declareReading(fields);
        fields.text("--text", m_text, "The input").required();
        fields.text("--pair", m_pair, "A classifier's second text");
    }

    Report run() override {
        const auto& open = arguments.open;
        const auto [ids, tokens, notes] = Engine(arguments).call<Tokenization>(
            &Session::tokenize,
            TokenizeRequest{open.model, m_text, m_pair, open.prefix, open.modelOptions, open.maxLength});
        for (const auto& note : notes)
            console().note(note);
        Report report{{{"ids", ids}, {"tokens", tokens}}};
        // Gemma has tokens that are line feeds.
        for (std::size_t index = 0; index < ids.size(); ++index)
            report.text += fmt::format("{:>7}  {}\n", ids[index], replaceAll(tokens[index], "\n", "\\n"));
        return report;
    }

private:
    std::string m_text;
    std::optional<std::string> m_pair;
};

} // namespace

CommandEntry tokenizeCommand() {
    return {{"tokenize", "Show the tokens and ids of a text", "--model google-t5/t5-small --text \"Good morning.\""},
            {std::make_shared<TokenizeCommand>()}};
}

} // namespace headscope::cli
