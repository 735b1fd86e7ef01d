// `muster explain` and `muster tasks`.
#include <unistd.h>

#include <algorithm>

#include "cli/client.h"
#include "cli/commands.h"
#include "cli/explain_text.h"
#include "cli/json_text.h"
#include "operator/url.h"

namespace muster::cli {
namespace {

ExitCode Explain(const Client& client, const std::string& name, bool as_json) {
  const std::string body = client.Get(MusterRoute("/explain?name=" + service::EncodeForUrl(name)));
  const auto explanation = api::Decode<api::Explanation>(body);
  Print(as_json ? PrettyJson(body) : ExplanationText(explanation, name, Style::For(STDOUT_FILENO)));
  const bool troubled = std::ranges::any_of(explanation.concerns, [](const api::Concern& concern) {
    return concern.severity > Severity::kInfo;
  });
  return troubled ? ExitCode::kUnhealthy : ExitCode::kSuccess;
}

}  // namespace

void AddExplainCommands(Command& root) {
  Command& explain = root.AddCommand("explain", "Say what is stuck or failing, why, and the cure");
  auto& name = explain.Own<std::string>();
  explain.Add({"NAME", &name,
               "An application, deployment, APP/DEPLOYMENT, node, cluster or replica",
               Value::kAnyName});
  const bool& json = explain.AddJsonFlag();
  const std::string& address = explain.AddAddress();
  explain.notes =
      "It exits with 0 if all is settled or under way, and with 7 if anything fails or is stuck.";
  explain.examples = {"muster explain", "muster explain chat/Model",
                      "muster explain gpu-node-3 --json"};
  explain.action = [&] { return Explain(Client(address), name, json); };

  Command& tasks = root.AddCommand("tasks", "Show waiting and running tasks, actors and retries");
  const bool& tasks_json = tasks.AddJsonFlag();
  tasks.examples = {"muster tasks"};
  tasks.CallsMuster([&](const Client& client) {
    const std::string body = client.Get(MusterRoute("/tasks"));
    Print(tasks_json ? PrettyJson(body) : TasksText(api::Decode<api::Tasks>(body)));
  });
}

}  // namespace muster::cli
