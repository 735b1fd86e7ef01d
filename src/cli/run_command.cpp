#include <fcntl.h>
#include <unistd.h>

#include "cli/background_printer.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/reloader.h"
#include "cli/target_options.h"
#include "operator/user_files.h"
#include "spec/environment.h"

namespace muster::cli {
namespace {

struct RunArguments {
  TargetArguments target;
  std::optional<std::string> state_dir;
  std::optional<std::string> nodes;
  std::optional<std::string> host;
  std::optional<int> port;
  std::optional<int> control_port;
  std::optional<std::string> metrics_host;
  std::optional<int> metrics_port;
  std::optional<int> owner_pid;
  bool quiet = false;
  bool reload = false;
};

class TerminalConsole final : public service::Console {
 public:
  explicit TerminalConsole(const RunArguments& arguments)
      : quiet_(arguments.quiet),
        // Whoever deploys to a quiet, empty service hears of a failure in the reply.
        show_failures_(!arguments.quiet || !arguments.target.target.empty()) {}

  void Show(const api::Status& status) override {
    Progress::News news = progress_.Update(status);
    if (!quiet_) printer_.Print(STDOUT_FILENO, std::move(news.progress));
    if (show_failures_) printer_.Print(STDERR_FILENO, std::move(news.failures));
  }

 private:
  void Print(Severity severity, const std::string& message) override {
    const bool routine = severity == Severity::kInfo;
    if (routine && quiet_) return;
    printer_.Print(routine ? STDOUT_FILENO : STDERR_FILENO, error_style_.Notice(severity, message));
  }

  bool quiet_;
  bool show_failures_;
  Style error_style_ = Style::For(STDERR_FILENO);
  Progress progress_{Style::For(STDOUT_FILENO), error_style_};
  BackgroundPrinter printer_;
};

// Otherwise the lock or the state file would take a closed stream's number, and be printed to.
void FillClosedStandardStreams() {
  Fd spare;
  do {
    std::ignore = spare.Release();
    spare.Reset(::open("/dev/null", O_RDWR));
  } while (spare && spare.get() <= STDERR_FILENO);
}

void Run(const RunArguments& arguments) {
  FillClosedStandardStreams();
  service::RunOptions options{.state_dir = arguments.state_dir ? fs::path(*arguments.state_dir)
                                                               : service::DefaultStateDir(),
                              .host = arguments.host,
                              .port = arguments.port,
                              .control_port = arguments.control_port,
                              .metrics_host = arguments.metrics_host,
                              .metrics_port = arguments.metrics_port,
                              .owner_pid = arguments.owner_pid};
  if (!arguments.target.target.empty()) {
    options.target = LoadConfig(ReadTarget(arguments.target), Warnings::kPrint);
  }
  if (options.target && arguments.target.ray_alias) {
    for (spec::AppConfig& app : options.target->value.applications) spec::AliasRay(app);
    options.target->text += "\n--ray-alias";
  }
  std::optional<Reloader> reloader;
  if (options.target && arguments.reload) {
    reloader.emplace(arguments.target, options.target->value, options.state_dir);
    options.on_listening = [&](int control_port) { reloader->Start(control_port); };
  }
  if (arguments.nodes) options.nodes = LoadNodes(*arguments.nodes);
  TerminalConsole console(arguments);
  service::Run(options, console);
}

}  // namespace

void AddRunCommand(Command& root) {
  Command& run = root.AddCommand("run", "Start Muster in the foreground; Ctrl-C stops it all");
  auto& arguments = run.Own<RunArguments>();
  AddTargetOptions(run, arguments.target, Presence::kOptional);
  run.Add({.names = "-r,--reload",
           .into = &arguments.reload,
           .help = "Deploy it again whenever its source changes",
           .needs = "TARGET"});
  run.Add({"--state-dir", &arguments.state_dir, "Where state and logs go [~/.local/state/muster]",
           Value::kFolder});
  run.Add(
      {"--nodes", &arguments.nodes, "Split the machine into these virtual nodes", Value::kFile});
  run.Add({"--host", &arguments.host, "Where requests are served [127.0.0.1]"});
  run.Add({"--port", &arguments.port, "The port for requests [8000]", Value::kPort});
  run.Add({"--control-port", &arguments.control_port, "The port of the control API [8265]",
           Value::kPort});
  run.Add({"--metrics-host", &arguments.metrics_host, "Where /metrics is served [127.0.0.1]"});
  run.Add({"--metrics-port", &arguments.metrics_port, "The port of /metrics; 0 is any free [8080]",
           Value::kPort});
  run.Add({"-q,--quiet", &arguments.quiet, "Print only warnings and errors"});
  run.Add({"--owner-pid", &arguments.owner_pid});
  run.notes = "After a crash, the same command adopts what still runs.";
  run.examples = {"muster run model:app", "muster run model:build size=small --route-prefix /embed",
                  "muster run config.yaml --port 8001"};
  run.Does([&] { Run(arguments); });
}

}  // namespace muster::cli
