#include "pod_world.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "base/overloaded.h"

namespace muster::engine::pods {

constexpr Duration kTick{100};

spec::PodConfig PlainConfig() {
  return {.groups = {
              {.name = "workers", .pod_template = R"({"spec":{"containers":[{"image":"app"}]}})"}}};
}

Node ReadyNode(const NodeName& name, int cpus, spec::Labels labels) {
  labels.emplace(spec::kNodeIdLabel, name);
  return {name, std::move(labels), {{"cpu", cpus * spec::kResourceUnit}}, true};
}

protocol::ReservationRequest Gang(Epoch epoch, int members) {
  protocol::ReservationRequest request{.epoch = epoch, .group = "g", .moves = true};
  for (int member = 0; member < members; ++member) request.bundles.push_back({Cpus(1), {}, member});
  return request;
}

PodWorld::PodWorld(spec::PodConfig config, const std::vector<Node>& given, unsigned seed)
    : config_(std::move(config)), random_(seed) {
  for (const Node& node : given) nodes[node.name] = node;
  RestartController();
}

void PodWorld::Run(Duration span) {
  for (const Time end = now + span; now < end;) Tick();
}

Duration PodWorld::Until(const std::function<bool()>& condition) {
  const Time start = now;
  while (!condition() && now < start + std::chrono::minutes(10)) Tick();
  EXPECT_TRUE(condition());
  return now - start;
}

void PodWorld::Hold(const protocol::ReservationRequest& request) {
  foreman_->Reserve(request);
  Until([&] { return held.contains(request.epoch); });
}

void PodWorld::SetNode(const Node& node) { foreman_->SeeNode(nodes[node.name] = node); }

void PodWorld::CutOff(const NodeName& name) {
  silent_.insert(name);
  nodes.at(name).ready = false;
  SetNode(nodes.at(name));
  for (const auto& [pod_name, entry] : pods_) {
    if (entry.pod.node == name) foreman_->SetReachable(*entry.pod.part, false, now);
  }
}

protocol::Inventory PodWorld::RestartController() {
  foreman_.emplace("service-one", ++term_, config_);
  for (const auto& [name, entry] : pods_) foreman_->SeePod(entry.pod);
  for (const auto& [name, node] : nodes) foreman_->SeeNode(node);
  return foreman_->Recover(now);
}

std::vector<Pod> PodWorld::PodsOf(Epoch epoch) const {
  std::vector<Pod> pods;
  for (const auto& [name, entry] : pods_) {
    if (entry.pod.part->epoch == epoch) pods.push_back(entry.pod);
  }
  return pods;
}

void PodWorld::Tick() {
  now += kTick;
  const Step step = foreman_->Advance(now);
  for (const auto& event : step.events) Note(event);
  for (const Command& command : step.commands) Obey(command);

  std::vector<std::string> names;
  names.reserve(pods_.size());
  for (const auto& [name, entry] : pods_) names.push_back(name);
  std::ranges::shuffle(names, random_);
  for (const std::string& name : names) {
    Entry& entry = pods_.at(name);
    Pod& pod = entry.pod;
    if (silent_.contains(pod.node)) continue;
    if (pod.node.empty()) {
      Schedule(entry);
    } else {
      pod.ip = "10.0.0.1";
      pod.running = !pod.deleting;
      pod.exited = pod.deleting;
    }
    foreman_->SeePod(pod);
    if (pod.exited) Remove(name);
  }
}

void PodWorld::Obey(const Command& command) {
  std::visit(Overloaded{
                 [&](const CreatePod& create) {
                   ++created;
                   const Pod pod{.name = create.name, .part = create.plan.part};
                   EXPECT_TRUE(pods_.emplace(create.name, Entry{pod, create.plan}).second);
                 },
                 [&](const DeletePod& deletion) {
                   Pod& pod = pods_.at(deletion.name).pod;
                   pod.deleting = true;
                   pod.ending = "its Pod was deleted";
                   if (deletion.force || pod.node.empty()) Remove(deletion.name);
                 },
                 [&](const Dial& dial) {
                   if (silent_.contains(pods_.at(dial.pod).pod.node)) return;
                   foreman_->SetReachable(dial.part, true, now);
                 },
                 [](const HangUp&) {},
             },
             command);
}

void PodWorld::Note(const protocol::EngineEvent& event) {
  std::visit(Overloaded{
                 [&](const protocol::ReservationWaiting& told) { waiting[told.epoch] = told; },
                 [&](const protocol::ReservationHeld& told) {
                   held[told.answers != 0 ? told.answers : told.epoch] = told;
                 },
                 [&](const protocol::ReservationLost& told) { lost.emplace(told.epoch, told); },
                 [&](const protocol::ReservationGone& told) { gone.insert(told.epoch); },
                 [](const auto&) {},
             },
             event);
}

void PodWorld::Schedule(Entry& entry) {
  const auto cpus_of = [](const Entry& one) {
    return one.plan.requests.contains("cpu") ? one.plan.requests.at("cpu") : 0;
  };
  entry.pod.unschedulable = "0/2 nodes are available: 2 Insufficient cpu. preemption: none.";
  for (const auto& [name, node] : nodes) {
    std::int64_t free = node.allocatable.at("cpu");
    for (const auto& [pod_name, other] : pods_) free -= other.pod.node == name ? cpus_of(other) : 0;
    if (!node.ready || node.draining || !entry.plan.Allows(node) || free < cpus_of(entry)) continue;
    entry.pod.node = name;
    entry.pod.unschedulable.clear();
    return;
  }
}

void PodWorld::Remove(const std::string& name) {
  foreman_->ForgetPod(name);
  pods_.erase(name);
}

}  // namespace muster::engine::pods
