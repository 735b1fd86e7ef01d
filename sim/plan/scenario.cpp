#include "plansim/scenario.h"

#include <algorithm>
#include <array>
#include <iterator>

#include <fmt/format.h>

#include "plan/planner.h"
#include "plan/wording.h"
#include "plansim/observer.h"

namespace muster::sim {
namespace {

void ExpectSame(const Facts& planned, const Facts& seen) {
  std::vector<std::string> unseen;
  std::vector<std::string> unplanned;
  std::ranges::set_difference(planned, seen, std::back_inserter(unseen));
  std::ranges::set_difference(seen, planned, std::back_inserter(unplanned));
  Expect(planned == seen, "only the plan has [{}], and only the world has [{}]",
         fmt::join(unseen, "; "), fmt::join(unplanned, "; "));
}

scheduler::Floor FloorOf(const EngineModel& engine) {
  scheduler::Floor floor;
  for (const auto& [name, node] : engine.nodes()) {
    floor.nodes.push_back({name, {{"CPU", node.cpus * spec::kResourceUnit}}, node.draining});
  }
  for (const auto& [epoch, reservation] : engine.reservations()) {
    floor.bookings.push_back({epoch, reservation.shares});
  }
  return floor;
}

class PlanScenario {
 public:
  PlanScenario(std::uint64_t seed, std::ostream* trace)
      : world_(seed, 1, trace), dice_(world_.universe) {}

  std::vector<std::int64_t> Run() {
    has_gangs_ = dice_.Happens(0.4);
    for (int nodes = dice_.Between(1, 6); nodes > 0; --nodes) AddNode();
    for (int left = dice_.Between(4, 10); left > 0; --left) {
      if (dice_.Happens(0.1)) AddNode();
      if (dice_.Happens(0.2)) world_.engine.Undrain(AnyNode());
      Expect(dice_.RunFor(2h), "the service does not go quiet");
      PlanAndChange();
    }
    return probes_;
  }

 private:
  void PlanAndChange() {
    plan::Snapshot snapshot = TakeSnapshot();
    plan::Question question{.nodes = snapshot.floor.nodes, .now = dice_.now()};
    question.clusters.push_back(std::move(snapshot));
    // The controller hears of a change only once the world runs.
    if (world_.apps.empty() || dice_.Happens(0.7)) {
      Edit();
    } else if (dice_.Happens(0.7)) {
      question.drain = Drain();
    } else if (dice_.Happens(0.5)) {
      world_.SetCapacity(dice_.OneOf(kCapacities));
    } else {
      world_.Delete(std::string(dice_.OneOf(world_.apps).first));
    }
    question.record = {
        .revision = world_.target.revision,
        .intent = {.apps = world_.target.apps, .target_capacity = world_.target.capacity},
        .fleet = {.clusters = {{.id = question.clusters.front().cluster}}}};
    for (const auto& [name, app] : world_.apps) {
      question.descriptions[name] = DescriptionOf(app.pipeline);
    }
    const plan::Plan plan = plan::Foresee(question, [] {});
    Trace(plan);
    Judge(plan, AccountOf(plan), Observe(world_));
  }

  plan::Snapshot TakeSnapshot() {
    plan::Snapshot snapshot =
        plan::TakeSnapshot(world_.controller->state(), FloorOf(world_.engine));
    // Not always, since it takes longer than all the rest.
    return dice_.Happens(0.1) ? plan::DecodeSnapshot(plan::EncodeSnapshot(snapshot)) : snapshot;
  }

  void Judge(const plan::Plan& plan, const Account& planned, const Account& seen) {
    Reach(PlanProbe::kPlanned);
    for (const plan::Change& change : plan.changes) CountKind(change);
    const bool waits = !plan.missing.empty();
    if (!plan.races) {
      ExpectSame(planned.fates, seen.fates);
      ExpectSame(planned.nodes, seen.nodes);
      ExpectSame(planned.gaps, seen.gaps);
      Expect(planned.spare_cpus == seen.spare_cpus, "the spare room is not as planned");
      return Reach(PlanProbe::kExactToTheNode);
    }
    const int mode = std::getenv("MODE") ? std::atoi(std::getenv("MODE")) : 0;
    const auto x = [&](int n, bool bad) {
      if (!bad) return;
      ++probes_[static_cast<int>(PlanProbe::kX1) + n - 1];
      if (n == mode) {
        ExpectSame(planned.fates, seen.fates);
        ExpectSame(planned.gaps, seen.gaps);
        Expect(false, "mode");
      }
    };
    x(1, planned.fates != seen.fates && !waits);
    x(2, planned.fates != seen.fates && waits);
    x(3, planned.nodes != seen.nodes);
    x(4, !std::ranges::includes(planned.gaps, seen.gaps));
    x(5, !std::ranges::includes(seen.gaps, planned.gaps));
    x(6, planned.spare_cpus < seen.spare_cpus);
    x(7, waits);
  }

  void CountKind(const plan::Change& change) {
    using enum plan::Action;
    static const std::map<plan::Action, PlanProbe> kProbes = {
        {kStart, PlanProbe::kStarted},
        {kStop, PlanProbe::kStopped},
        {kRestart, PlanProbe::kRestarted},
        {kMove, PlanProbe::kMoved},
        {kWait, PlanProbe::kLeftWaiting},
        {kReconfigure, PlanProbe::kReconfigured},
        {kGap, PlanProbe::kGap}};
    if (kProbes.contains(change.action)) Reach(kProbes.at(change.action));
    if (change.stops_first) Reach(PlanProbe::kStoppedFirst);
  }

  void Trace(const plan::Plan& plan) {
    dice_.Trace("the plan says: {}", plan::SummaryOf(plan));
    for (const plan::Change& change : plan.changes) {
      dice_.Trace("  {} {}/{} {}: {}", plan::NameOf(change.action), change.app, change.deployment,
                  plan::RankList(change.replicas), plan::NoteOf(change));
    }
  }

  void Edit() {
    const std::string name = dice_.Happens(0.7) ? "a" : "b";
    const bool is_new = !world_.apps.contains(name);
    AppModel app = is_new ? AppModel{.name = name} : world_.apps.at(name);
    const auto changes = [&](double chance) { return dice_.Happens(is_new ? 0.4 : chance); };
    if (changes(0.4)) ++app.version;
    if (has_gangs_ && changes(0.2)) app.gang = AnyGang();
    if (!has_gangs_ && changes(0.1)) app.pipeline = dice_.OneOf(kPipelines);
    if (is_new || changes(0.35)) app.gangs = dice_.Between(1, app.gang ? 3 : 7);
    if (changes(0.1)) app.cpus = dice_.Between(1, 3);
    if (changes(0.05)) app.max_per_node = dice_.Between(0, 2);
    if (changes(0.1)) app.batch_share = dice_.Happens(0.5) ? 0.5 : 0.2;
    if (changes(0.1)) app.max_ongoing_requests = dice_.Between(1, 9);
    if (changes(0.05)) app.exclusive = dice_.Happens(0.4);
    if (changes(0.3)) app.config = dice_.OneOf(kConfigs);
    if (app.gang) app.max_per_node = 0;
    world_.Deploy(app);
  }

  std::optional<spec::GangConfig> AnyGang() {
    if (dice_.Happens(0.15)) return std::nullopt;
    return spec::GangConfig{.size = dice_.Between(1, 4),
                            .strategy = static_cast<spec::Strategy>(dice_.Between(0, 3))};
  }

  protocol::Drain Drain() {
    protocol::Drain drain{AnyNode()};
    if (dice_.Happens(0.3)) drain.deadline = dice_.now() + dice_.Between(2min, 10min);
    world_.engine.Drain(drain.node, drain.deadline);
    return drain;
  }

  NodeName AnyNode() { return dice_.OneOf(world_.engine.nodes()).first; }
  void AddNode() {
    world_.engine.AddNode(fmt::format("n{}", world_.engine.nodes().size()), dice_.Between(1, 8));
  }
  void Reach(PlanProbe probe) { ++probes_[static_cast<std::size_t>(probe)]; }

  static constexpr std::array<std::optional<int>, 4> kConfigs = {std::nullopt, 1, 2, 3};
  static constexpr std::array<std::optional<double>, 4> kCapacities = {std::nullopt, 0, 30, 50};
  // Those that do not autoscale.
  static constexpr std::array kPipelines = {Pipeline::kAlone, Pipeline::kToA, Pipeline::kToC};

  World world_;
  Universe& dice_;
  bool has_gangs_ = false;
  std::vector<std::int64_t> probes_ =
      std::vector<std::int64_t>(static_cast<std::size_t>(PlanProbe::kCount));
};

}  // namespace

std::vector<std::int64_t> RunPlanScenario(std::uint64_t seed, std::ostream* trace) {
  return PlanScenario(seed, trace).Run();
}

}  // namespace muster::sim
