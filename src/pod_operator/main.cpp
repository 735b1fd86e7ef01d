#include "pod_operator/main.h"

#include <csignal>
#include <cstdlib>
#include <optional>
#include <tuple>

#include <boost/algorithm/string/trim.hpp>

#include "kube/election.h"
#include "kube/own_pod.h"
#include "pod_operator/tenure.h"
#include "protocol/pod_site.h"

namespace muster::service {
namespace {

constexpr Duration kCandidacyPause = std::chrono::seconds(2);

std::string RequiredVariable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr)
    throw Error(fmt::format("{} is not set; `muster kube-manager` sets it", name));
  return value;
}

// One try at leading: reads the resource, stands for election, and serves until it has to stop. It
// has a loop of its own, so that nothing of it is left to run after that.
class Candidacy {
 public:
  enum class End { kStopped, kLost, kOther };

  explicit Candidacy(bool after_outage)
      : after_outage_(after_outage), client_(loop_, kube::InClusterCredentials()), pause_(loop_) {}

  End Run() {
    loop_.OnSignals({SIGTERM, SIGINT}, [this](int) { Finish(End::kStopped); });
    Excuse("this operator does not lead yet");
    loop_.Post([this] { Attempt(&Candidacy::Stand); });
    loop_.Run();
    // First, since a change that is under way may take long to give up.
    if (election_ && end_ == End::kStopped) election_->Release();
    return end_;
  }

 private:
  void Stand() {
    const kube::Json resource = ReadResource();
    site_.resource = kube::AsOwner(kube::kMusterService, resource);
    const kube::Json own = client_.Call(client_.In(kube::kPod).Get(pod_.name)).Object();
    site_.pull_policy = kube::TextAt(own, "/spec/containers/0/imagePullPolicy");
    site_.pull_secrets = own.at("spec").value("imagePullSecrets", kube::Json());
    const auto on_lost = [this] {
      LogWarning("lost the Lease; all runs on as it is until an operator has it");
      Finish(End::kLost);
    };
    election_.emplace(client_,
                      kube::ElectionOptions{.lease = site_.names.Operator(),
                                            .identity = pod_.name,
                                            .labels = site_.names.LabelsOf(kube::role::kOperator),
                                            .owner = site_.resource,
                                            .on_won = [this] { Attempt(&Candidacy::Lead); },
                                            .on_lost = on_lost});
  }

  void Lead() {
    const kube::Json resource = ReadResource();
    if (kube::UidOf(resource) != site_.resource.uid) throw Error("the MusterService is another");
    standby_.reset();
    tenure_.emplace(
        client_, site_, resource, Listen(),
        TenureOptions{.token = boost::trim_copy(ReadFile(kube::kTokenFile)),
                      .control_key = pod_.Key(protocol::pod::kControlKey),
                      .replica_key = pod_.Key(protocol::pod::kReplicaKey),
                      .metrics_listener = net::ListenTcp({pod_.AnyHost(), protocol::kMetricsPort}),
                      .metrics_address = {pod_.ip, protocol::kMetricsPort},
                      .after_outage = after_outage_,
                      .leading = [this] { return election_->leading(); },
                      .on_end = [this] { Finish(End::kOther); }});
    LogInfo("leading {}/{}", site_.space, site_.names.service);
  }

  kube::Json ReadResource() {
    const kube::Reply reply =
        client_.Call(client_.In(kube::kMusterService).Get(site_.names.service));
    reply.Check("read the MusterService");
    kube::Json resource = reply.Object();
    if (!IsLive(resource)) throw Error("the MusterService is being deleted");
    return resource;
  }

  // It does not end the process, which the kubelet would restart ever more slowly.
  void Attempt(void (Candidacy::*step)()) {
    try {
      (this->*step)();
    } catch (const Error& error) {
      LogWarning("{}", error.what());
      Excuse(error.what());
      pause_.After(kCandidacyPause, [this] { Finish(End::kOther); });
    }
  }

  void Excuse(const std::string& why) {
    const auto refuse = [why](const net::HttpRequest&) {
      return ResponseTo({Refusal::Kind::kUnavailable, why});
    };
    standby_.reset();
    standby_.emplace(loop_, Listen(), net::HttpServer::Options{.screen = refuse});
  }

  [[nodiscard]] Fd Listen() const {
    return net::ListenTcp({pod_.AnyHost(), protocol::pod::kControlApiPort});
  }

  void Finish(End end) {
    end_ = end;
    loop_.Stop();
  }

  bool after_outage_;
  End end_ = End::kOther;
  protocol::PodSite pod_ = protocol::PodSite::FromEnvironment();
  net::Loop loop_;
  kube::Client client_;
  Site site_{.names = {RequiredVariable(kube::kServiceVariable)},
             .space = client_.credentials().space,
             .image = RequiredVariable(kube::kImageVariable)};
  net::Timer pause_;
  std::optional<net::HttpServer> standby_;
  std::optional<kube::Election> election_;
  std::optional<Tenure> tenure_;
};

}  // namespace

int PodOperatorMain() {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  bool after_outage = false;
  while (true) {
    Candidacy candidacy(after_outage);
    const Candidacy::End end = candidacy.Run();
    if (end == Candidacy::End::kStopped) return 0;
    after_outage = after_outage || end == Candidacy::End::kLost;
  }
}

}  // namespace muster::service
