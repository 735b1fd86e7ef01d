// The engine's contract, against a real scheduler and kubelets.
#include <cstdlib>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "engine/engine_rig.h"
#include "engine/kubernetes/kube_engine.h"
#include "lab_space.h"
#include "store/kube_store.h"

namespace muster::engine {
namespace {

using kube::Json;
using namespace std::chrono_literals;

// Busybox, with the machine's Python.
constexpr const char* kTemplate = R"({"spec": {
  "dnsPolicy": "Default",
  "volumes": [{"name": "usr", "hostPath": {"path": "/usr"}}],
  "containers": [{"image": "k8s-lab/base:1",
                  "volumeMounts": [{"name": "usr", "mountPath": "/usr", "readOnly": true}]}]}})";

// Ray's CPU is mapped to an extended resource, of which two nodes get one unit each.
class KubePlatform final : public Platform {
 public:
  KubePlatform() {
    nodes = {"node1", "node2"};
    OfferResource("1");
    const Json keys{{"metadata", {{"name", names_.KeysSecret()}}},
                    {"stringData", {{"replicas", "key"}}}};
    Do(space_.client().In(kube::kSecret).Create(keys));
  }

  ~KubePlatform() override {
    OfferResource(nullptr);
    for (const NodeName& node : nodes) Undrain(node);
  }

  std::unique_ptr<Engine> Open(net::Loop& loop, const ClusterId& cluster, Term term,
                               EngineHandlers handlers) override {
    store::OpenKubeStore(space_.credentials(), names_.service)->CreateScope(cluster);
    const char* image = std::getenv("MUSTER_TEST_IMAGE");
    const protocol::PodControllerBootstrap site{
        .service = names_.service,
        .cluster = cluster,
        .image = image == nullptr ? "muster:dev" : image,
        .pods = {.groups = {{.name = "workers", .pod_template = kTemplate}},
                 .resource_names = {{"CPU", resource_}},
                 .no_room_after = 0s,
                 .gang_timeout = 3s}};
    return OpenKubeEngine(loop, space_.credentials(), site, "key", term, std::move(handlers));
  }

  void Drain(const NodeName& name) override { Cordon(name, true); }
  void Undrain(const NodeName& name) override { Cordon(name, nullptr); }

  void KillRunner(Epoch epoch, int member) override {
    const kube::Collection pods = space_.client().In(kube::kPod);
    for (const Json& pod : space_.client().List(pods, {})) {
      if (kube::NameOf(pod).starts_with(
              fmt::format("{}-{}-{}-", names_.Cluster("one"), epoch, member))) {
        Do(pods.Delete(kube::NameOf(pod)));
      }
    }
  }

 private:
  void Do(const kube::Request& request) {
    const kube::Reply reply = space_.client().Call(request);
    EXPECT_TRUE(reply.ok()) << reply.message;
  }

  void OfferResource(const Json& amount) {
    const Json amounts{{resource_, amount}};
    for (const NodeName& node : nodes) {
      Do(nodes_.Patch(node, {{"status", {{"capacity", amounts}, {"allocatable", amounts}}}},
                      "status"));
    }
  }

  void Cordon(const NodeName& name, const Json& value) {
    Do(nodes_.Patch(name, {{"spec", {{"unschedulable", value}}}}));
  }

  kube::LabSpace space_;
  kube::Names names_{"contract"};
  kube::Collection nodes_{kube::kNode};
  std::string resource_ = "muster.test/CPU-" + space_.credentials().space;
};

INSTANTIATE_TEST_SUITE_P(Kubernetes, EngineContract,
                         testing::Values(+[]() -> std::unique_ptr<Platform> {
                           return std::make_unique<KubePlatform>();
                         }),
                         [](const auto&) { return "Pods"; });

}  // namespace
}  // namespace muster::engine
