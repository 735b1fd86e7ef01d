#include "engine/kubernetes/runner_links.h"

#include "protocol/pod.h"

namespace muster::engine::pods {

RunnerLinks::RunnerLinks(net::Loop& loop, std::string key, Handlers handlers)
    : loop_(loop), key_(std::move(key)), handlers_(std::move(handlers)) {}

void RunnerLinks::Open(const Dial& dial) {
  Runner& runner = runners_[dial.pod];
  runner.part = dial.part;
  if (dial.part.seat) seats_[{dial.part.epoch, dial.part.member}] = &runner;
  const auto on_connect = [this, &runner] {
    runner.reconnected = true;
    handlers_.on_reach(runner.part, true);
  };
  runner.link.emplace(
      loop_, net::KeyedPort{{dial.ip, protocol::pod::kLinkPort}, dial.pod, key_},
      net::Link::Handlers{
          .on_connect = on_connect,
          .on_message = [this, &runner](std::string_view line) { Receive(runner, line); },
          .on_disconnect = [this, &runner] { handlers_.on_reach(runner.part, false); }});
}

void RunnerLinks::Close(const std::string& pod) {
  const Part& part = runners_.at(pod).part;
  if (part.seat) seats_.erase({part.epoch, part.member});
  runners_.erase(pod);
}

void RunnerLinks::Send(Epoch epoch, int member, const protocol::Orders& orders) {
  if (const auto seat = seats_.find({epoch, member}); seat != seats_.end()) {
    seat->second->link->Send(protocol::Encode(protocol::ToRunner(orders)));
  }
}

void RunnerLinks::Receive(Runner& runner, std::string_view line) {
  auto message = protocol::Decode<protocol::FromRunner>(line);
  if (auto* report = std::get_if<protocol::Report>(&message)) {
    handlers_.on_report(runner.part, std::move(*report), std::exchange(runner.reconnected, false));
  } else if (handlers_.grant_rank_lease(runner.part)) {
    const protocol::RankLeaseGranted granted{std::get<protocol::RankLeaseAsked>(message).serial};
    runner.link->Send(protocol::Encode(protocol::ToRunner(granted)));
  }
}

}  // namespace muster::engine::pods
