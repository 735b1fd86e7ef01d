#include <sys/socket.h>

#include "base/json.h"
#include "net/channel.h"
#include "runner/workload.h"

namespace muster::runner {
namespace {

using nlohmann::json;

constexpr int kHostProtocolVersion = 1;

json SettingsMessage(const protocol::Settings& settings) {
  return {{"user_config", settings.tuning.user_config},
          {"max_ongoing_requests", settings.tuning.max_ongoing_requests},
          {"logging_config", settings.tuning.logging_config},
          {"node_rank", settings.standing.node_rank},
          {"local_rank", settings.standing.local_rank},
          {"world_size", settings.standing.world_size}};
}

json GangMessage(const std::optional<protocol::GangIdentity>& gang) {
  if (!gang) return nullptr;
  json replicas = json::array();
  for (const protocol::Peer& peer : gang->peers) replicas.push_back(peer.replica);
  return {{"id", gang->id},
          {"rank", gang->rank},
          {"size", gang->peers.size()},
          {"replicas", replicas},
          {"reservation", gang->reservation}};
}

json FirstMessage(const protocol::Layout& layout, const protocol::Orders& orders) {
  const spec::Code& code = orders.launch.code;
  if (orders.job == protocol::Job::kWork) return {{"type", "work"}, {"brief", code.args}};
  const json code_message = {
      {"import_path", code.import_path},
      {"args", code.args},
      {"grpc_servicers", code.grpc_servicers},
      {"pickle_file", code.pickle.empty() ? "" : (layout.Code() / code.pickle).string()}};
  if (orders.job == protocol::Job::kImport) return {{"type", "import"}, {"code", code_message}};
  if (orders.job == protocol::Job::kDecide) return {{"type", "decide"}, {"code", code_message}};
  return {{"type", "serve"},
          {"code", code_message},
          {"app", orders.identity.app},
          {"deployment", orders.launch.deployment},
          {"replica", orders.identity.replica},
          {"rank", orders.identity.rank},
          {"gang", GangMessage(orders.identity.gang)},
          {"settings", SettingsMessage(orders.settings)}};
}

// Empty for a type that a later host may add.
std::optional<Event> DecodeEvent(std::string_view line) {
  try {
    const json message = json::parse(line);
    if (message.at("v").get<double>() > kHostProtocolVersion) {
      return event::Failed{"The muster package is newer than this Muster: install the same one."};
    }
    const std::string type = message.at("type");
    if (type == "installing") return event::Installing{message.at("progress")};
    if (type == "installed") return event::Installed{};
    if (type == "starting") return event::Starting{message.at("progress"), message.at("stack")};
    if (type == "ready") return event::Ready{};
    if (type == "configured") return event::Configured{};
    if (type == "described") return event::Described{message.at("description")};
    if (type == "failed") return event::Failed{message.at("error")};
    if (type == "health") return event::Health{message.value("error", "")};
    if (type == "answer") return event::Answered{message.get<protocol::Query>()};
    return std::nullopt;
  } catch (const std::exception& error) {
    return event::Failed{std::string("Something wrote to descriptor 3, which is Muster's: ") +
                         error.what()};
  }
}

class PythonHost final : public Workload {
 public:
  PythonHost(net::Loop& loop, Fd socket, Observer observer)
      : socket_(socket.get()),
        channel_(loop, std::move(socket),
                 {.on_message =
                      [observer = std::move(observer)](std::string_view line) {
                        if (const auto event = DecodeEvent(line)) observer(*event);
                      },
                  .on_close = [this] { OnClose(); }}) {}

  void Send(json message) {
    message["v"] = kHostProtocolVersion;
    channel_.Send(Dump(message));
  }

  void Configure(const action::Configure& configure) override {
    Send({{"type", "configure"},
          {"settings", SettingsMessage(configure.settings)},
          {"force", configure.force}});
  }

  void CheckHealth() override { Send({{"type", "check_health"}}); }

  void Ask(const protocol::Query& question) override {
    Send({{"type", "question"}, {"serial", question.serial}, {"body", question.body}});
  }

  // The host's last words may still be in the socket.
  void Finish(net::Callback done) override {
    if (closed_) return done();
    done_ = std::move(done);
    ::shutdown(socket_, SHUT_RD);
  }

 private:
  void OnClose() {
    closed_ = true;
    if (done_) done_();
  }

  int socket_;  // The channel's, until it closes.
  net::Channel channel_;
  bool closed_ = false;
  net::Callback done_;
};

// Hears the installer, and then passes all on to the workload of the command that it turns into.
class InstalledCommand final : public Workload {
 public:
  InstalledCommand(net::Loop& loop, Fd socket, Observer observer, Start start)
      : start_(std::move(start)),
        installer_(loop, std::move(socket),
                   [this, observer = std::move(observer)](const Event& event) {
                     if (std::holds_alternative<event::Installed>(event) && start_) {
                       command_ = std::exchange(start_, nullptr)();
                     }
                     observer(event);
                   }) {}

  void Configure(const action::Configure& configure) override { command_->Configure(configure); }
  void CheckHealth() override { command_->CheckHealth(); }

  void Finish(net::Callback done) override {
    start_ = nullptr;
    installer_.Finish(
        [this, done = std::move(done)] { command_ ? command_->Finish(done) : done(); });
  }

 private:
  Start start_;
  PythonHost installer_;
  std::unique_ptr<Workload> command_;
};

}  // namespace

std::unique_ptr<Workload> AwaitInstaller(net::Loop& loop, Fd socket, Workload::Observer observer,
                                         Workload::Start start) {
  return std::make_unique<InstalledCommand>(loop, std::move(socket), std::move(observer),
                                            std::move(start));
}

std::unique_ptr<Workload> TalkToPythonHost(net::Loop& loop, Fd socket,
                                           const protocol::Layout& layout,
                                           const protocol::Orders& orders,
                                           Workload::Observer observer) {
  auto host = std::make_unique<PythonHost>(loop, std::move(socket), std::move(observer));
  host->Send(FirstMessage(layout, orders));
  return host;
}

}  // namespace muster::runner
