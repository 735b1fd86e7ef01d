#include "engine/kubernetes/kube_engine.h"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/log.h"
#include "base/overloaded.h"
#include "engine/kubernetes/foreman.h"
#include "engine/kubernetes/manifest.h"
#include "engine/kubernetes/runner_links.h"
#include "engine/kubernetes/term_fence.h"
#include "engine/outbox.h"
#include "kube/code_chunks.h"
#include "kube/watch.h"

namespace muster::engine::pods {
namespace {

// By then its process has been stopped, or has used up its time.
constexpr Duration kDeleteGrace = std::chrono::seconds(2);
constexpr std::size_t kMaxKnownDigests = 256;

struct StopOrders {
  Epoch epoch = 0;
  int member = 0;
  protocol::Orders orders;
};

class KubeEngine final : public Engine {
 public:
  KubeEngine(net::Loop& loop, kube::Credentials credentials, protocol::PodControllerBootstrap site,
             std::string runner_key, Term term, EngineHandlers handlers)
      : loop_(loop),
        site_(std::move(site)),
        names_{site_.service},
        term_(term),
        client_(loop, std::move(credentials)),
        owner_(FindAnchor()),
        fence_(client_, names_, site_.cluster, owner_, term),
        outbox_(loop, std::move(handlers)),
        foreman_(names_.Cluster(site_.cluster), term, site_.pods),
        runners_(loop, std::move(runner_key), RunnerHandlers()),
        pods_(client_, PodWatch()),
        nodes_(client_, NodeWatch()),
        advance_(loop),
        wake_(loop) {}

  protocol::Inventory Recover() override {
    // In this order, so that the node of each Pod is known.
    pods_.ListNow();
    nodes_.ListNow();
    if (!fault_.empty()) throw Error(fault_);
    AdvanceSoon();
    return foreman_.Recover(loop_.Now());
  }

  void Reserve(protocol::ReservationRequest request) override {
    foreman_.Reserve(std::move(request));
    AdvanceSoon();
  }

  void Send(Epoch epoch, int member, const protocol::Orders& orders) override {
    if (outbox_.broken()) return;
    if (!orders.stop_within) return runners_.Send(epoch, member, orders);
    // The runner may not have heard of a later term yet.
    writes_.emplace_back(StopOrders{epoch, member, orders});
    CheckFence();
  }

  void Release(Epoch epoch) override {
    foreman_.Release(epoch, loop_.Now());
    AdvanceSoon();
  }

  void DemandProof(Epoch epoch) override { foreman_.DemandProof(epoch); }

  void Park(Epoch epoch, const std::string& pool) override {
    foreman_.Park(epoch, pool);
    AdvanceSoon();
  }

  void LendCpu(Epoch, bool) override {}  // A Pod keeps its requests.

  std::vector<protocol::NodeUse> Nodes() override { return foreman_.Uses(); }

  scheduler::Floor Survey() override { return foreman_.Survey(); }

  void RefreshNodes() override {}  // They are watched.

 private:
  kube::Owner FindAnchor() {
    const auto get = client_.In(kube::kConfigMap).Get(names_.Anchor(site_.cluster));
    const kube::Reply anchor = client_.Call(kube::MetadataOnly(get));
    anchor.Check("read the cluster's record");
    return kube::AsOwner(kube::kConfigMap, anchor.Object());
  }

  kube::WatchOptions PodWatch() {
    return {.collection = client_.In(kube::kPod),
            .selector = names_.Select(kube::role::kReplica, site_.cluster),
            .on_changed = [this](const kube::Json& pod) { SeePod(pod); },
            .on_deleted =
                [this](const kube::Json& pod) {
                  if (pod.contains("status")) SeePod(pod);  // Its last word may be a proof of exit.
                  foreman_.ForgetPod(kube::NameOf(pod));
                  AdvanceSoon();
                }};
  }

  kube::WatchOptions NodeWatch() {
    return {.collection = {kube::kNode},
            .on_changed =
                [this](const kube::Json& node) {
                  if (foreman_.SeeNode(ReadNode(node))) AdvanceSoon();
                },
            .on_deleted =
                [this](const kube::Json& node) {
                  foreman_.ForgetNode(kube::NameOf(node));
                  AdvanceSoon();
                }};
  }

  RunnerLinks::Handlers RunnerHandlers() {
    return {.on_reach =
                [this](const Part& part, bool reachable) {
                  foreman_.SetReachable(part, reachable, loop_.Now());
                  if (!reachable) AdvanceSoon();
                },
            .on_report =
                [this](const Part& part, protocol::Report report, bool reconnected) {
                  if (report.phase == protocol::Phase::kExited) foreman_.NoteExit(part);
                  if (!part.seat) return;
                  outbox_.Post(protocol::RunnerReported{part.epoch, part.member, std::move(report),
                                                        reconnected});
                },
            .grant_rank_lease =
                [this](const Part& part) {
                  return !outbox_.broken() && foreman_.GrantRankLease(part, loop_.Now());
                }};
  }

  void SeePod(const kube::Json& object) {
    try {
      Pod pod = ReadPod(object);
      if (pod.part && pod.part->term > term_) throw Error("a later controller has taken over");
      foreman_.SeePod(std::move(pod));
      AdvanceSoon();
    } catch (const Error& error) {
      Break(error.what());
    }
  }

  void Break(const std::string& cause) {
    fault_ = cause;
    outbox_.Break(cause);
  }

  void AdvanceSoon() {
    if (!advance_.pending()) advance_.After(Duration::zero(), [this] { Advance(); });
  }

  void Advance() {
    if (outbox_.broken()) return;
    Step step = foreman_.Advance(loop_.Now());
    wake_.Cancel();
    if (step.wake_at) wake_.After(*step.wake_at - loop_.Now(), [this] { Advance(); });
    for (auto& event : step.events) outbox_.Post(std::move(event));
    for (Command& command : step.commands) {
      std::visit(Overloaded{[&](Dial& dial) { runners_.Open(dial); },
                            [&](HangUp& hang_up) { runners_.Close(hang_up.pod); },
                            [&](auto& write) { writes_.emplace_back(std::move(write)); }},
                 command);
    }
    CheckFence();
  }

  void CheckFence() {
    if (writes_.empty() || std::exchange(checking_, true)) return;
    fence_.Check([this](const std::string& objection) {
      checking_ = false;
      if (!objection.empty()) return Break(objection);
      for (const auto& write : std::exchange(writes_, {})) {
        std::visit([this](const auto& command) { Write(command); }, write);
      }
    });
  }

  void Write(const CreatePod& command) {
    const auto fail = [this, command](const std::string& message) {
      foreman_.CreateFailed(command, message, loop_.Now());
      AdvanceSoon();
    };
    try {
      const kube::Json pod = ManifestOf(command, site_, owner_, FindChunks(command.code));
      Call(client_.In(kube::kPod).Create(pod), [fail](const kube::Reply& reply) {
        if (!reply.ok() && !reply.name_taken()) fail(reply.message);
      });
    } catch (const Error& error) {
      fail(error.what());
    }
  }

  void Write(const StopOrders& stop) { runners_.Send(stop.epoch, stop.member, stop.orders); }

  void Write(const DeletePod& command) {
    const kube::DeleteOptions options{.uid = command.uid,
                                      .grace = command.force ? Duration::zero() : kDeleteGrace};
    Call(client_.In(kube::kPod).Delete(command.name, options),
         [this, name = command.name](const kube::Reply& reply) {
           if (reply.ok() || reply.missing() || reply.conflict()) return;
           LogWarning("cannot delete the Pod {} yet: {}", name, reply.message);
           foreman_.DeleteFailed(name, loop_.Now());
           AdvanceSoon();
         });
  }

  void Call(kube::Request request, std::function<void(const kube::Reply&)> on_done) {
    const std::int64_t number = next_call_++;
    calls_[number] = client_.Call(
        std::move(request), [this, number, on_done = std::move(on_done)](const kube::Reply& reply) {
          const auto finished = calls_.extract(number);
          on_done(reply);
        });
  }

  Chunks FindChunks(const std::vector<std::string>& digests) {
    if (known_chunks_.size() > kMaxKnownDigests) known_chunks_.clear();
    Chunks chunks;
    for (const std::string& digest : digests) {
      std::vector<std::string>& names = known_chunks_[digest];
      if (names.empty()) names = kube::CodeChunks(client_, site_.service).Find(digest);
      if (names.empty())
        throw Error("the ConfigMaps that hold its code are missing; deploy it again");
      chunks[digest] = names;
    }
    return chunks;
  }

  net::Loop& loop_;
  protocol::PodControllerBootstrap site_;
  kube::Names names_;
  Term term_;
  kube::Client client_;
  kube::Owner owner_;  // Of the Pods.
  TermFence fence_;
  Outbox outbox_;
  std::string fault_;
  Foreman foreman_;
  RunnerLinks runners_;
  kube::Watch pods_;
  kube::Watch nodes_;
  net::Timer advance_;
  net::Timer wake_;

  std::vector<std::variant<CreatePod, DeletePod, StopOrders>> writes_;  // They wait for the fence.
  bool checking_ = false;
  std::int64_t next_call_ = 0;
  std::map<std::int64_t, kube::Pending> calls_;
  Chunks known_chunks_;
};

}  // namespace
}  // namespace muster::engine::pods

namespace muster::engine {

std::unique_ptr<Engine> OpenKubeEngine(net::Loop& loop, kube::Credentials credentials,
                                       protocol::PodControllerBootstrap site,
                                       std::string runner_key, Term term, EngineHandlers handlers) {
  return std::make_unique<pods::KubeEngine>(loop, std::move(credentials), std::move(site),
                                            std::move(runner_key), term, std::move(handlers));
}

}  // namespace muster::engine
