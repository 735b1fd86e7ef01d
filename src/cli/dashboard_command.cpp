// `muster dashboard`.
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "base/c_strings.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "operator/dashboard_types.h"
#include "operator/url.h"
#include "operator/user_files.h"

namespace muster::cli {
namespace {

// A browser may run for days, so it gets neither our output, our session nor the token.
void OpenInBrowser(const std::string& link) {
  const char* chosen = std::getenv("BROWSER");
  std::vector<std::string> words{chosen != nullptr && *chosen != '\0' ? chosen : "xdg-open", link};
  ::unsetenv(service::kTokenVariable);

  posix_spawn_file_actions_t actions{};
  ::posix_spawn_file_actions_init(&actions);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    ::posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes{};
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int failure = ::posix_spawnp(nullptr, words[0].c_str(), &actions, &attributes,
                                     NullTerminated(words).data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure == 0) return;
  PrintNotice(Severity::kWarning,
              fmt::format("cannot run {}: {}. Open the link yourself, or set BROWSER", words[0],
                          std::strerror(failure)));
}

void ShowDashboard(const Client& client, bool open) {
  const auto ticket = api::Decode<api::Ticket>(client.Change("POST", MusterRoute("/tickets")));
  // A browser never sends a fragment, so no proxy logs the ticket.
  const std::string link =
      fmt::format("{}/#ticket={}", client.Url(), service::EncodeForUrl(ticket.ticket));
  Print(link + "\n");
  PrintAside(fmt::format("This link signs one browser in, within {} s.\n", ticket.expires_in_s));
  if (open) OpenInBrowser(link);
}

}  // namespace

void AddDashboardCommand(Command& root) {
  Command& dashboard = root.AddCommand("dashboard", "Open the dashboard in a browser, signed in");
  bool& only_print = dashboard.Own<bool>();
  dashboard.Add({"--no-open", &only_print, "Only print the link"});
  dashboard.notes = "BROWSER names the program that opens the link, in place of xdg-open.";
  dashboard.examples = {"muster dashboard"};
  dashboard.CallsMuster([&](const Client& client) { ShowDashboard(client, !only_print); });
}

}  // namespace muster::cli
