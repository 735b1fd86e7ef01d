#include "plan/model_cluster.h"

#include <map>
#include <utility>

#include "base/overloaded.h"
#include "core/orders.h"

namespace muster::plan {
namespace {

constexpr const char* kModelGateway = "gateway";
constexpr Term kModelTerm = 1;
// Room is never free in the very step that releases it.
constexpr Duration kTimeToFree{1};

// They waited in the order of their epochs, and a repeat keeps its turn.
std::map<Epoch, const protocol::ReservationRequest*> RequestsInTurn(const core::Step& step) {
  std::map<Epoch, const protocol::ReservationRequest*> requests;
  for (const core::Command& command : step.commands) {
    const auto* reserve = std::get_if<core::Reserve>(&command);
    if (reserve != nullptr) requests.emplace(reserve->request.epoch, &reserve->request);
  }
  return requests;
}

}  // namespace

ModelCluster::ModelCluster(Stage& stage, const Snapshot& snapshot)
    : stage_(stage),
      core_(snapshot.cluster, kModelTerm, {kModelGateway}),
      runners_(stage.agenda,
               {.on_report = [this](protocol::RunnerReported report) { Hear(std::move(report)); },
                .describe =
                    [this](const std::string& app) {
                      return stage_.descriptions.Of(state().apps.at(app).intent.submission);
                    }}) {
  stage_.engine.Open(snapshot.cluster, snapshot.floor);
  const core::Step step = core_.Recover(
      snapshot.records, {.held = snapshot.held, .drains = snapshot.drains}, stage.agenda.now());
  for (const auto& [epoch, request] : RequestsInTurn(step)) Reserve(*request);
  Run(step);
  Tell(core::GatewayConnected{kModelGateway});
  AdoptRunners();
  // Only now, so that the gateway has seen the routes that a new drain empties.
  Tell(protocol::EngineEvent(protocol::NodesDraining{stage.drains}));
}

bool ModelCluster::Work() {
  for (bool worked = false;; worked = true) {
    // After each input, since two that are due together here come in either order in life.
    for (protocol::EngineEvent& event : stage_.engine.Settle(state().cluster)) {
      Hear(std::move(event));
    }
    if (inbox_.empty()) return worked;
    stage_.checkpoint();
    const core::Input input = std::move(inbox_.front());
    inbox_.pop_front();
    Run(core_.Handle(input, stage_.agenda.now()));
  }
}

// A successor that had begun to start begins again.
void ModelCluster::AdoptRunners() {
  const auto adopt = [this](const core::Deployment& deployment, const core::Slot& slot) {
    for (const core::Gang* gang : slot.Gangs()) {
      for (int member = 0; std::cmp_less(member, gang->members.size()); ++member) {
        if (slot.IsSuccessor(*gang)) {
          runners_.AddIdle(gang->epoch(), member);
        } else {
          const protocol::Standing standing = core::StandingOf(deployment, slot, *gang, member);
          runners_.AddReady(gang->epoch(), member, {gang->record.tuning, standing});
        }
      }
    }
  };
  for (const auto& [name, app] : state().apps) {
    for (const auto& [row, deployment] : app.deployments) {
      for (const auto& [ranks, slot] : deployment.slots) adopt(deployment, slot);
    }
  }
}

void ModelCluster::Run(const core::Step& step) {
  const Overloaded run{
      [&](const core::Reserve& reserve) { Reserve(reserve.request); },
      [&](const core::SendOrders& to) { runners_.Send(to.epoch, to.member, to.orders); },
      [&](const core::Release& release) { Release(release.epoch); },
      [&](const core::SendRoutes& routes) { Route(routes); },
      [&](const protocol::Event& event) {
        if (event.kind == "config_warning") stage_.config_warnings.insert(event.message);
      },
  };
  for (const core::Command& command : step.commands) std::visit(run, command);
}

// No autoscaling policy is run. Its process would hold no room.
void ModelCluster::Reserve(const protocol::ReservationRequest& request) {
  if (!state().deciders.contains(request.epoch)) stage_.engine.Reserve(state().cluster, request);
}

void ModelCluster::Release(Epoch epoch) {
  runners_.Remove(epoch);
  if (!stage_.engine.Holds(state().cluster, epoch)) {
    return stage_.engine.Release(state().cluster, epoch);
  }
  stage_.agenda.After(kTimeToFree,
                      [this, epoch] { stage_.engine.Release(state().cluster, epoch); });
}

void ModelCluster::Route(const core::SendRoutes& routes) {
  gateway_.Take(routes.update, state());
  Tell(core::GatewayConfirmed{routes.gateway, {kModelTerm, routes.update.sequence}});
}

void ModelCluster::Hear(protocol::EngineEvent event) {
  const auto* held = std::get_if<protocol::ReservationHeld>(&event);
  const Epoch epoch = held != nullptr ? held->epoch : 0;
  const std::size_t members = held != nullptr ? held->seats.size() : 0;
  Tell(std::move(event));
  for (int member = 0; std::cmp_less(member, members); ++member) runners_.AddIdle(epoch, member);
}

}  // namespace muster::plan
