// `muster kube`, which prints YAML.
#include "cli/commands.h"
#include "cli/config_file.h"
#include "cli/terminal.h"
#include "manager/convert.h"
#include "manager/install.h"
#include "manager/main.h"

namespace muster::cli {
namespace {

constexpr const char* kInstallExample =
    "muster kube install --image registry.example.com/muster:0.1.0 | kubectl apply -f -";
constexpr const char* kConvertExample = "muster kube convert rayservice.yaml | kubectl apply -f -";

void AddInstall(Command& kube) {
  Command& install = kube.AddCommand("install", "Print what installs or upgrades Muster");
  auto& installation = install.Own<manager::Installation>();
  install.Add({.names = "--image",
               .into = &installation.image,
               .help = "Muster's image",
               .required = true});
  install.Add({"-n,--namespace", &installation.space, "The manager's [muster-system]"});
  install.Add({"--single-namespace", &installation.single_namespace,
               "Run only the services of that namespace"});
  install.examples = {kInstallExample};
  install.Does([&] { Print(manager::InstallManifests(installation)); });
}

void AddConvert(Command& kube) {
  Command& convert =
      kube.AddCommand("convert", "Turn a RayService or a Serve config into a MusterService");
  auto& path = convert.Own<std::string>();
  auto& options = convert.Own<manager::ConvertOptions>();
  convert.Add({.names = "FILE",
               .into = &path,
               .help = "Or - for standard input",
               .value = Value::kFile,
               .required = true});
  convert.Add({"--image", &options.image, "For a Serve config: its replicas' image"});
  convert.Add({"--name", &options.name, "For a Serve config: the service's [the file's]"});
  convert.examples = {
      kConvertExample,
      "muster kube convert config.yaml --name chat --image registry.example.com/chat:7"};
  convert.Does([&] {
    const std::string text = ReadBounded(path == "-" ? "/dev/stdin" : path);
    Print(ValueOrThrow(manager::Convert(text, path, options)));
  });
}

}  // namespace

void AddKubeCommands(Command& root) {
  Command& kube = root.AddCommand("kube", "Print YAML for Kubernetes");
  kube.examples = {kInstallExample, kConvertExample};
  AddInstall(kube);
  AddConvert(kube);

  Command& in_pod = root.AddCommand("kube-manager", "");
  auto& single_namespace = in_pod.Own<bool>();
  in_pod.Add({"--single-namespace", &single_namespace});
  in_pod.Does([&] { manager::Main(single_namespace); });
}

}  // namespace muster::cli
