// `muster delete` and `muster shutdown`, which return when all is gone.
#include "base/files.h"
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
    throw CodedError(
        ExitCode::kTimeout,
        "Muster is still stopping. Ctrl-C in the terminal of `muster run` ends it at once");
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
    return CodedError(
        ExitCode::kUnreachable,
        fmt::format("{}.\n`muster shutdown --state-dir DIR` ends what a crash has left",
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

void Delete(const Client& client, const std::string& app) {
  if (app.empty()) throw NotFound("there is no application ''");
  client.Change("DELETE", MusterRoute("/applications/" + service::EncodeForUrl(app)));
  AwaitDeletion(client, app);
  Print(fmt::format("Deleted {}.\n", OneLine(app)));
}

void AddDelete(Command& root) {
  Command& command = root.AddCommand("delete", "Delete an application, and wait until it is gone");
  auto& app = command.Own<std::string>();
  command.Add(
      {.names = "APP", .into = &app, .help = "Its name", .value = Value::kApp, .required = true});
  command.examples = {"muster delete chat"};
  command.CallsMuster([&](const Client& client) { Delete(client, app); });
}

void AddShutdown(Command& root) {
  Command& shutdown = root.AddCommand("shutdown", "Stop everything, and wait until it is gone");
  const std::string& address = shutdown.AddAddress();
  auto& state_dir = shutdown.Own<std::optional<std::string>>();
  shutdown.Add({"--state-dir", &state_dir, "Find it by its state folder, even after a crash",
                Value::kFolder});
  shutdown.Add({"-y,--yes", &shutdown.Own<bool>(), "Has no effect: there is no prompt"});
  shutdown.examples = {"muster shutdown", "muster shutdown --state-dir ./state"};
  shutdown.Does([&] {
    Print(state_dir ? Outcome(ShutDownByFolder(*state_dir)) : ShutDownByAddress(address));
  });
}

}  // namespace

void AddEndingCommands(Command& root) {
  AddDelete(root);
  AddShutdown(root);
}

}  // namespace muster::cli
