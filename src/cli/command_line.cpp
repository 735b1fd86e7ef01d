#include "cli/command_line.h"

#include <cstdlib>

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/kube_commands.h"
#include "cli/terminal.h"
#include "manager/main.h"

namespace muster::cli {
namespace {

constexpr int kUsageStatus = 2;
constexpr int kYearSeconds = 365 * 24 * 3600;

// Unlike CLI::Range, it refuses "nan".
CLI::Validator Seconds() {
  const auto check = [](const std::string& text) {
    double seconds = 0;
    const bool valid =
        CLI::detail::lexical_cast(text, seconds) && seconds >= 0 && seconds <= kYearSeconds;
    return valid ? ""
                 : fmt::format("'{}' is not a number of seconds from 0 to {}", text, kYearSeconds);
  };
  return {check, ""};
}

CLI::Validator WholeNumber(int most) { return CLI::Range(0, most).description(""); }

class CommandLine {
 public:
  CommandLine() {
    // Not CLI11's envname: the commands that were not chosen would overwrite --address with it.
    if (const char* address = std::getenv("MUSTER_ADDRESS")) address_ = address;
    app_.set_version_flag("--version", fmt::format("muster {}", Version()));
    app_.require_subcommand(0, 1);
    app_.footer("`muster COMMAND --help` has each command's options, and examples.");
    AddRun();
    AddDeploy();
    AddBuild();
    AddCheck();
    AddRollback();
    AddReports();
    AddLogs();
    AddEndings();
    AddNodes();
    AddKube();
    app_.add_subcommand("check-options")->group("")->callback(CheckOptions);
  }

  int Parse(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      PrintNotice(Severity::kError,
                  fmt::format("{}\nRun with --help for the usage.", error.what()));
      return kUsageStatus;
    }
    if (!app_.get_subcommands().empty()) return status_;
    PrintAside(app_.help());
    return kUsageStatus;
  }

 private:
  // A command that talks to a running Muster.
  CLI::App& AddRemote(CLI::App& parent, const std::string& name, const std::string& summary,
                      std::function<void()> action) {
    CLI::App& command =
        *parent.add_subcommand(name, summary)->footer("")->callback(std::move(action));
    command
        .add_option("-a,--address", address_, "The control API [MUSTER_ADDRESS, or 127.0.0.1:8265]")
        ->type_name("URL");
    return command;
  }

  void AddJsonFlag(CLI::App& command) { command.add_flag("--json", json_, "Print JSON"); }

  static CLI::Option* AddAliasFlag(CLI::App& command, bool& ray_alias) {
    return command.add_flag("--ray-alias", ray_alias, "Let `import ray` yield Muster");
  }

  static CLI::Option* AddTarget(CLI::App& command, TargetArguments& arguments) {
    CLI::Option* target =
        command
            .add_option("TARGET", arguments.target, "A config file, a RayService, or module:app")
            ->type_name("")
            ->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
    command.add_option("ARGS", arguments.builder_args, "For a builder function")
        ->type_name("KEY=VALUE");
    command.add_option("--name", arguments.name, "The name of module:app [default]")->needs(target);
    command.add_option("--route-prefix", arguments.route_prefix, "Its route prefix [/]")
        ->needs(target);
    command
        .add_option("--working-dir", arguments.working_dir, "Run it from a snapshot of this folder")
        ->type_name("DIR")
        ->needs(target);
    CLI::Option* file =
        command.add_option("--runtime-env", arguments.runtime_env_file, "Its runtime_env, as YAML")
            ->type_name("FILE")
            ->needs(target);
    command.add_option("--runtime-env-json", arguments.runtime_env, "The same, given here")
        ->type_name("JSON")
        ->needs(target)
        ->excludes(file);
    AddAliasFlag(command, arguments.ray_alias)->needs(target);
    return target;
  }

  static void AddWait(CLI::App& command, WaitArguments& arguments) {
    command.add_flag("--wait", arguments.wait, "Show progress until it runs; fail if it fails");
    command.add_option("--timeout", arguments.timeout_s, "Wait, but no longer than this [600]")
        ->type_name("SECONDS")
        ->check(Seconds());
  }

  void AddRun() {
    CLI::App& run =
        *app_.add_subcommand("run", "Start Muster in the foreground; Ctrl-C stops it all");
    run.callback([this] { Run(run_); });
    CLI::Option* target = AddTarget(run, run_.target);
    run.add_flag("-r,--reload", run_.reload, "Deploy it again whenever its source changes")
        ->needs(target);
    run.add_option("--state-dir", run_.state_dir, "Where state and logs go [~/.local/state/muster]")
        ->type_name("DIR");
    run.add_option("--nodes", run_.nodes, "Split the machine into these virtual nodes")
        ->type_name("FILE");
    run.add_option("--host", run_.host, "Where requests are served [127.0.0.1]");
    run.add_option("--port", run_.port, "The port for requests [8000]")->check(WholeNumber(65535));
    run.add_option("--control-port", run_.control_port, "The port of the control API [8265]")
        ->check(WholeNumber(65535));
    run.add_flag("-q,--quiet", run_.quiet, "Print only warnings and errors");
    run.add_option("--owner-pid", run_.owner_pid)->group("");
    run.footer(R"(Examples:
  muster run model:app
  muster run model:build size=small --route-prefix /embed
  muster run config.yaml --port 8080
After a crash, the same command adopts what still runs.)");
  }

  void AddDeploy() {
    CLI::App& deploy = AddRemote(app_, "deploy", "Make the running Muster match a config",
                                 [this] { Deploy(Client(address_), deploy_); });
    AddTarget(deploy, deploy_.target)->required();
    AddWait(deploy, deploy_.wait);
    deploy.add_flag("--restart", deploy_.restart, "Replace the replicas even if nothing changed");
    deploy
        .add_option("--only", deploy_.only, "Deploy this application, and leave all else as it is")
        ->type_name("APP")
        ->allow_extra_args(false);
    deploy.footer(
        R"(Without --only, applications of earlier configs that this one leaves out are deleted.
Examples:
  muster deploy config.yaml --wait
  muster deploy config.yaml --only chat
  muster deploy model:app --restart     # after editing model.py)");
  }

  void AddBuild() {
    CLI::App& build = *app_.add_subcommand("build", "Print a config for applications in code");
    build.callback([this] { Build(build_); });
    build.add_option("IMPORT_PATH", build_.import_paths, "module:app")->type_name("")->required();
    build.add_option("-d,--app-dir", build_.app_dir, "Import them from this folder [.]")
        ->type_name("DIR")
        ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
    build.add_option("-o,--output-path", build_.output, "Write it here")->type_name("FILE");
    build.add_option("--grpc-servicer-functions", build_.grpc_servicers, "For its grpc_options")
        ->type_name("IMPORT_PATH")
        ->allow_extra_args(false);
    AddAliasFlag(build, build_.ray_alias);
    build.footer("Example:\n  muster build model:app -o config.yaml");
  }

  void AddCheck() {
    CLI::App& check =
        *app_.add_subcommand("check", "List the Ray names and keys that would not work");
    check.callback([this] { status_ = Check(check_) ? 0 : 1; });
    AddTarget(check, check_.target)
        ->description("What deploy takes; or a folder, a .py file or an archive")
        ->required();
    check.add_flag("--kubernetes", check_.kubernetes, "Judge the config for Pods");
    check.footer(R"(It reads the code, and runs and deploys nothing.
Examples:
  muster check rayservice.yaml --kubernetes
  muster check https://example.com/app.zip)");
  }

  void AddRollback() {
    CLI::App& rollback = AddRemote(app_, "rollback", "Deploy an earlier revision again",
                                   [this] { RollBack(Client(address_), rollback_); });
    rollback.add_option("REVISION", rollback_.revision, "From `muster history` [the one before]")
        ->type_name("");
    AddWait(rollback, rollback_.wait);
    AddJsonFlag(AddRemote(app_, "history", "List the revisions that a rollback can return to",
                          [this] { ShowHistory(Client(address_), json_); }));
  }

  void AddReports() {
    AddJsonFlag(AddRemote(app_, "status", "Show clusters, applications and replicas",
                          [this] { ShowStatus(Client(address_), json_); }));
    AddRemote(app_, "config", "Print the deployed config as YAML",
              [this] { ShowConfig(Client(address_), revision_); })
        .footer("Example:\n  muster config > config.yaml")
        ->add_option("--revision", revision_, "That of an entry of `muster history`")
        ->type_name("N");
    AddJsonFlag(AddRemote(app_, "events", "Show what the operator and controllers did and saw",
                          [this] { ShowEvents(Client(address_), json_); }));
  }

  void AddLogs() {
    CLI::App& logs =
        AddRemote(app_, "logs", "Print the output of replicas and imports, dead ones too",
                  [this] { ShowLogs(Client(address_), logs_); });
    logs.add_option("APP", logs_.app, "Only this application")->type_name("");
    logs.add_option("--deployment", logs_.deployment, "Only this deployment")->type_name("NAME");
    logs.add_option("--replica", logs_.replica, "Only this replica")->type_name("ID");
    logs.add_option("--cluster", logs_.cluster, "Only this cluster")->type_name("ID");
    logs.add_flag("--workers", logs_.workers, "Those of task workers too");
    logs.add_option("-n,--tail", logs_.tail, "Only the last lines of each log")
        ->check(WholeNumber(std::numeric_limits<int>::max()));
    logs.add_flag("-f,--follow", logs_.follow, "Go on printing new lines");
    logs.footer("Example:\n  muster logs chat --tail 20 --follow");
  }

  void AddEndings() {
    AddRemote(app_, "delete", "Delete an application, and wait until it is gone",
              [this] { Delete(Client(address_), app_name_); })
        .add_option("APP", app_name_, "Its name")
        ->type_name("")
        ->required();
    CLI::App& shutdown = AddRemote(app_, "shutdown", "Stop everything, and wait until it is gone",
                                   [this] { Shutdown(address_, state_dir_); });
    shutdown
        .add_option("--state-dir", state_dir_, "Find it by its state folder, even after a crash")
        ->type_name("DIR");
    shutdown.add_flag("-y,--yes")->description("Has no effect: there is no prompt");
  }

  void AddNodes() {
    CLI::App& node = *app_.add_subcommand("node", "List, add, drain and remove nodes");
    node.require_subcommand(1);
    node.footer(R"(Examples:
  muster node add spare --resources CPU=4,GPU=1 --labels zone=b
  muster node drain old --deadline 300)");
    AddJsonFlag(AddRemote(node, "list", "Show the nodes and what is used of them",
                          [this] { ListNodes(Client(address_), json_); }));
    const auto add_change = [&](const char* name, const char* summary, auto action) {
      CLI::App& command =
          AddRemote(node, name, summary, [=, this] { action(Client(address_), node_); });
      command.add_option("NAME", node_.name, "The node")->type_name("")->required();
      return &command;
    };
    CLI::App* add = add_change("add", "Add a virtual node", AddNode);
    add->add_option("--resources", node_.resources, R"(CPU=4,GPU=1 or {"CPU": 4, "GPU": 1})")
        ->allow_extra_args(false);
    add->add_option("--labels", node_.labels, R"(zone=b or {"zone": "b"})")
        ->allow_extra_args(false);
    add_change("drain", "Move a node's replicas elsewhere, failing no request", DrainNode)
        ->add_option("--deadline", node_.deadline_s, "Then stop them even if there is no room")
        ->type_name("SECONDS")
        ->check(Seconds());
    add_change("undrain", "Let a node take replicas again", UndrainNode);
    add_change("remove", "Remove a node at once, killing what runs on it", RemoveNode);
  }

  void AddKube() {
    CLI::App& kube = *app_.add_subcommand("kube", "Print YAML for Kubernetes");
    kube.require_subcommand(1);
    kube.footer(R"(Examples:
  muster kube install --image registry.example.com/muster:0.1.0 | kubectl apply -f -
  muster kube convert rayservice.yaml | kubectl apply -f -
  muster kube convert config.yaml --name chat --image registry.example.com/chat:7)");

    CLI::App& install = *kube.add_subcommand("install", "Print what installs or upgrades Muster");
    install.callback([this] { PrintInstallation(installation_); });
    install.add_option("--image", installation_.image, "Muster's image")->required();
    install.add_option("-n,--namespace", installation_.space, "The manager's [muster-system]");
    install.add_flag("--single-namespace", installation_.single_namespace,
                     "Run only the services of that namespace");

    CLI::App& convert =
        *kube.add_subcommand("convert", "Turn a RayService or a Serve config into a MusterService");
    convert.callback([this] { PrintConverted(file_, conversion_); });
    convert.add_option("FILE", file_, "Or - for standard input")->type_name("")->required();
    convert.add_option("--image", conversion_.image, "For a Serve config: its replicas' image");
    convert.add_option("--name", conversion_.name,
                       "For a Serve config: the service's [the file's]");

    app_.add_subcommand("kube-manager")
        ->group("")
        ->callback([this] { manager::Main(installation_.single_namespace); })
        ->add_flag("--single-namespace", installation_.single_namespace);
  }

  CLI::App app_{"Muster serves models.", "muster"};
  int status_ = 0;
  std::string address_;
  bool json_ = false;
  std::string app_name_;
  std::optional<std::string> state_dir_;
  RunArguments run_;
  DeployArguments deploy_;
  BuildArguments build_;
  CheckArguments check_;
  RollbackArguments rollback_;
  std::optional<std::int64_t> revision_;
  LogsArguments logs_;
  NodeArguments node_;
  manager::Installation installation_;
  std::string file_;
  manager::ConvertOptions conversion_;
};

}  // namespace

int RunCommandLine(int argc, const char* const* argv) { return CommandLine().Parse(argc, argv); }

}  // namespace muster::cli
