#include "engine/analyses/contrasts/contrasttokens.h"

#include "engine/core/errors.h"
#include "engine/task/workspace.h"

namespace headscope {

std::vector<ContrastTokens> contrastTokensOf(const WorkspaceHandle& workspace) {
    const auto& info = workspace->info();
    if (!info.hasContrasts())
        throw InputError(info.request.data.path.string(), " holds no prompt contrasts. They take a language model and ",
                         "a table with the columns 'prompt', 'right' and 'wrong' (--right-column, --wrong-column).");
    const auto shown = [&tokenizer = workspace->encoder().tokenizer()](TokenIds ids, std::size_t most = SIZE_MAX) {
        ids.resize(std::min(ids.size(), most));
        return tokenizer.shownPieces(ids, Side::Source);
    };
    std::vector<ContrastTokens> all(info.examples.size());
    for (const auto& example : workspace->corpus()) {
        const std::size_t length = info.task->predictsNextToken ? example.positions.front() + 1 : example.source.size();
        all[example.index] = {shown(example.source.ids, length), shown(example.target),
                              shown(example.others.front().target), shown(example.source.corruptedIds, length)};
    }
    return all;
}

} // namespace headscope
