#include "app/cli/commands.h"

namespace headscope::cli {

// Each is defined in the file of its name.
Command tokenizeCommand();
Command evalCommand();
Command scoreCommand();
Command headsCommand();
Command allButOneCommand();
Command compareCommand();
Command rolesCommand();
Command sentencesCommand();
Command contrastsCommand();
Command attentionCommand();
Command pruneCommand();
Command gatesCommand();
Command trainCommand();
Command dynamicsCommand();
Command exportCommand();
Command benchCommand();
Command selfTestCommand();

std::vector<Command> allCommands() {
    return {
        tokenizeCommand(), evalCommand(),     scoreCommand(),     headsCommand(),     allButOneCommand(),
        compareCommand(),  rolesCommand(),    sentencesCommand(), contrastsCommand(), attentionCommand(),
        pruneCommand(),    gatesCommand(),    trainCommand(),     dynamicsCommand(),  exportCommand(),
        benchCommand(),    selfTestCommand(),
    };
}

} // namespace headscope::cli
