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

void ExpectSame(std::string_view subject, const Facts& planned, const Facts& seen) {
  std::vector<std::string> unseen;
  std::vector<std::string> unplanned;
  std::ranges::set_difference(planned, seen, std::back_inserter(unseen));
  std::ranges::set_difference(seen, planned, std::back_inserter(unplanned));
  Expect(planned == seen, "{}: only the plan has [{}], and only the world has [{}]", subject,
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
    world_.engine.decides_by_step = true;
    has_gangs_ = dice_.Happens(0.4);
    has_ample_room_ = dice_.Happens(0.3);
    for (int nodes = dice_.Between(1, 6); nodes > 0; --nodes) AddNode();
    for (int left = dice_.Between(4, 10); left > 0; --left) {
      if (dice_.Happens(0.1)) AddNode();
      if (dice_.Happens(0.2)) world_.engine.Undrain(AnyNode());
      Expect(dice_.RunFor(2h), "the service does not go quiet");
      if (dice_.Happens(0.1)) {
        PlanMidway();
      } else {
        PlanAndChange();
      }
    }
    return probes_;
  }

 private:
  // The controller hears of a change only once the world runs.
  void PlanAndChange() {
    plan::Question question = CopyTheState();
    if (world_.apps.empty() || dice_.Happens(0.7)) {
      Edit();
    } else if (dice_.Happens(0.7)) {
      question.drain = Drain();
    } else if (dice_.Happens(0.5)) {
      world_.SetCapacity(dice_.OneOf(kCapacities));
    } else {
      world_.Delete(std::string(dice_.OneOf(world_.apps).first));
    }
    const plan::Plan plan = Foresee(std::move(question));
    if (plan.races) return JudgeInexact(AccountOf(plan), Observe(world_));
    JudgeExact(AccountOf(plan), Observe(world_));
  }

  // Gaps that are open already are not foreseen, so only the fates count.
  void PlanMidway() {
    Edit();
    dice_.RunFor(dice_.Between(0ms, 4s));
    const Account planned = AccountOf(Foresee(CopyTheState()));
    const Account seen = Observe(world_);
    if (planned.ran_short || seen.ran_short) return;
    ExpectSame("the rest", planned.fates, seen.fates);
    if (!seen.fates.empty()) Reach(PlanProbe::kPlannedMidway);
  }

  plan::Question CopyTheState() {
    plan::Snapshot snapshot =
        plan::TakeSnapshot(world_.controller->state(), FloorOf(world_.engine));
    // Not always, since it takes longer than all the rest.
    if (dice_.Happens(0.1)) snapshot = plan::DecodeSnapshot(plan::EncodeSnapshot(snapshot));
    plan::Question question{.nodes = snapshot.floor.nodes, .now = dice_.now()};
    question.clusters.push_back(std::move(snapshot));
    return question;
  }

  // With the config as it is now.
  plan::Plan Foresee(plan::Question question) {
    question.record = {
        .revision = world_.target.revision,
        .intent = {.apps = world_.target.apps, .target_capacity = world_.target.capacity},
        .fleet = {.clusters = {{.id = question.clusters.front().cluster}}}};
    for (const auto& [name, app] : world_.apps) {
      question.descriptions[name] = DescriptionOf(app.pipeline);
    }
    plan::Plan plan = plan::Foresee(question, [] {});
    Reach(PlanProbe::kPlanned);
    for (const plan::Change& change : plan.changes) CountKind(change);
    if (dice_.tracing()) Trace(plan);
    return plan;
  }

  void JudgeExact(const Account& planned, const Account& seen) {
    ExpectSame("exact fates", planned.fates, seen.fates);
    ExpectSame("exact nodes", planned.nodes, seen.nodes);
    ExpectSameLapses(planned, seen);
    Expect(planned.spare_cpus == seen.spare_cpus, "the spare room is {}, and not {} as planned",
           seen.spare_cpus, planned.spare_cpus);
    Reach(PlanProbe::kExactToTheNode);
  }

  // Timing may choose other nodes. Only where room is short may that change what else happens.
  void JudgeInexact(const Account& planned, const Account& seen) {
    if (planned.ran_short || seen.ran_short) {
      return Reach(planned.fates == seen.fates ? PlanProbe::kShortYetRight
                                               : PlanProbe::kOrderMattered);
    }
    ExpectSame("fates", planned.fates, seen.fates);
    ExpectSameLapses(planned, seen);
    Reach(PlanProbe::kExactButForNodes);
  }

  // Timing decides whether a replica is back from reconfiguring before others have made room, and
  // which ranks lapse while gangs change their size.
  void ExpectSameLapses(const Account& planned, const Account& seen) const {
    const auto reconfigured = [](const std::string& fate) {
      return fate.ends_with("reconfigured");
    };
    if (!planned.ran_short || std::ranges::none_of(planned.fates, reconfigured)) {
      ExpectSame("gaps", planned.gaps, seen.gaps);
    }
    if (!has_gangs_) ExpectSame("ranks stopped first", planned.emptied, seen.emptied);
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
    dice_.Trace("the {} plan says: {}", plan.races ? "inexact" : "exact", plan::SummaryOf(plan));
    for (const plan::Change& change : plan.changes) {
      dice_.Trace("  {} {}/{} {}: {}", plan::NameOf(change.action), change.app, change.deployment,
                  plan::RankList(change.replicas), plan::NoteOf(change));
    }
  }

  void Edit() {
    if (dice_.Happens(0.15)) return world_.DeployTogether({Edited("a"), Edited("b")});
    world_.Deploy(Edited(dice_.Happens(0.7) ? "a" : "b"));
  }

  AppModel Edited(const std::string& name) {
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
    return app;
  }

  std::optional<spec::GangConfig> AnyGang() {
    if (dice_.Happens(0.15)) return std::nullopt;
    return spec::GangConfig{.size = dice_.Between(1, 4),
                            .strategy = static_cast<spec::Strategy>(dice_.Between(0, 3))};
  }

  protocol::Drain Drain() {
    protocol::Drain drain{AnyNode()};
    // One that fell while replicas start would make their speed matter.
    if (dice_.Happens(0.4)) {
      drain.deadline = dice_.now() + (dice_.Happens(0.4) ? Duration() : dice_.Between(2min, 10min));
    }
    world_.engine.Drain(drain.node, drain.deadline);
    return drain;
  }

  NodeName AnyNode() { return dice_.OneOf(world_.engine.nodes()).first; }
  void AddNode() {
    const int cpus = has_ample_room_ ? dice_.Between(20, 60) : dice_.Between(1, 8);
    world_.engine.AddNode(fmt::format("n{}", world_.engine.nodes().size()), cpus);
  }
  void Reach(PlanProbe probe) { ++probes_[static_cast<std::size_t>(probe)]; }

  static constexpr std::array<std::optional<int>, 4> kConfigs = {std::nullopt, 1, 2, 3};
  static constexpr std::array<std::optional<double>, 4> kCapacities = {std::nullopt, 0, 30, 50};
  // Those that do not autoscale.
  static constexpr std::array kPipelines = {Pipeline::kAlone, Pipeline::kToA, Pipeline::kToC};

  World world_;
  Universe& dice_;
  bool has_gangs_ = false;
  bool has_ample_room_ = false;
  std::vector<std::int64_t> probes_ =
      std::vector<std::int64_t>(static_cast<std::size_t>(PlanProbe::kCount));
};

}  // namespace

std::vector<std::int64_t> RunPlanScenario(std::uint64_t seed, std::ostream* trace) {
  return PlanScenario(seed, trace).Run();
}

}  // namespace muster::sim
