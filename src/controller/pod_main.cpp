#include <csignal>

#include <nlohmann/json.hpp>

#include "controller/controller.h"
#include "controller/main.h"
#include "engine/kubernetes/kube_engine.h"
#include "kube/election.h"
#include "kube/reading.h"
#include "kube/watch.h"
#include "protocol/pod_site.h"
#include "store/kube_store.h"

namespace muster::controller {
namespace {

namespace pod = protocol::pod;

class KubeSite final : public Site {
 public:
  KubeSite(kube::Client& client, protocol::PodSite here, protocol::PodControllerBootstrap bootstrap)
      : client_(client), here_(std::move(here)), bootstrap_(std::move(bootstrap)) {}

  std::unique_ptr<store::Store> OpenStore() override {
    return store::OpenKubeStore(client_.credentials(), bootstrap_.service);
  }

  std::unique_ptr<engine::Engine> OpenEngine(Term term, engine::EngineHandlers handlers) override {
    return engine::OpenKubeEngine(client_.loop(), client_.credentials(), bootstrap_,
                                  here_.Key(pod::kReplicaKey), term, std::move(handlers));
  }

  std::unique_ptr<DriverPort> OpenDriverPort(DriverPort::Handler on_input) override {
    return std::make_unique<DriverPort>(
        client_.loop(), net::Address{here_.AnyHost(), pod::kDriverPort}, bootstrap_.cluster,
        here_.Key(pod::kReplicaKey), std::move(on_input));
  }

  std::shared_ptr<void> FollowGateways(GatewayLinks& links) override {
    const auto on_changed = [&links, key = here_.Key(pod::kControlKey)](const kube::Json& gateway) {
      const std::string name = kube::NameOf(gateway);
      const std::string ip = kube::TextAt(gateway, "/status/podIP");
      if (ip.empty() || kube::TextAt(gateway, "/status/phase") != "Running")
        return links.Remove(name);
      links.Set(name, net::KeyedPort{{ip, pod::kLinkPort}, name, key}, kube::IsReady(gateway));
    };
    auto watch = std::make_shared<kube::Watch>(
        client_,
        kube::WatchOptions{
            .collection = client_.In(kube::kPod),
            .selector = kube::Names{bootstrap_.service}.Select(kube::role::kGateway),
            .on_changed = on_changed,
            .on_deleted = [&links](const auto& gateway) { links.Remove(kube::NameOf(gateway)); }});
    watch->ListNow();
    return watch;
  }

 private:
  kube::Client& client_;
  protocol::PodSite here_;
  protocol::PodControllerBootstrap bootstrap_;
};

}  // namespace

int PodMain() {
  const auto here = protocol::PodSite::FromEnvironment();
  const auto bootstrap = protocol::Decode<protocol::PodControllerBootstrap>(here.bootstrap);
  const ClusterId& cluster = bootstrap.cluster;
  const kube::Names names{bootstrap.service};
  net::Loop loop;
  loop.OnSignals({SIGTERM, SIGINT}, [&](int) { loop.Stop(); });
  kube::Client client(loop, kube::InClusterCredentials());
  const kube::Reply anchor =
      client.Call(kube::MetadataOnly(client.In(kube::kConfigMap).Get(names.Anchor(cluster))));
  anchor.Check("read the cluster's record");

  KubeSite site(client, here, bootstrap);
  const net::KeyedPort port{
      {here.ip, pod::kLinkPort}, pod::ControllerLinkName(cluster), here.Key(pod::kControlKey)};
  std::optional<Controller> controller;
  kube::Election election(
      client, {.lease = names.Cluster(cluster),
               .identity = here.name,
               .labels = names.LabelsOf(kube::role::kController, cluster),
               .owner = kube::AsOwner(kube::kConfigMap, anchor.Object()),
               .on_won = [&] { controller.emplace(loop, site, cluster, port, std::nullopt); },
               .on_lost = [&] { controller.reset(); }});
  loop.Run();
  controller.reset();
  election.Release();
  return 0;
}

}  // namespace muster::controller
