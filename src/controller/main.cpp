#include "controller/main.h"

#include <csignal>

#include "base/process.h"
#include "controller/controller.h"
#include "engine/local/local_engine.h"
#include "store/sqlite_store.h"

namespace muster::controller {
namespace {

class LocalSite final : public Site {
 public:
  LocalSite(net::Loop& loop, protocol::Layout layout, ClusterId cluster)
      : loop_(loop), layout_(std::move(layout)), cluster_(std::move(cluster)) {}

  std::unique_ptr<store::Store> OpenStore() override {
    return store::OpenSqliteStore(layout_.Records(), store::IfMissing::kFail);
  }

  std::unique_ptr<engine::Engine> OpenEngine(Term term, engine::EngineHandlers handlers) override {
    return engine::OpenLocalEngine(loop_, layout_, cluster_, term, std::move(handlers));
  }

  std::unique_ptr<DriverPort> OpenDriverPort(DriverPort::Handler on_input) override {
    return std::make_unique<DriverPort>(loop_, layout_, cluster_, std::move(on_input));
  }

  // The operator holds its socket, so it is in service even while it is dead.
  std::shared_ptr<void> FollowGateways(GatewayLinks& links) override {
    links.Set("local", layout_.GatewaySocket(), true);
    return nullptr;
  }

 private:
  net::Loop& loop_;
  protocol::Layout layout_;
  ClusterId cluster_;
};

}  // namespace

int Main() {
  const auto bootstrap = protocol::Decode<protocol::ControllerBootstrap>(ReadBootstrap());
  const protocol::Layout layout(bootstrap.state_dir);
  const auto logs = layout.ClusterLogs() / bootstrap.cluster;
  LogToFile(logs / "controller.log");
  net::Loop loop;
  loop.OnSignals({SIGTERM, SIGINT}, [&](int) { loop.Stop(); });
  LocalSite site(loop, layout, bootstrap.cluster);
  Controller controller(loop, site, bootstrap.cluster, layout.ControllerSocket(bootstrap.cluster),
                        LineFile(logs / "events.log"));
  loop.Run();
  return 0;
}

}  // namespace muster::controller
