// The commands that change a service's applications, and wait for the result.
#include <unistd.h>

#include <functional>
#include <set>

#include "base/files.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "operator/patience.h"
#include "operator/teardown.h"
#include "operator/url.h"
#include "operator/user_files.h"

namespace muster::cli {
namespace {

constexpr double kDefaultWaitSeconds = 600;
constexpr Duration kShortestCall = std::chrono::seconds(5);

// Shows `done` each status until it is content, through restarts of Muster's processes. At the
// timeout it throws, with the last that was heard.
void AwaitStatus(const Client& client, double timeout_s,
                 const std::function<bool(const api::Status&)>& done) {
  const Duration timeout = FromSeconds(timeout_s);
  api::Status last;
  std::string obstacle;
  const auto ask = [&] {
    try {
      last = client.Status(std::clamp(timeout, kShortestCall, Client::kGetTimeout));
      obstacle.clear();
    } catch (const Unavailable& error) {
      obstacle = error.what();
      return false;
    }
    return done(last);
  };
  if (service::PollUntil(ask, timeout)) return;
  std::erase_if(last.applications, [](const auto& app) { return app.second.status == "RUNNING"; });
  throw Error(fmt::format("timed out after {} s; Muster goes on trying. Still waiting for:\n{}{}",
                          timeout_s, Progress({}, {}).Update(last).progress, obstacle));
}

// Throws Error if it has failed.
bool IsDeployed(const api::Status& status, const std::set<std::string>& names) {
  bool deployed = true;
  for (const std::string& name : names) {
    const auto found = status.applications.find(name);
    if (found == status.applications.end() || found->second.status == "DELETING") {
      throw Error(fmt::format("application '{}' was deleted while it was being deployed", name));
    }
    if (found->second.status == "DEPLOY_FAILED") {
      throw Error(fmt::format("application '{}' failed to deploy", name));
    }
    deployed = deployed && found->second.status == "RUNNING";
  }
  return deployed && std::ranges::none_of(status.applications, [](const auto& app) {
           return app.second.status == "DELETING";
         });
}

void AwaitDeployment(const Client& client, const spec::ServeConfig& config, double timeout_s) {
  std::set<std::string> names;
  for (const spec::AppConfig& app : config.applications) names.insert(app.name);
  Progress progress(Style::For(STDOUT_FILENO), Style::For(STDERR_FILENO));
  AwaitStatus(client, timeout_s, [&](api::Status status) {
    std::erase_if(status.applications, [&](const auto& app) {
      return !names.contains(app.first) && app.second.status != "DELETING";
    });
    const Progress::News news = progress.Update(status);
    Print(news.progress);
    PrintAside(news.failures);
    return IsDeployed(status, names);
  });
}

void ShutDownByApi(const Client& client) {
  client.Change("DELETE", "/api/serve/applications/");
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

// Returns whether anything was running.
bool ShutDownByAddress(const std::string& address) {
  const Client client(address);
  const auto advice = [](const Error& error) {
    return Error(fmt::format("{}.\n`muster shutdown --state-dir DIR` ends what a crash has left",
                             error.what()));
  };
  try {
    client.CheckHealth(kShortestCall);
  } catch (const NotRunning& error) {
    if (!address.empty()) throw advice(error);
    return ShutDownByFolder(service::DefaultStateDir());
  } catch (const Unavailable& error) {
    if (!address.empty() || !ShutDownByFolder(service::DefaultStateDir())) throw advice(error);
    return true;
  }
  ShutDownByApi(client);
  return true;
}

}  // namespace

void Deploy(const Client& client, const DeployArguments& arguments) {
  const ConfigText text = ReadTarget(arguments.target);
  // The reply repeats the warnings, and adds the service's own.
  const spec::ServeConfig config = LoadConfig(text, Warnings::kDrop).value;
  const api::DeployRequest request{.config = text.text,
                                   .source = text.source,
                                   .folder = fs::current_path(),
                                   .restart = arguments.restart};
  const auto reply = api::Decode<api::Acknowledgement>(
      client.Change("POST", MusterRoute("/deploy"), api::Encode(request)));
  for (const std::string& warning : reply.warnings) PrintNotice(Severity::kWarning, warning);
  const bool wait = arguments.wait || arguments.timeout_s;
  Print(fmt::format("Accepted {} as revision {}.{}\n",
                    Count(config.applications.size(), "application"), reply.revision,
                    wait ? "" : " `muster status` shows the progress."));
  if (wait) AwaitDeployment(client, config, arguments.timeout_s.value_or(kDefaultWaitSeconds));
}

void Delete(const Client& client, const std::string& app) {
  if (app.empty()) throw Error("there is no application ''");
  client.Change("DELETE", MusterRoute("/applications/" + service::EncodeForUrl(app)));
  AwaitStatus(client, kDefaultWaitSeconds, [&](const api::Status& status) {
    const auto found = status.applications.find(app);
    return found == status.applications.end() || found->second.status != "DELETING";
  });
  Print(fmt::format("Deleted {}.\n", OneLine(app)));
}

void Shutdown(const std::string& address, const std::optional<std::string>& state_dir) {
  const bool was_running = state_dir ? ShutDownByFolder(*state_dir) : ShutDownByAddress(address);
  Print(was_running ? "Muster has stopped.\n" : "Muster is not running.\n");
}

}  // namespace muster::cli
