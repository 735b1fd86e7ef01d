#include "sim/scenario.h"

#include <array>

#include "sim/settled.h"
#include "sim/world.h"

namespace muster::sim {
namespace {

class Scenario {
 public:
  Scenario(std::uint64_t seed, std::ostream* trace)
      : world_(seed, seed % 4 == 0 ? 2 : 1, trace), dice_(world_.universe) {}

  ProbeCounts Run() {
    app_count_ = dice_.Happens(0.3) ? 2 : 1;
    has_gangs_ = dice_.Happens(0.5);
    autoscales_ = dice_.Happens(0.3);
    composes_ = !has_gangs_ && dice_.Happens(0.4);
    for (int nodes = dice_.Between(1, has_gangs_ ? 7 : 4); nodes > 0; --nodes) AddNode();
    if (composes_ && dice_.Happens(0.6)) world_.engine.AddNode("large", 40);
    ArmFaults();
    const std::vector<Action> actions = ArmActions();
    Edit();
    for (int left = dice_.Between(3, 16); left > 0; --left) {
      dice_.RunFor(dice_.Between(0ms, dice_.Happens(0.5) ? 2s : 25s));
      (this->*dice_.OneOf(actions))();
    }
    dice_.RunFor(dice_.Between(0ms, 20s));
    Settle();
    if (autoscales_) SettleUnderLoad();
    DeleteAll();
    return dice_.probes;
  }

 private:
  using Action = void (Scenario::*)();

  // Each kind of fault is on in only some runs, so that it is not always hidden by the others.
  void ArmFaults() {
    const auto rate = [&](double chance) { return dice_.Happens(0.35) ? chance : 0.0; };
    dice_.faults = {.crash = rate(0.02),
                    .stall = rate(0.01),
                    .late_message = rate(0.03),
                    .doubled_message = rate(0.1),
                    .lost_message = rate(0.04),
                    .slow_start = rate(0.2),
                    .failed_start = rate(0.15),
                    .failed_listing = rate(0.3),
                    .deaf_process = rate(0.3)};
  }

  std::vector<Action> ArmActions() {
    std::vector<Action> actions(3, &Scenario::Edit);
    for (const Action action :
         {&Scenario::Delete, &Scenario::CrashController, &Scenario::StallController,
          &Scenario::CrashGateway, &Scenario::HarmReplica, &Scenario::Drain, &Scenario::Undrain,
          &Scenario::AddNode, &Scenario::RemoveNode, &Scenario::CutOffNode, &Scenario::LoseRecord,
          &Scenario::Reboot, &Scenario::Suspend, &Scenario::SetCapacity}) {
      if (dice_.Happens(0.4)) actions.push_back(action);
    }
    if (autoscales_) actions.insert(actions.end(), 3, &Scenario::ChangeLoad);
    return actions;
  }

  void Edit() {
    const std::string name = dice_.Between(1, app_count_) == 1 ? "a" : "b";
    if (!world_.apps.contains(name)) {
      AppModel app = NewApp(name);
      if (composes_) Recompose(app);
      return Deploy(app);
    }
    AppModel app = world_.apps.at(name);
    if (dice_.Happens(0.15)) return Deploy(dice_.OneOf(history_[name]));
    if (dice_.Happens(0.5)) {
      ++app.version;
      app.flaw = dice_.Happens(0.3) ? static_cast<Flaw>(dice_.Between(1, 7)) : Flaw::kNone;
      if (composes_) Recompose(app);
    }
    if (has_gangs_ && dice_.Happens(0.3)) app.gang = AnyGang();
    if (app.gang) app.max_per_node = 0;
    if (dice_.Happens(0.35)) app.gangs = dice_.Between(1, app.gang ? 3 : 6);
    if (autoscales_ && dice_.Happens(0.3)) app.autoscaling = AnyBounds();
    if (dice_.Happens(0.1)) app.cpus = dice_.Between(1, 3);
    if (dice_.Happens(0.1)) app.max_ongoing_requests = dice_.Between(1, 9);
    if (dice_.Happens(0.05)) app.exclusive = !app.exclusive;
    if (dice_.Happens(0.3)) app.config = dice_.OneOf(kConfigs);
    Deploy(app);
  }

  AppModel NewApp(const std::string& name) {
    const auto gang = has_gangs_ ? AnyGang() : std::nullopt;
    return {.name = name,
            .gangs = dice_.Between(1, gang ? 3 : 4),
            .config = dice_.Happens(0.5) ? std::optional(1) : std::nullopt,
            .max_per_node = !gang && dice_.Happens(0.2) ? dice_.Between(1, 2) : 0,
            .batch_share = dice_.Happens(0.3) ? 0.5 : 0.2,
            .exclusive = dice_.Happens(0.2),
            .gang = gang,
            .autoscaling = autoscales_ ? AnyBounds() : std::nullopt};
  }

  void Recompose(AppModel& app) {
    app.calls_at_start = dice_.Happens(0.4);
    if (dice_.Happens(0.4)) return;
    app.pipeline = static_cast<Pipeline>(dice_.Between(0, static_cast<int>(Pipeline::kCount) - 1));
  }

  std::optional<spec::GangConfig> AnyGang() {
    if (dice_.Happens(0.15)) return std::nullopt;
    return spec::GangConfig{
        .size = dice_.Between(1, 4),
        .strategy = static_cast<spec::Strategy>(dice_.Between(0, dice_.Happens(0.3) ? 3 : 1)),
        .route_to = dice_.Happens(0.3) ? spec::RouteTo::kLeader : spec::RouteTo::kAll};
  }

  std::optional<Bounds> AnyBounds() {
    if (dice_.Happens(0.15)) return std::nullopt;
    return Bounds{.min = dice_.Between(0, 1), .max = dice_.Between(1, 3)};
  }

  void ChangeLoad() {
    if (world_.apps.empty()) return;
    const std::string app = dice_.OneOf(world_.apps).first;
    world_.SetLoad(app, dice_.Happens(0.3) ? 0 : dice_.Between(1, 12));
  }

  void SetCapacity() { world_.SetCapacity(dice_.OneOf(kCapacities)); }

  void EndLoad() {
    for (const auto& [app, load] : std::map(world_.loads)) world_.SetLoad(app, 0);
  }

  void Deploy(AppModel app) {
    world_.Deploy(app);
    history_[app.name].push_back(std::move(app));
  }

  void Delete() {
    if (!world_.apps.empty()) world_.Delete(std::string(dice_.OneOf(world_.apps).first));
  }

  void CrashController() { world_.controller->Crash(); }
  void StallController() { world_.controller->Stall(); }
  void Reboot() { world_.Reboot(); }

  // As an orderly restart does, though this one may come back at any point.
  void Suspend() {
    world_.SetSuspended(true);
    dice_.RunFor(dice_.Between(0s, 30s));
    if (dice_.Happens(0.5)) world_.Reboot();
    world_.SetSuspended(false);
  }

  void CrashGateway() {
    dice_.OneOf(world_.gateways).Crash(dice_.Between(5ms, dice_.Happens(0.3) ? 60s : 100ms), false);
  }

  void HarmReplica() {
    if (world_.engine.reservations().empty()) return;
    const auto& [epoch, reservation] = dice_.OneOf(world_.engine.reservations());
    const int last = static_cast<int>(reservation.members.size()) - 1;
    const int first = dice_.Between(0, last);
    if (dice_.Happens(0.3)) return world_.engine.KillRunner(epoch, first, "its runner was killed");
    // A member's peers often die of its death.
    for (int number = first; number <= last; ++number) {
      RunnerModel& runner = *reservation.members[number].runner;
      if (!runner.orders() || runner.orders()->job != protocol::Job::kServe) continue;
      if (number > first && dice_.Happens(0.5)) continue;
      dice_.Happens(0.5) ? runner.CrashProcess() : runner.WedgeProcess();
    }
  }

  void LoseRecord() {
    if (world_.store.records.empty()) return;
    const auto* slot = std::get_if<core::SlotRecord>(&dice_.OneOf(world_.store.records).second);
    if (slot != nullptr) world_.LoseRecord(core::SlotId(slot->id));
  }

  NodeName AnyNode() { return dice_.OneOf(world_.engine.nodes()).first; }
  void AddNode() { world_.engine.AddNode(fmt::format("n{}", ++nodes_added_), dice_.Between(1, 4)); }
  void Undrain() { world_.engine.Undrain(AnyNode()); }

  void CutOffNode() {
    const NodeName node = AnyNode();
    world_.engine.CutOff(node, dice_.Between(1s, 240s));
  }

  void Drain() {
    const NodeName node = AnyNode();
    const Time deadline = dice_.now() + dice_.Between(0s, 60s);
    world_.engine.Drain(node, dice_.Happens(0.4) ? std::optional(deadline) : std::nullopt);
  }

  void RemoveNode() {
    if (world_.engine.nodes().size() > 1) world_.engine.RemoveNode(AnyNode());
  }

  // Whether a version that has served keeps failing. That is retried for ever, by design. Each try
  // may wake a deployment that its constructor calls, which then goes back to zero.
  [[nodiscard]] bool KeepsFailing() const {
    const auto& events = world_.referee.events();
    const auto last = std::find_if(events.rbegin(), events.rend(), [&](const auto& event) {
      return !composes_ || (event.kind != "autoscaled" && event.kind != "completed");
    });
    return last != events.rend() && last->time > dice_.now() - 150s &&
           last->severity == Severity::kWarning;
  }

  // The user mends what keeps failing, and retries what may have failed by bad luck.
  void Settle() {
    dice_.Trace("the faults stop");
    dice_.faults = {};
    EndLoad();
    // A composition that is short of room may fail in its constructors.
    const int nodes = composes_ ? 24 : 6;
    if (composes_ || dice_.Happens(0.5)) {
      for (int added = 0; added < nodes; ++added) AddNode();
    }
    for (const auto& [name, app] : std::map(world_.apps)) {
      if (app.flaw == Flaw::kCrashesSoon || HadFlaw(name, Flaw::kCrashesSoon)) Mend(app);
    }
    if (!dice_.RunFor(20min)) {
      Expect(KeepsFailing(), "the service does not go quiet");
      // A mended version that fits nowhere would halt, and leave the failing one in place.
      for (int added = 0; added < 4; ++added)
        world_.engine.AddNode(fmt::format("roomy{}", added), 16);
      for (const auto& [name, app] : std::map(world_.apps)) Mend(app);
    }
    for (const auto& [name, app] : std::map(world_.apps)) {
      if (app.Sound()) world_.Deploy(app);
    }
    Expect(dice_.RunFor(2h), "the service does not go quiet");
    ExpectSettled(world_);
  }

  // The counts must follow a constant load and then stay, and fall back once it ends.
  void SettleUnderLoad() {
    if (!std::ranges::all_of(world_.apps, [](const auto& app) { return app.second.Sound(); }))
      return;
    for (const auto& [name, app] : world_.apps) world_.SetLoad(name, dice_.Between(1, 12));
    dice_.RunFor(90s);
    const std::size_t events = world_.referee.events().size();
    dice_.RunFor(20s);
    Expect(world_.referee.events().size() == events, "a constant load does not settle the count");
    ExpectSettled(world_);
    EndLoad();
    Expect(dice_.RunFor(2h), "the service does not go quiet once the load ends");
    ExpectSettled(world_);
  }

  [[nodiscard]] bool HadFlaw(const std::string& app, Flaw flaw) const {
    return std::ranges::count(history_.at(app), flaw, &AppModel::flaw) > 0;
  }

  void Mend(AppModel app) {
    app.version += 100;
    app.flaw = Flaw::kNone;
    app.config.reset();
    app.cpus = 1;
    Deploy(app);
  }

  void DeleteAll() {
    dice_.faults.crash = dice_.Happens(0.3) ? 0.05 : 0;
    while (!world_.apps.empty()) Delete();
    Expect(dice_.RunFor(2h), "the service does not go quiet once all is deleted");
    ExpectNothingLeft(world_);
  }

  static constexpr std::array<std::optional<int>, 6> kConfigs = {std::nullopt, 1,          2, 3,
                                                                 kBadConfig,   kSlowConfig};

  static constexpr std::array<std::optional<double>, 5> kCapacities = {std::nullopt, 0, 30, 50,
                                                                       100};

  World world_;
  Universe& dice_;
  std::map<std::string, std::vector<AppModel>> history_;
  int app_count_ = 1;
  bool has_gangs_ = false;
  bool autoscales_ = false;
  bool composes_ = false;
  int nodes_added_ = 0;
};

}  // namespace

ProbeCounts RunScenario(std::uint64_t seed, std::ostream* trace) {
  return Scenario(seed, trace).Run();
}

}  // namespace muster::sim
