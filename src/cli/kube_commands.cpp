#include "cli/kube_commands.h"

#include "cli/config_file.h"
#include "cli/terminal.h"

namespace muster::cli {

void PrintInstallation(const manager::Installation& installation) {
  Print(manager::InstallManifests(installation));
}

void PrintConverted(const std::string& path, const manager::ConvertOptions& options) {
  const std::string text = ReadBounded(path == "-" ? "/dev/stdin" : path);
  Print(ValueOrThrow(manager::Convert(text, path, options)));
}

}  // namespace muster::cli
