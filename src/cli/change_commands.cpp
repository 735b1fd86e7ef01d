// The commands that change a service's applications, and wait for the result.
#include "base/files.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/waiting.h"
#include "operator/patience.h"
#include "operator/teardown.h"
#include "operator/url.h"
#include "operator/user_files.h"

namespace muster::cli {
namespace {

std::string Outcome(bool was_running) {
  return was_running ? "Muster has stopped.\n" : "Muster is not running.\n";
}

// Returns what to tell the user.
std::string ShutDownByApi(const Client& client) {
  // On Kubernetes the service stays, and the reply says so.
  const std::string note = client.Change("DELETE", "/api/serve/applications/");
  if (!note.empty()) return Indented(note, "");
  // The reply comes within 30 s, which a long grace time may outlast.
  const auto gone = [&] {
    try {
      client.CheckHealth();
    } catch (const NotRunning&) {
      return true;
    } catch (const Unavailable&) {
      // It is on its way out.
    }
    return false;
  };
  if (!service::PollUntil(gone, FromSeconds(kDefaultWaitSeconds))) {
    throw Error("Muster is still stopping. Ctrl-C in the terminal of `muster run` ends it at once");
  }
  return Outcome(true);
}

// Returns whether anything was running.
bool ShutDownByFolder(const fs::path& state_dir) {
  service::StoppedWithoutOperator stopped;
  try {
    stopped = service::StopWithoutOperator(state_dir);
  } catch (const service::FolderInUse& in_use) {
    if (!in_use.control_port()) throw Error("`muster run` is still starting; try again");
    ShutDownByApi(Client(fmt::format("127.0.0.1:{}", *in_use.control_port())));
    return true;
  }
  if (!stopped.state_usable) {
    PrintNotice(
        Severity::kWarning,
        fmt::format("the state in {} is not usable, and was left as it is", state_dir.string()));
  }
  return stopped.was_running;
}

// Returns what to tell the user.
std::string ShutDownByAddress(const std::string& address) {
  const Client client(address);
  const auto advice = [](const Error& error) {
    return Error(fmt::format("{}.\n`muster shutdown --state-dir DIR` ends what a crash has left",
                             error.what()));
  };
  try {
    client.CheckHealth(kShortestCall);
  } catch (const NotRunning& error) {
    if (!address.empty()) throw advice(error);
    return Outcome(ShutDownByFolder(service::DefaultStateDir()));
  } catch (const Unavailable& error) {
    if (!address.empty() || !ShutDownByFolder(service::DefaultStateDir())) throw advice(error);
    return Outcome(true);
  }
  return ShutDownByApi(client);
}

api::Acknowledgement Submit(const Client& client, std::string_view route, std::string body) {
  auto reply =
      api::Decode<api::Acknowledgement>(client.Change("POST", MusterRoute(route), std::move(body)));
  for (const std::string& warning : reply.warnings) PrintNotice(Severity::kWarning, warning);
  return reply;
}

void Conclude(const Client& client, std::string_view what, const Release& release,
              const WaitArguments& arguments) {
  const bool wait = arguments.wait || arguments.timeout_s;
  Print(fmt::format("Accepted {} as revision {}.{}\n", what, release.revision,
                    wait ? "" : " `muster status` shows the progress."));
  if (wait) AwaitRelease(client, release, arguments.timeout_s.value_or(kDefaultWaitSeconds));
}

}  // namespace

void Deploy(const Client& client, const DeployArguments& arguments) {
  TargetArguments target = arguments.target;
  if (!target.name && !arguments.only.empty() && !NamesFile(target.target)) {
    target.name = arguments.only.front();
  }
  const ConfigText text = ReadTarget(target);
  // The reply repeats the warnings, and adds the service's own.
  const spec::ServeConfig config = LoadConfig(text, Warnings::kDrop).value;
  const api::DeployRequest request{.config = text.text,
                                   .source = text.source,
                                   .folder = fs::current_path(),
                                   .restart = arguments.restart,
                                   .ray_alias = target.ray_alias,
                                   .only = arguments.only};
  Release release{.revision = Submit(client, "/deploy", api::Encode(request)).revision};
  for (const spec::AppConfig& app : config.applications) release.apps.insert(app.name);
  if (!arguments.only.empty()) release.apps = {arguments.only.begin(), arguments.only.end()};
  Conclude(client, Count(release.apps.size(), "application"), release, arguments.wait);
}

void RollBack(const Client& client, const RollbackArguments& arguments) {
  const api::RollbackRequest request{.revision = arguments.revision};
  Release release{.revision = Submit(client, "/rollback", api::Encode(request)).revision};
  api::Revision restored;
  for (const api::Revision& revision : client.History().revisions) {
    if (revision.revision <= release.revision) restored = revision;
  }
  release.apps = {restored.applications.begin(), restored.applications.end()};
  const bool changed = restored.revision == release.revision;
  Conclude(client, changed ? "the " + OneLine(restored.cause) : "the config in force again",
           release, arguments.wait);
}

void Delete(const Client& client, const std::string& app) {
  if (app.empty()) throw Error("there is no application ''");
  client.Change("DELETE", MusterRoute("/applications/" + service::EncodeForUrl(app)));
  AwaitDeletion(client, app);
  Print(fmt::format("Deleted {}.\n", OneLine(app)));
}

void Shutdown(const std::string& address, const std::optional<std::string>& state_dir) {
  Print(state_dir ? Outcome(ShutDownByFolder(*state_dir)) : ShutDownByAddress(address));
}

}  // namespace muster::cli
