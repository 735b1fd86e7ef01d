#include "servicesim/scenario.h"

#include <array>
#include <optional>
#include <utility>

#include "servicesim/configs.h"
#include "servicesim/settled.h"
#include "servicesim/world.h"

namespace muster::service::model {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// Longer than any pause, interval, threshold or start of a run.
constexpr Duration kQuiet = 130s;
constexpr int kMostQuietWaits = 60;

class Scenario {
 public:
  Scenario(std::uint64_t seed, std::ostream* trace) : world_(seed, trace) {}

  std::vector<std::int64_t> Run() {
    SetUp();
    for (int left = dice_.Between(3, 20); left > 0; --left) {
      world_.RunFor(dice_.Between(0ms, dice_.Happens(0.5) ? 3s : 40s));
      dice_.Happens(0.5) ? Edit() : Fault();
      if (dice_.Happens(0.3)) HarmPending();
    }
    Calm();
    config_.service.suspend = true;
    world_.Deploy(config_);
    Calm();
    CountSwitches();
    sim::Expect(DecodeRecord(EncodeRecord(world_.record)) == world_.record,
                "the record does not read back");
    return world_.probes;
  }

 private:
  // Each fault is on in some runs only, so that it does not always hide the others.
  double Armed(double chance) { return dice_.Happens(0.5) ? chance : 0; }

  void SetUp() {
    world_.room = dice_.Happens(0.6) ? 100 : dice_.Between(3, 14);
    world_.grace = dice_.Between(2s, 20s);
    world_.background_error_rate = Armed(0.001);
    world_.gateway.requests_per_second = dice_.Happens(0.8) ? 40 : 0;
    config_ = {.apps = {AppOf("a", dice_.Between(1, 5))}, .cluster = ClusterOf(0)};
    PickOptions();
    world_.Deploy(config_);
    dice_.faults = {.crash = Armed(0.05), .late_message = Armed(0.1), .slow_start = Armed(0.1)};
  }

  std::optional<Duration> PickLimit() {
    if (dice_.Happens(0.1)) return std::nullopt;
    return dice_.Between(10s, 50s);
  }

  void PickOptions() {
    using enum spec::UpgradeType;
    const std::array types{kNewCluster,  kNewCluster,  kIncremental,
                           kIncremental, kIncremental, kNone};
    const int surge = dice_.Between(20, 100);
    config_.service = {.app_unhealthy_limit = PickLimit(),
                       .controller_unreachable_limit = PickLimit(),
                       .max_failover_attempts = dice_.Between(1, 3),
                       .failover_pause = dice_.Between(0s, 15s),
                       .upgrade = {.type = dice_.OneOf(types),
                                   .max_surge_percent = surge,
                                   .step_size_percent = dice_.Between(15, surge),
                                   .interval = dice_.Between(1s, 10s)},
                       .deletion_delay = dice_.Between(0s, 40s)};
  }

  Flaw PickFlaw() {
    if (dice_.Happens(0.7)) return Flaw::kNone;
    return dice_.Happens(0.5) ? Flaw::kNeverStarts : Flaw::kAnswersErrors;
  }

  void Edit() {
    const int edit = dice_.Between(0, 15);
    dice_.Trace("user: edit {}", edit);
    if (edit == 0 || edit == 1) return world_.RollBack();
    if (edit == 2) return Scale();
    if (edit == 3) {
      return world_.Edit([&](const auto& record) { return WithoutApp(record, "a", dice_.now()); });
    }
    config_.service.suspend = edit == 4;
    if (edit == 5) PickOptions();
    if (edit == 6) config_.target_capacity = dice_.Between(30, 100);
    if (edit == 7 || edit == 8) {
      config_.apps = {AppOf("a", dice_.Between(1, 5), PickFlaw())};
      if (dice_.Happens(0.3)) config_.apps.push_back(AppOf("b", dice_.Between(1, 2)));
    }
    if (edit >= 10) config_.cluster = ClusterOf(dice_.Between(0, 3), PickFlaw());
    world_.Deploy(config_);
  }

  void Scale() {
    const ClusterModel* active = world_.Find(world_.gateway.split().active);
    if (active == nullptr) return;
    const protocol::Scale scale{"a", "Model", dice_.Between(1, 6)};
    world_.Edit([&](const auto& record) { return WithScale(record, active->status(), scale); });
  }

  void Fault() {
    const int fault = dice_.Between(0, 13);
    const Duration length = dice_.Between(1s, 90s);
    dice_.Trace("fault {} for {} s", fault, ToSeconds(length));
    if (fault == 0) return world_.KillOperator(length);
    if (fault == 1 && world_.op) return world_.op->Freeze(length);
    if (fault == 2 && world_.op) return world_.op->Handle(Stop{});
    if (fault == 3) {
      world_.disk_full = true;
      return dice_.After(length / 3, [this] { world_.disk_full = false; });
    }
    if (fault == 4) return world_.SetRoom(world_.room + dice_.Between(1, 6));
    if (fault == 5 || fault == 6) return world_.gateway.OpenStream(length);
    if (!world_.clusters.empty()) Harm(*dice_.OneOf(world_.clusters).second, length);
  }

  // A switch is short, so faults at random times would seldom meet one.
  void HarmPending() {
    world_.RunFor(dice_.Between(0s, 8s));
    ClusterModel* pending = world_.Find(world_.gateway.split().pending);
    if (pending != nullptr) Harm(*pending, dice_.Between(1s, 90s));
  }

  // Half the time, the harm lasts as long as the cluster does.
  void Harm(ClusterModel& cluster, Duration length) {
    if (cluster.being_deleted) return;
    const bool heals = dice_.Happens(0.5);
    const int harm = dice_.Between(0, 6);
    if (harm == 0) return cluster.SetController(Controller::kDead);
    if (harm == 1) return cluster.KillReplicas();
    if (harm == 2) {
      // Its nodes are lost.
      world_.SetRoom(world_.room - cluster.RoomHeld());
      return cluster.KillReplicas();
    }
    if (harm == 3 || harm == 4) {
      if (heals) dice_.After(length, [&cluster] { cluster.SetSick(false); });
      return cluster.SetSick(true);
    }
    cluster.SetController(harm == 5 ? Controller::kHung : Controller::kBroken);
    if (!heals) return;
    dice_.After(length, [&cluster] {
      if (cluster.controller() != Controller::kDead) cluster.SetController(Controller::kWorks);
    });
  }

  // What has been harmed for good stays so, but nothing new goes wrong.
  void Calm() {
    dice_.Trace("calm");
    dice_.faults = {};
    for (int waits = 0, stores = -1;
         std::exchange(stores, world_.stores) != world_.stores || !world_.Attended();) {
      sim::Expect(++waits <= kMostQuietWaits, "the service never goes quiet");
      world_.RunFor(kQuiet);
    }
    ExpectSettled(world_);
  }

  void CountSwitches() {
    for (const Switch& entry : world_.record.fleet.switches) {
      if (entry.kind == SwitchKind::kFailover) world_.Reach(Probe::kFailoverCompleted);
      if (entry.kind == SwitchKind::kUpgrade) world_.Reach(Probe::kUpgradeCompleted);
      if (entry.kind == SwitchKind::kStart && entry.to != "c1") world_.Reach(Probe::kResumed);
    }
  }

  World world_;
  sim::Universe& dice_ = world_.universe;
  ConfigChange config_;
};

}  // namespace

std::vector<std::int64_t> RunScenario(std::uint64_t seed, std::ostream* trace) {
  return Scenario(seed, trace).Run();
}

}  // namespace muster::service::model
