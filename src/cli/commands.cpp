#include "cli/commands.h"

namespace muster::cli {

Command AllCommands() {
  Command root{.name = "muster",
               .summary = "Muster serves models.",
               .notes = R"(`muster COMMAND --help` has each command's options, and examples.
Exit codes: 0 success, 1 failure, 2 wrong arguments, 3 Muster cannot be reached,
4 token refused, 5 not found, 6 timed out, 7 not healthy.)",
               .examples = {"muster run model:app", "muster deploy config.yaml --wait"}};
  // In the order of the help.
  AddRunCommand(root);
  AddDeployCommands(root);
  AddPlanCommand(root);
  AddScaleCommand(root);
  AddBuildCommand(root);
  AddCheckCommands(root);
  AddShowCommands(root);
  AddDashboardCommand(root);
  AddExplainCommands(root);
  AddEventsCommand(root);
  AddLogsCommand(root);
  AddEndingCommands(root);
  AddNodeCommands(root);
  AddKubeCommands(root);
  AddSchemaCommands(root);
  AddCompletionCommand(root);
  AddVersionCommand(root);
  return root;
}

}  // namespace muster::cli
