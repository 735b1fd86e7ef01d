// `muster completion`. Its scripts know no option: at each Tab they ask `muster complete-line`,
// which prints "words", "files" or "folders", and after "words" one candidate a line.
#include <map>
#include <set>

#include "cli/client.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/terminal.h"

namespace muster::cli {
namespace {

// Someone waits with a finger on Tab.
constexpr Duration kCompletionTimeout = std::chrono::seconds(2);

// Bash splits words at colons, as in an address, so the line is split again at spaces.
constexpr const char* kBashScript = R"sh(_muster() {
  local words lines line
  read -a words <<< "${COMP_LINE:0:COMP_POINT}"
  [[ ${COMP_LINE:COMP_POINT-1:1} == " " ]] && words+=("")
  mapfile -t lines < <("${words[0]}" complete-line "${words[@]:1}" 2> /dev/null)
  COMPREPLY=()
  case ${lines[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    words) for line in "${lines[@]:1}"; do printf -v line %q "$line"; COMPREPLY+=("$line"); done ;;
  esac
}
complete -F _muster muster
)sh";

constexpr const char* kZshScript = R"sh(#compdef muster
_muster() {
  local -a lines
  lines=("${(@f)$("${words[1]}" complete-line "${(@Q)words[2,CURRENT]}" 2> /dev/null)}")
  compset -P '--[^=]##='
  case $lines[1] in
    files) _files ;;
    folders) _files -/ ;;
    words) compadd -- "${(@)lines[2,-1]}" ;;
  esac
}
if [[ $funcstack[1] == _muster ]]; then _muster "$@"; else compdef _muster muster; fi
)sh";

constexpr const char* kFishScript = R"sh(function __muster_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l program $words[1]
  set -e words[1]
  set -l lines ($program complete-line $words "$current" 2> /dev/null)
  switch "$lines[1]"
    case files
      __fish_complete_path "$current"
    case folders
      __fish_complete_directories "$current"
    case words
      set -e lines[1]
      set -l option (string match -r -- '^--[^=]+=' "$current")
      string join -- \n "$option"$lines
  end
end
complete -c muster -f -a '(__muster_complete)'
)sh";

const std::map<std::string, const char*>& ScriptsByShell() {
  static const std::map<std::string, const char*> kScripts{
      {"bash", kBashScript}, {"fish", kFishScript}, {"zsh", kZshScript}};
  return kScripts;
}

std::set<std::string> ValuesOf(Value value, const std::string& address) {
  const auto takes = [&](Value kind) { return value == kind || value == Value::kAnyName; };
  std::set<std::string> names;
  if (value == Value::kShell) {
    for (const auto& [shell, script] : ScriptsByShell()) names.insert(shell);
  }
  if (takes(Value::kNode)) {
    const std::string body = Client(address).Get(MusterRoute("/nodes"), kCompletionTimeout);
    for (const api::Node& node : api::Decode<api::Nodes>(body).nodes) names.insert(node.name);
  }
  if (takes(Value::kApp) || takes(Value::kDeployment)) {
    const api::Status status = Client(address).Status(kCompletionTimeout);
    for (const auto& [app_name, app] : status.applications) {
      for (const auto& [name, deployment] : app.deployments) {
        if (takes(Value::kDeployment)) names.insert(name);
      }
      if (takes(Value::kApp)) names.insert(app_name);
    }
  }
  return names;
}

std::string CompletionOf(std::vector<std::string> line) {
  // In --option=value, it is the value that is being typed.
  if (const auto equals = line.back().find('=');
      line.back().starts_with("--") && equals != std::string::npos) {
    line.push_back(line.back().substr(equals + 1));
    line[line.size() - 2].resize(equals);
  }
  Expected expected = WhatComesNext(AllCommands(), line);
  if (expected.value == Value::kFile || expected.value == Value::kTarget) return "files\n";
  if (expected.value == Value::kFolder || expected.value == Value::kExistingFolder) {
    return "folders\n";
  }
  if (expected.value) {
    const auto values =
        ValuesOf(*expected.value, expected.address.value_or(AddressFromEnvironment()));
    expected.words.assign(values.begin(), values.end());
  }
  std::string answer = "words\n";
  for (const std::string& word : expected.words) {
    if (word.starts_with(line.back()) && OneLine(word) == word) answer += word + '\n';
  }
  return answer;
}

}  // namespace

void CompleteLine(const std::vector<std::string>& words) {
  if (!words.empty()) Print(CompletionOf(words));
}

void AddCompletionCommand(Command& root) {
  Command& completion = root.AddCommand("completion", "Print a script that makes Tab work");
  auto& shell = completion.Own<std::string>();
  completion.Add({.names = "SHELL",
                  .into = &shell,
                  .help = "bash, zsh or fish",
                  .value = Value::kShell,
                  .required = true});
  completion.examples = {"source <(muster completion bash)    # in ~/.bashrc",
                         "source <(muster completion zsh)     # in ~/.zshrc, after compinit",
                         "muster completion fish > ~/.config/fish/completions/muster.fish"};
  completion.Does([&] {
    const auto script = ScriptsByShell().find(shell);
    if (script == ScriptsByShell().end()) {
      throw CodedError(ExitCode::kUsage, fmt::format("'{}' is not bash, zsh or fish", shell));
    }
    Print(script->second);
  });
}

}  // namespace muster::cli
