#include "controller/main.h"

#include <csignal>

#include "base/overloaded.h"
#include "base/process.h"
#include "controller/session.h"

namespace muster::controller {
namespace {

using Peer = net::LinkServer::Peer;

constexpr Duration kRetryPause = std::chrono::seconds(1);

// Talks to the operator, and keeps a session going. A session that cannot store is dropped whole
// and a new one recovers, so a full disk takes the same well-trodden path as a crash.
class Controller {
 public:
  Controller(net::Loop& loop, const protocol::Layout& layout, ClusterId cluster)
      : loop_(loop),
        layout_(layout),
        cluster_(std::move(cluster)),
        events_(layout.ClusterLogs() / cluster_ / "events.log"),
        operators_(loop, layout.ControllerSocket(cluster_),
                   {.on_message = [this](Peer peer, auto text) { Receive(peer, text); }}),
        restart_(loop) {
    StartSession();
  }

 private:
  struct Question {
    Peer peer = 0;
    std::int64_t id = 0;
  };

  void StartSession() {
    try {
      session_.emplace(loop_, layout_, cluster_, events_,
                       Session::Handlers{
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

  void Fail(std::string cause) {
    if (cause != last_fault_) {
      const protocol::Event event{
          .time = loop_.Now(),
          .severity = Severity::kWarning,
          .kind = "paused",
          .message = "The controller is paused, and frees and stops nothing meanwhile: " + cause};
      Log(event.severity, event.message);
      events_.Append(protocol::Encode(event));
    }
    last_fault_ = std::move(cause);
    broken_ = true;
    Report();
    restart_.After(Duration::zero(), [this] {
      session_.reset();
      restart_.After(kRetryPause, [this] { StartSession(); });
    });
  }

  void Receive(Peer peer, std::string_view text) {
    auto message = protocol::Decode<protocol::ToController>(text);
    std::visit(Overloaded{
                   [&](protocol::Target& target) {
                     target_ = std::move(target);
                     if (!broken_) session_->Handle(*target_);
                   },
                   [&](protocol::NodesChanged&) {
                     if (!broken_) session_->RefreshNodes();
                   },
                   [&](protocol::StatusRequest& request) { Ask({peer, request.id}); },
               },
               message);
  }

  void Ask(Question question) {
    questions_.push_back(question);
    // Posted, so that what the engine has queued in answer to earlier messages comes first.
    loop_.Post([this] {
      if (broken_ || session_->Settled()) Answer();
    });
  }

  void Report() {
    if (std::exchange(watched_, false)) Send(protocol::StatusChanged{});
    Answer();
  }

  void Answer() {
    if (questions_.empty()) return;
    protocol::StatusReply reply;
    if (broken_) {
      reply.error = last_fault_;
    } else {
      reply.status = session_->Status();
    }
    for (const Question& question : std::exchange(questions_, {})) {
      reply.id = question.id;
      operators_.Send(question.peer, protocol::Encode(protocol::FromController(reply)));
    }
    watched_ = true;
  }

  void Send(const protocol::FromController& message) {
    operators_.Broadcast(protocol::Encode(message));
  }

  net::Loop& loop_;
  const protocol::Layout& layout_;
  ClusterId cluster_;
  LineFile events_;
  net::LinkServer operators_;
  net::Timer restart_;
  std::optional<Session> session_;
  std::optional<protocol::Target> target_;
  std::vector<Question> questions_;
  bool watched_ = true;  // The operator wants to hear of the next change.
  bool broken_ = true;
  std::string last_fault_;
};

}  // namespace

int Main() {
  const auto bootstrap = protocol::Decode<protocol::ControllerBootstrap>(ReadBootstrap());
  const protocol::Layout layout(bootstrap.state_dir);
  LogToFile(layout.ClusterLogs() / bootstrap.cluster / "controller.log");
  net::Loop loop;
  loop.OnSignals({SIGTERM, SIGINT}, [&](int) { loop.Stop(); });
  Controller controller(loop, layout, bootstrap.cluster);
  loop.Run();
  return 0;
}

}  // namespace muster::controller
