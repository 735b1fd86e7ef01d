// All the commands. Each of these functions lies in the file that does the work of its commands.
#pragma once

#include <filesystem>

#include "cli/command.h"

namespace muster::cli {

void AddRunCommand(Command& root);
void AddDeployCommands(Command& root);
void AddPlanCommand(Command& root);
void AddScaleCommand(Command& root);
void AddBuildCommand(Command& root);
void AddCheckCommands(Command& root);
void AddShowCommands(Command& root);
void AddDashboardCommand(Command& root);
void AddExplainCommands(Command& root);
void AddEventsCommand(Command& root);
void AddLogsCommand(Command& root);
void AddEndingCommands(Command& root);
void AddNodeCommands(Command& root);
void AddKubeCommands(Command& root);
void AddSchemaCommands(Command& root);
void AddCompletionCommand(Command& root);
void AddVersionCommand(Command& root);

// `muster` itself, with all of them.
Command AllCommands();

// For the scripts of `muster completion`: prints what the last of `words` may become. They are an
// unfinished line, which no parser would take.
void CompleteLine(const std::vector<std::string>& words);

// For a script that starts its own Muster: prints what the replicas print, until standard input has
// a byte or the script ends. It reads their files, so it also gets what they print as Muster stops.
void RelayLogs(const std::filesystem::path& state_dir, int script_pid);

}  // namespace muster::cli
