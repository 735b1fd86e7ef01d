// `muster scale`.
#include <optional>
#include <string>

#include <fmt/core.h>

#include "base/text.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "operator/dashboard_types.h"
#include "operator/url.h"

namespace muster::cli {
namespace {

struct ScaleArguments {
  std::string app = "default";
  std::string deployment;
  std::optional<int> replicas;
};

void Scale(const Client& client, const ScaleArguments& arguments) {
  const std::string route =
      fmt::format("/applications/{}/deployments/{}/scale", service::EncodeForUrl(arguments.app),
                  service::EncodeForUrl(arguments.deployment));
  const auto reply = api::Decode<api::Acknowledgement>(client.Change(
      "POST", MusterRoute(route), api::Encode(api::ScaleRequest{*arguments.replicas})));
  Print(fmt::format("Accepted {} of {} as revision {}. `muster status` shows the progress.\n",
                    Count(*arguments.replicas, "replica"), OneLine(arguments.deployment),
                    reply.revision));
}

}  // namespace

void AddScaleCommand(Command& root) {
  Command& scale = root.AddCommand("scale", "Change how many replicas a deployment has");
  auto& arguments = scale.Own<ScaleArguments>();
  scale.Add({.names = "DEPLOYMENT",
             .into = &arguments.deployment,
             .help = "Its name",
             .value = Value::kDeployment,
             .required = true});
  scale.Add({.names = "REPLICAS",
             .into = &arguments.replicas,
             .help = "Its new num_replicas",
             .value = Value::kCount,
             .required = true});
  scale.Add({"--app", &arguments.app, "Its application [default]", Value::kApp});
  scale.notes = "It edits the deployed config, and not your file. No code is read again.";
  scale.examples = {"muster scale Model 4 --app chat"};
  scale.CallsMuster([&](const Client& client) { Scale(client, arguments); });
}

}  // namespace muster::cli
