#include "controller/controller.h"

#include <utility>

#include "base/overloaded.h"
#include "protocol/event_tally.h"

namespace muster::controller {
namespace {

constexpr Duration kRetryPause = std::chrono::seconds(1);
constexpr std::size_t kMaxRecentEvents = 100;

}  // namespace

Controller::Controller(net::Loop& loop, Site& site, ClusterId cluster, net::LinkAddress address,
                       std::optional<LineFile> event_file)
    : loop_(loop),
      site_(site),
      cluster_(std::move(cluster)),
      event_file_(std::move(event_file)),
      operators_(loop, std::move(address),
                 {.on_connect = [this](Peer peer) { Greet(peer); },
                  .on_message = [this](Peer peer, auto text) { Receive(peer, text); }}),
      restart_(loop),
      answer_(loop),
      snapshots_(loop) {
  StartSession();
}

void Controller::StartSession() {
  try {
    session_.emplace(loop_, site_, cluster_,
                     Session::Handlers{
                         .on_event = [this](const protocol::Event& event) { Announce(event); },
                         .on_settled = [this] { Report(); },
                         .on_broken = [this](std::string cause) { Fail(std::move(cause)); },
                     });
  } catch (const UnreadableRecord& error) {
    Fail(error.what());
    return restart_.Cancel();
  } catch (const std::runtime_error& error) {
    return Fail(error.what());
  }
  broken_ = false;
  if (target_) session_->Handle(*target_);
}

void Controller::Fail(std::string cause) {
  if (cause != last_fault_) {
    Announce(
        {.time = loop_.Now(),
         .severity = Severity::kWarning,
         .kind = "paused",
         .message = "The controller is paused, and frees and stops nothing meanwhile: " + cause});
  }
  last_fault_ = std::move(cause);
  broken_ = true;
  Report();
  restart_.After(Duration::zero(), [this] {
    session_.reset();
    restart_.After(kRetryPause, [this] { StartSession(); });
  });
}

void Controller::Announce(const protocol::Event& event) {
  Log(event.severity, event.message);
  protocol::CountEvent(tally_, event);
  if (event_file_) return event_file_->Append(protocol::Encode(event));
  if (recent_events_.size() == kMaxRecentEvents) recent_events_.pop_front();
  recent_events_.push_back(event);
  Send(protocol::EventsNoted{{event}});
}

void Controller::Greet(Peer peer) {
  if (recent_events_.empty()) return;
  const protocol::EventsNoted recent{{recent_events_.begin(), recent_events_.end()}};
  operators_.Send(peer, protocol::Encode(protocol::FromController(recent)));
}

void Controller::Receive(Peer peer, std::string_view text) {
  auto message = protocol::Decode<protocol::ToController>(text);
  std::visit(Overloaded{
                 [&](protocol::Target& target) {
                   target_ = std::move(target);
                   if (!broken_) session_->Handle(*target_);
                 },
                 [&](protocol::SnapshotRequest& request) { SendSnapshot(peer, request.id); },
                 [&](protocol::NodesChanged&) {
                   if (!broken_) session_->RefreshNodes();
                 },
                 [&](protocol::StatusRequest& request) { Ask({peer, request.id}); },
             },
             message);
}

void Controller::Ask(Question question) {
  questions_.push_back(question);
  // Later, so that what the engine has queued in answer to earlier messages comes first.
  answer_.After(Duration::zero(), [this] {
    if (broken_ || session_->Settled()) Answer();
  });
}

void Controller::SendSnapshot(Peer peer, std::int64_t id) {
  const auto send = [this, peer](const std::string& message) { operators_.Send(peer, message); };
  if (broken_) return send(SnapshotDesk::Refusal(id, "the controller cannot work: " + last_fault_));
  scheduler::Floor floor = session_->Survey();
  snapshots_.Answer(id, session_->state(), std::move(floor), send);
}

void Controller::Report() {
  if (std::exchange(watched_, false)) Send(protocol::StatusChanged{});
  Answer();
}

void Controller::Answer() {
  if (questions_.empty()) return;
  protocol::StatusReply reply;
  if (broken_) {
    reply.error = last_fault_;
  } else {
    reply.status = session_->Status();
    protocol::KeepOnlyPresent(tally_, *reply.status);
    reply.status->tally = tally_;
  }
  for (const Question& question : std::exchange(questions_, {})) {
    reply.id = question.id;
    operators_.Send(question.peer, protocol::Encode(protocol::FromController(reply)));
  }
  watched_ = true;
}

void Controller::Send(const protocol::FromController& message) {
  operators_.Broadcast(protocol::Encode(message));
}

}  // namespace muster::controller
